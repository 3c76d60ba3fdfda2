package mps2

import "github.com/embsim/embsim/emulator"

// The registers of the Serial Communication Controller.
const (
	sccCfg0       = 0x000 // bit 0 remaps block RAM to address 0, which is not modelled
	sccCfg1       = 0x004 // the LEDs of the motherboard's controller
	sccCfg3       = 0x00C // its switches
	sccCfg4       = 0x010 // the board's revision
	sccDataReturn = 0x0A0
	sccDataOut    = 0x0A4
	sccCfgCtrl    = 0x0A8
	sccCfgStat    = 0x0AC
	sccAID        = 0xFF8
	sccID         = 0xFFC
)

// The fields of CFGCTRL and CFGSTAT.
const (
	sccStart         = 1 << 31
	sccWrite         = 1 << 30
	sccFunctionMask  = 0x3F << 20
	sccOscillator    = 1 << 20
	sccDeviceMask    = 0xFFF
	sccDone, sccFail = 1 << 0, 1 << 1
)

// scc identifies the FPGA image and passes requests to the motherboard. Of those
// it knows the oscillators' settings, which clock nothing that is modelled.
type scc struct {
	note                         uint32
	leds                         row
	returned, out, control, stat uint32
	oscillators                  [3]uint32
}

func (s *scc) Reset(emulator.ResetCause) {
	*s = scc{note: s.note, leds: s.leds, oscillators: [...]uint32{50_000_000, 24_576_000, 25_000_000}}
	s.leds.write(0)
}

func (s *scc) Steady(uint32) bool { return true }

func (s *scc) Read(offset uint32) (uint32, bool) {
	switch offset {
	case sccCfg0, sccCfg3:
		return 0, true
	case sccCfg1:
		return s.leds.read(), true
	case sccCfg4:
		return 2, true
	case sccDataReturn:
		return s.returned, true
	case sccDataOut:
		return s.out, true
	case sccCfgCtrl:
		return s.control, true
	case sccCfgStat:
		return s.stat, true
	case sccAID:
		return 0x00200008, true
	case sccID:
		return 0x41040000 | s.note<<4, true
	}
	return 0, false
}

func (s *scc) Write(offset, value uint32) bool {
	switch offset {
	case sccCfg0:
		return value == 0
	case sccCfg1:
		s.leds.write(value)
	case sccDataOut:
		s.out = value
	case sccCfgCtrl:
		s.control = value & (sccWrite | sccFunctionMask | sccDeviceMask)
		return value&sccStart == 0 || s.request()
	default:
		return false
	}
	return true
}

// request carries out CFGCTRL at once, and reports whether its function is modelled.
func (s *scc) request() bool {
	device := int(s.control & sccDeviceMask)
	known := s.control&sccFunctionMask == sccOscillator
	s.stat = sccDone
	switch {
	case !known || device >= len(s.oscillators):
		s.stat |= sccFail
	case s.control&sccWrite != 0:
		s.oscillators[device] = s.out
	default:
		s.returned = s.oscillators[device]
	}
	return known
}
