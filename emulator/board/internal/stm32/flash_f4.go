package stm32

import (
	"encoding/binary"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

const (
	flashCR    = 0x10
	flashOPTCR = 0x14
)

// The fields of SR. The STM32L4's has those of the same names in the same places.
const (
	flashEOP    = 1 << 0
	flashOPERR  = 1 << 1
	flashWRPERR = 1 << 4
	flashPGAERR = 1 << 5
	flashPGPERR = 1 << 6
	flashPGSERR = 1 << 7
	flashBSY    = 1 << 16
)

// The fields of CR, of which the same holds.
const (
	flashPG         = 1 << 0
	flashSER        = 1 << 1
	flashMER        = 1 << 2
	flashSNB        = 0xF << 3
	flashSecondBank = 1 << 7 // the top bit of SNB, on a line with two banks
	flashPSIZE      = 3 << 8
	flashMER1       = 1 << 15
	flashSTRT       = 1 << 16
	flashEOPIE      = 1 << 24
	flashERRIE      = 1 << 25
	flashLOCK       = 1 << 31
)

// flashF4 is the flash interface of the STM32F4 (RM0090, 3). Its option bytes are in flash_f4_options.go.
type flashF4 struct {
	*flash
	layout   flashLayout
	twoBanks bool // on the line's largest parts
	f4OptionState
}

func newFlashF4(s *slot, limits clockWatcher) *flashF4 {
	f := &flashF4{layout: s.part.flashLayout(false), twoBanks: s.part.is("f429", "f469")}
	f.flash = newFlash(s, limits, flashBSY, func() { f.finish() }, f.program)
	f.addOptions()
	optionsLocked := func() uint32 { return lockedIf(f.optcr&optcrLock != 0) }
	s.AfterWrite = f.interrupt
	s.declare([]device.Register{
		f.accessControl(reserved(device.Bits(s.part.is("f405"), acrLATENCY&^7))),
		f.keyRegister("KEYR", bitField{&f.cr, flashLOCK}, &f.keys, flashKey1, flashKey2),
		f.keyRegister("OPTKEYR", bitField{&f.optcr, optcrLock}, &f.optionKeys, optionKey1, optionKey2),
		{Name: "SR", Value: &f.sr, Fields: rules{readOnly(flashBSY), oneClears(device.Word)}},
		{
			Name: "CR", Reset: flashLOCK, Value: &f.cr, OnWrite: f.control, Locked: func() uint32 { return lockedIf(f.cr&flashLOCK != 0) },
			Fields: rules{reserved(device.Bits(!f.twoBanks, flashSecondBank)), device.Plain("MER1", device.Bits(f.twoBanks, flashMER1)), writeOnly(flashSTRT)},
		},
		{Name: "OPTCR", Reset: factoryOptions | optcrLock, Value: &f.optcr, Locked: optionsLocked, OnWrite: f.controlOptions, Fields: rules{writeOnly(optcrStart), device.Plain("BFB2", optcrBFB2)}},
		{Name: "OPTCR1", Offset: 0x18, Reset: optcrNWRP, Value: &f.optcr1, Locked: optionsLocked, Fields: plain("nWRP", optcrNWRP)},
	}...)
	return f
}

// Reset implements [emulator.Device].
func (f *flashF4) Reset(cause emulator.ResetCause) {
	f.reset(cause)
	f.loadOptions()
}

// interrupt, finish and fail serve the STM32L4's interface too.
func (f *flash) interrupt() {
	f.irq.Set(f.sr&flashEOP != 0 && f.cr&flashEOPIE != 0 || f.sr&flashOPERR != 0 && f.cr&flashERRIE != 0)
}

func (f *flash) finish() {
	f.sr = f.sr&^f.busy | device.Bits(f.cr&flashEOPIE != 0, flashEOP)
	f.cr &^= flashSTRT
	f.interrupt()
}

func (f *flash) fail(flags uint32) {
	f.sr |= flags | device.Bits(f.cr&flashERRIE != 0, flashOPERR)
	f.interrupt()
}

func (f *flashF4) control(old, written uint32) {
	if old&(flashLOCK|flashSTRT) == 0 && written&flashSTRT != 0 {
		f.startErase()
	}
}

// parallelism returns 0 for bytes, 1 for halfwords and 2 for words, as which
// double words are written too.
func (f *flashF4) parallelism() uint32 { return min(device.Extract(f.cr, flashPSIZE), 2) }

// program takes a store to flash, which can only clear bits (RM0090, 3.6.4).
func (f *flashF4) program(addr uint32, size uint8, value uint32) bool {
	const rowSize, takes = 16, 16 * time.Microsecond
	switch {
	case f.cr&flashPG == 0:
		f.fail(flashPGSERR)
		f.reportStrayStore(addr)
	case size != 1<<f.parallelism():
		f.refuse(addr, flashPGPERR, "its width is not the one that PSIZE gives", "set PSIZE in FLASH_CR to the width of the stores")
	case addr%rowSize+uint32(size) > rowSize:
		f.refuse(addr, flashPGAERR, "it crosses a row of 128 bits", "align the store")
	case f.protects(span{addr &^ flashBase, uint32(size)}):
		f.refuse(addr, flashWRPERR, "its sector is write-protected", unprotectAdvice)
	default:
		data := binary.LittleEndian.AppendUint32(nil, value)[:size]
		for i, old := range f.m.View(addr)[:size] {
			data[i] &= old
		}
		f.change(f.layout, addr&^flashBase, data, takes)
	}
	return true
}

// refuse sets an error flag for a store that changes nothing, and reports it.
func (f *flash) refuse(addr, flag uint32, why, advice string) {
	f.fail(flag)
	f.reportStore(addr, why, advice)
}

// startErase erases the sector or the banks that CR chooses.
func (f *flashF4) startErase() {
	var what span
	var takes time.Duration
	switch mass := f.cr & (flashMER | flashMER1); {
	case mass != 0:
		what, takes = f.layout.banks(mass&flashMER != 0, mass&flashMER1 != 0), f.massEraseTime()
	case f.cr&flashSER == 0:
		f.Lacks(flashCR, "start with no erase chosen (unpredictable on the chip)") // RM0090, 3.6.3
		return
	default:
		what = f.layout.page(device.Extract(f.cr, flashSecondBank), device.Extract(f.cr, flashSNB))
		takes = f.sectorEraseTime(what.size)
	}
	switch {
	case what.size == 0, f.cr&flashSER != 0 && f.cr&(flashMER|flashMER1) != 0: // RM0090, 3.7.4
		f.fail(flashWRPERR)
	case f.protects(what):
		f.fail(flashWRPERR)
		f.report(finding.FlashWrite, 0, "is told to erase a sector that is write-protected, and erases nothing", unprotectAdvice)
	default:
		f.cr |= flashSTRT
		f.erase(f.layout, what, takes)
	}
}

const (
	unprotectAdvice = "set the sector's nWRP bit in FLASH_OPTCR or FLASH_OPTCR1, and program the option bytes with OPTSTRT"
	smallSector     = 16 << 10
)

// sectorEraseTime and massEraseTime follow the data sheets, which give a time for each parallelism.
func (f *flashF4) sectorEraseTime(size uint32) time.Duration {
	milliseconds := [...]int{2000, 1300, 1000}
	switch size {
	case smallSector:
		milliseconds = [...]int{400, 300, 250}
	case 4 * smallSector:
		milliseconds = [...]int{1200, 700, 550}
	}
	return time.Duration(milliseconds[f.parallelism()]) * time.Millisecond
}

func (f *flashF4) massEraseTime() time.Duration {
	return time.Duration([...]int{16, 11, 8}[f.parallelism()]) * time.Second
}
