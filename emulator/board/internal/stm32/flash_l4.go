package stm32

import (
	"encoding/binary"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// The fields of SR and CR that the STM32F4 does not have.
const (
	flashPROGERR = 1 << 3
	flashSIZERR  = 1 << 6
	flashCFGBSY  = 1 << 18

	flashErrors = flashPROGERR | flashWRPERR | flashPGAERR | flashSIZERR | flashPGSERR

	flashPER       = 1 << 1
	flashPNB       = 0xFF << 3
	flashBKER      = 1 << 11
	flashOPTSTRT   = 1 << 17
	flashFSTPG     = 1 << 18
	flashOBLLAUNCH = 1 << 27
	flashSecurity  = 3 << 28
	flashOPTLOCK   = 1 << 30
)

// The data sheets' typical times.
const (
	doubleWordTime = 82 * time.Microsecond
	pageEraseTime  = 22 * time.Millisecond // and that of a bank
)

// flashL4 is the flash interface of the STM32G4, L4, WB and WL (RM0351, 3). It programs 64 bits at a
// time, which it guards with a code that corrects errors. Its option bytes are in flash_l4_options.go.
type flashL4 struct {
	*flash
	resetter resetter
	layouts  [2]flashLayout // with one bank, and with two
	dualBank uint32         // the bit of OPTR that chooses the second, or 0 if there is no choice
	flashL4State
	l4OptionState
}

type flashL4State struct {
	eccr uint32

	// The first word of a double word waits for the second.
	waiting              bool
	firstAddr, firstWord uint32
}

func newFlashL4(s *slot, resetter resetter, limits clockWatcher) *flashL4 {
	const powerDown, eccInterrupt, eccFlags = 1 << 13, 1 << 24, 0xF << 28
	f := &flashL4{resetter: resetter, layouts: [2]flashLayout{s.part.flashLayout(false), s.part.flashLayout(true)}}
	f.flash = newFlash(s, limits, flashBSY|device.Bits(s.part.hasRadio(), flashCFGBSY), f.finish, f.program)
	device.Keep(s.Block, &f.flashL4State)
	s.AfterWrite = f.interrupt
	s.declare(append(f.addOptions(),
		f.accessControl(
			reserved(device.Bits(s.part.family == &l4 && s.part.regulator.boosted == nil, acrLATENCY&^7)), lacks(powerDown, "power-down mode")),
		f.keyRegister("KEYR", bitField{&f.cr, flashLOCK}, &f.keys, flashKey1, flashKey2),
		f.keyRegister("OPTKEYR", bitField{&f.cr, flashOPTLOCK}, &f.optionKeys, optionKey1, optionKey2),
		device.Register{Name: "SR", Value: &f.sr, Fields: rules{readOnly(0xF<<16 | 1<<13), oneClears(device.Word)}},
		device.Register{
			Name: "CR", Reset: flashLOCK | flashOPTLOCK, Value: &f.cr, OnWrite: f.control,
			Locked: func() uint32 { return lockedIf(f.cr&flashLOCK != 0) &^ flashOPTLOCK },
			Fields: rules{
				writeOnly(flashSTRT | flashOPTSTRT | flashOBLLAUNCH), oneSets(flashLOCK | flashOPTLOCK),
				lacks(flashFSTPG, "fast programming"), lacks(flashSecurity, "securable memory"),
			},
		},
		device.Register{Name: "ECCR", Value: &f.eccr, Fields: rules{oneClears(eccFlags), readOnly(^uint32(eccInterrupt))}},
	)...)
	return f
}

// Reset implements [emulator.Device].
func (f *flashL4) Reset(cause emulator.ResetCause) {
	f.reset(cause)
	f.flashL4State = flashL4State{}
	f.loadOptions(cause)
}

func (f *flashL4) finish() {
	f.cr &^= flashOPTSTRT
	f.flash.finish()
}

func (f *flashL4) layout() flashLayout {
	if f.loaded[optr]&f.dualBank != 0 {
		return f.layouts[1]
	}
	return f.layouts[0]
}

func (f *flashL4) control(old, written uint32) {
	switch {
	case old&(flashLOCK|flashSTRT|flashOPTSTRT) != 0:
	case written&flashSTRT != 0:
		f.startErase()
	case old&flashOPTLOCK != 0:
	case written&flashOPTSTRT != 0:
		f.programOptions()
	case written&flashOBLLAUNCH != 0:
		f.reloads = true
		f.resetter.requestReset(emulator.SystemReset, csrOptionsReset)
	}
}

// program takes a store to flash. Two words in a row make up a double word (RM0351, 3.3.7 and 3.3.8).
func (f *flashL4) program(addr uint32, size uint8, value uint32) bool {
	const alignAdvice = "store two words in a row, the first at a multiple of 8"
	second := f.waiting
	f.waiting = false
	switch {
	case f.cr&(flashPG|flashFSTPG) == 0:
		f.fail(flashPGSERR)
		f.reportStrayStore(addr)
	case f.cr&(flashPER|flashMER|flashMER1) != 0:
		f.refuse(addr, flashPGSERR, "an erase is still chosen", "clear PER and MER in FLASH_CR after an erase")
	case f.sr&flashErrors != 0:
		f.refuse(addr, flashPGSERR, "the flag of an earlier error is still set", "clear the error flags in FLASH_SR first")
	case size != 4:
		f.refuse(addr, flashSIZERR|flashPGAERR, "it is smaller than a word", alignAdvice)
	case second && addr != f.firstAddr+4, !second && addr%8 != 0:
		f.refuse(addr, flashPGAERR, "it is not the next word of an aligned double word", alignAdvice)
	case !second:
		f.waiting, f.firstAddr, f.firstWord = true, addr, value
	default:
		f.programDoubleWord(f.firstAddr, binary.LittleEndian.AppendUint64(nil, uint64(value)<<32|uint64(f.firstWord)))
	}
	return true
}

func (f *flashL4) programDoubleWord(addr uint32, data []byte) {
	switch offset := addr &^ flashBase; {
	case f.protects(span{offset, uint32(len(data))}):
		f.refuse(addr, flashWRPERR, "its page is write-protected", unprotectPagesAdvice)
	case f.canProgram(addr, data):
		f.change(f.layout(), offset, data, doubleWordTime)
	default:
		f.fail(flashPROGERR)
	}
}

// startErase erases the page or the banks that CR chooses.
func (f *flashL4) startErase() {
	layout, mass := f.layout(), f.cr&(flashMER|flashMER1)
	what := layout.banks(mass&flashMER != 0, mass&flashMER1 != 0)
	if mass == 0 {
		what = layout.page(device.Bits(layout.bank(1).size != 0, device.Extract(f.cr, flashBKER)), device.Extract(f.cr, flashPNB))
	}
	refuse := func(flag uint32, why, advice string) {
		f.fail(flag)
		f.report(finding.FlashWrite, 0, "is told to erase "+why+", and erases nothing", advice)
	}
	switch {
	case f.sr&flashErrors != 0:
		refuse(flashPGSERR, "while the flag of an earlier error is still set", "clear the error flags in FLASH_SR first")
	case f.cr&flashPG != 0 || (f.cr&flashPER != 0) == (mass != 0):
		refuse(flashPGSERR, "while FLASH_CR does not choose exactly one operation", "set either PER or MER, and clear PG")
	case what.size == 0:
		refuse(flashPGSERR, "a page that does not exist", "PNB counts the pages within the bank that BKER chooses; check how many banks the option bytes give")
	case f.protects(what):
		refuse(flashWRPERR, "a page that is write-protected", unprotectPagesAdvice)
	default:
		f.cr |= flashSTRT
		f.erase(layout, what, pageEraseTime)
	}
}
