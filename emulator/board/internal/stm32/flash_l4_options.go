package stm32

import (
	"encoding/binary"
	"errors"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

// The words of the option bytes that are modelled. All but the first each protect a range of pages.
const (
	optr = iota
	wrp1A
	wrp1B
	wrp2A
	wrp2B
	l4OptionWords
)

// The fields of OPTR, and those of a range.
const (
	optrRDP      = 0xFF
	optrNRSTSTOP = 1 << 12 // the bits for Standby and Shutdown mode follow
	optrIWDGSW   = 1 << 16
	optrWWDGSW   = 1 << 19
	optrBFB2     = 1 << 20
	optrDB1M     = 1 << 21
	optrDBANK    = 1 << 22

	optrWatchdogRuns = 3 << 17 // IWDG_STOP and IWDG_STDBY

	wrpFirst = 0xFF
	wrpLast  = 0xFF << 16
)

const unprotectPagesAdvice = "change the range in FLASH_WRP1AR or its neighbours, program the option bytes with OPTSTRT, and load them with OBL_LAUNCH"

// l4OptionState has the chip's non-volatile settings (RM0351, 3.4). Firmware writes the registers and programs
// them into the option bytes, which count once they have been loaded again.
type l4OptionState struct {
	written, stored, loaded [l4OptionWords]uint32
	reloads                 bool // the reset to come is that of OBL_LAUNCH
}

// addOptions returns the rows of the option bytes' registers.
func (f *flashL4) addOptions() []device.Register {
	const noPages = 0xFF00FFFF
	factory := uint32(0xFFEFF8AA)
	if f.part.hasRadio() {
		factory = 0x3FFFF0AA
	}
	f.stored = [...]uint32{factory, noPages, noPages, noPages, noPages}
	largest := uint32(2 << 20) // of an STM32L4+, whose parts with less flash have a bit of their own
	if f.part.is("l4p5") {
		largest /= 2
	}
	switch hasChoice := len(f.part.Layouts) > 1; {
	case hasChoice && f.part.family == &l4 && f.layouts[0].size() < largest:
		f.dualBank = optrDB1M
	case hasChoice:
		f.dualBank = optrDBANK
	}
	device.Keep(f.Block, &f.l4OptionState)
	f.m.AddNonVolatile("option bytes", &f.l4OptionState)

	locked := func() uint32 { return lockedIf(f.cr&flashOPTLOCK != 0) }
	rows := []device.Register{{Name: "OPTR", Value: &f.written[optr], Locked: locked, Fields: rules{device.Plain("DBANK", f.dualBank)}}}
	for i, name := range [...]string{"WRP1AR", "WRP1BR", "WRP2AR", "WRP2BR"} {
		rows = append(rows, device.Register{Name: name, Value: &f.written[wrp1A+i], Locked: locked})
	}
	return rows
}

// MarshalBinary implements [emulator.NonVolatile]: the five words, least significant byte first.
func (o *l4OptionState) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, o.stored)
}

// UnmarshalBinary implements [emulator.NonVolatile].
func (o *l4OptionState) UnmarshalBinary(data []byte) error {
	if len(data) != binary.Size(o.stored) {
		return errors.New("they are not five words")
	}
	_, err := binary.Decode(data, binary.LittleEndian, &o.stored)
	o.written, o.loaded = o.stored, o.stored
	return err
}

// loadOptions follows a reset, of which only some load the option bytes.
func (f *flashL4) loadOptions(cause emulator.ResetCause) {
	if cause == emulator.PowerOn || f.reloads {
		f.loaded = f.stored
	}
	f.written, f.reloads = f.loaded, false
}

func (f *flashL4) programOptions() {
	if f.refusesOptions(f.loaded[optr] & optrRDP) {
		return
	}
	const optrOffset = 0x20
	wanted := f.written[optr]
	if wanted&(optrWWDGSW|optrWatchdogRuns) != optrWWDGSW|optrWatchdogRuns {
		f.Lacks(optrOffset, "options for the watchdogs, other than IWDG_SW")
	}
	if wanted&optrBFB2 != 0 && !f.part.hasRadio() {
		f.Lacks(optrOffset, "boot from the second bank")
	}
	if f.loaded[optr]&optrRDP != rdpLevel0 && wanted&optrRDP == rdpLevel0 {
		f.erase(f.layout(), f.layout().banks(true, true), pageEraseTime)
	}
	f.stored = f.written
	f.cr |= flashOPTSTRT
	f.changeOptions(pageEraseTime)
	f.stallCore()
}

// protects reports whether any page in a part of flash is write-protected. With one bank, all four ranges lie in it.
func (f *flashL4) protects(what span) bool {
	layout := f.layout()
	for i, word := range f.loaded[wrp1A:] {
		bank, pageSize := layout.bank(device.Bits(layout.bank(1).size != 0, uint32(i)/2)), layout[0].PageSize
		first, last := word&wrpFirst, device.Extract(word, wrpLast)
		if f.part.family == &g4 { // whose fields have seven bits
			first, last = first&0x7F, last&0x7F
		}
		if first <= last && what.overlaps(span{bank.start + first*pageSize, (last - first + 1) * pageSize}) {
			return true
		}
	}
	return false
}

func (f *flashL4) startsWatchdog() bool { return f.loaded[optr]&optrIWDGSW == 0 }

func (f *flashL4) resetsInsteadOf(mode powerMode) bool {
	return f.loaded[optr]&(optrNRSTSTOP<<(max(mode, stop2)-stop2)) == 0
}
