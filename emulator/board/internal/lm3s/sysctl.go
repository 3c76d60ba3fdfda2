package lm3s

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
)

// The registers of system control.
const (
	sysDID0    = 0x000
	sysDID1    = 0x004
	sysDC0     = 0x008
	sysDC1     = 0x010
	sysDC2     = 0x014
	sysDC3     = 0x018
	sysDC4     = 0x01C
	sysPBORCTL = 0x030
	sysLDOPCTL = 0x034
	sysRIS     = 0x050
	sysIMC     = 0x054
	sysMISC    = 0x058
	sysRESC    = 0x05C
	sysRCC     = 0x060
	sysPLLCFG  = 0x064
	sysRCC2    = 0x070
	sysRCGC0   = 0x100 // the first of three gates each for run, sleep and deep sleep
	sysSCGC0   = 0x110
	sysDCGC0   = 0x120
)

const (
	resetRCC  = 0x078E3AC0
	resetRCC2 = 0x07802810

	rccPowerDown   = 1 << 13 // of the PLL, in RCC and RCC2
	rccXTALShift   = 6
	rccSysDivShift = 23
	rcc2Override   = 1 << 31

	pllLocked = 1 << 6 // in RIS, IMC and MISC

	rescPowerOn  = 1 << 1
	rescSoftware = 1 << 4
)

// frequency is the PLL's 200 MHz over SYSDIV. Like QEMU, it ignores BYPASS, so
// the core starts at 12.5 MHz where the chip's own oscillator gives about 12.
func frequency(rcc, rcc2 uint32) uint64 {
	const pllHz = 200_000_000
	divider := rcc >> rccSysDivShift & 0xF
	if rcc2&rcc2Override != 0 {
		divider = rcc2 >> rccSysDivShift & 0x3F
	}
	return pllHz / uint64(divider+1)
}

// pllConfig returns the PLL's dividers for each crystal that RCC.XTAL can name.
// TI's driver library works out the core's frequency from them.
func pllConfig(xtal uint32) uint32 {
	return [...]uint32{
		0x3200, 0x1B20, 0x1900, 0xF42B, 0x37E3, 0x1B21, 0x0C80, 0x98EE,
		0xD5B4, 0x0A00, 0x4E27, 0x1902, 0xEC1C, 0x1B23, 0x0640, 0xB11C,
	}[xtal]
}

// systemControl identifies the chip and sets its clock. The PLL locks at once.
type systemControl struct {
	core *clock.Clock
	line emulator.Line

	fixed, settings map[uint32]uint32
	raised          uint32
}

func (s *systemControl) Reset(cause emulator.ResetCause) {
	causes := s.settings[sysRESC] | rescSoftware
	if cause == emulator.PowerOn {
		causes = rescPowerOn
	}
	s.fixed = map[uint32]uint32{
		sysDID0: 0x10010002, sysDID1: 0x1073402E,
		sysDC0: 0x00FF007F, sysDC1: 0x001133FF, sysDC2: 0x030F5317, sysDC3: 0x0F0F87FF, sysDC4: 0x5000007F,
	}
	s.settings = map[uint32]uint32{
		sysPBORCTL: 0x7FFD, sysLDOPCTL: 0, sysIMC: 0, sysRESC: causes, sysRCC: resetRCC, sysRCC2: resetRCC2,
	}
	for _, gates := range []uint32{sysRCGC0, sysSCGC0, sysDCGC0} {
		s.settings[gates], s.settings[gates+4], s.settings[gates+8] = 1, 0, 0
	}
	s.raised = 0
	s.update()
}

func (s *systemControl) Steady(uint32) bool { return true }

func (s *systemControl) Read(offset uint32) (uint32, bool) {
	switch offset {
	case sysRIS:
		return s.raised, true
	case sysPLLCFG:
		return pllConfig(s.settings[sysRCC] >> rccXTALShift & 0xF), true
	case sysMISC:
		return s.raised & s.settings[sysIMC], true
	}
	if value, ok := s.fixed[offset]; ok {
		return value, true
	}
	value, ok := s.settings[offset]
	return value, ok
}

func (s *systemControl) Write(offset, value uint32) bool {
	old, settable := s.settings[offset]
	switch {
	case offset == sysMISC:
		s.raised &^= value
	case !settable:
		return false
	default:
		s.settings[offset] = value
		if (offset == sysRCC || offset == sysRCC2) && old&^value&rccPowerDown != 0 {
			s.raised |= pllLocked
		}
	}
	s.update()
	return true
}

func (s *systemControl) update() {
	s.core.SetHz(frequency(s.settings[sysRCC], s.settings[sysRCC2]))
	s.line.Set(s.raised&s.settings[sysIMC] != 0)
}
