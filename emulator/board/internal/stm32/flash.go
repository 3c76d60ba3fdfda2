package stm32

import (
	"bytes"
	"fmt"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// The fields of ACR. The STM32F3 has only LATENCY and its own bit for prefetch.
const (
	acrLATENCY = 0xF
	acrPRFTEN  = 1 << 8
	acrICEN    = 1 << 9
	acrDCEN    = 1 << 10
	acrICRST   = 1 << 11
	acrDCRST   = 1 << 12

	acrLatencyOfF3  = 7
	acrPrefetchOfF3 = 1 << 4
)

// The pairs of keys that unlock the control register and the options.
const (
	flashKey1, flashKey2   = 0x45670123, 0xCDEF89AB
	optionKey1, optionKey2 = 0x08192A3B, 0x4C5D6E7F
)

// These values of RDP are levels 0 and 2 of read protection. Any other is level 1.
const rdpLevel0, rdpLevel2 = 0xAA, 0xCC

// A flashController is one of the three designs of flash interface, as the rest of the chip sees it.
type flashController interface {
	waitStates() uint32

	// These follow the option bytes.
	startsWatchdog() bool
	resetsInsteadOf(mode powerMode) bool
}

// A keySequence is how far firmware has come in unlocking a register.
type keySequence uint8

const (
	awaitsFirstKey keySequence = iota
	awaitsSecondKey
	lockedUntilReset // by a wrong key
)

// flash is what the designs in flash_f3.go, flash_f4.go and flash_l4.go share.
type flash struct {
	*slot
	irq    device.Interrupt
	done   *clock.Event
	limits clockWatcher
	busy   uint32 // the bit of SR
	flashState
}

type flashState struct {
	acr, sr, cr      uint32
	keys, optionKeys keySequence
	busyUntil        time.Duration
}

// newFlash takes the function that ends the last of the operations in progress, and the one that takes a store to flash.
func newFlash(s *slot, limits clockWatcher, busy uint32, finish func(), program func(addr uint32, size uint8, value uint32) bool) *flash {
	f := &flash{slot: s, irq: s.newInterrupt("GLOBAL"), limits: limits, busy: busy}
	device.Keep(s.Block, &f.flashState)
	f.done = s.newEventOn(s.m.NanoClock(), "operation done", clock.Anything, finish)
	s.m.MapFlashWrites(program)
	return f
}

func (f *flash) reset(cause emulator.ResetCause) {
	f.flashState = flashState{}
	f.Reset(cause)
	f.done.Cancel()
	f.irq.Set(false)
}

func (f *flash) waitStates() uint32 { return uint32(f.part.flashTiming(f.acr).Waits) }

// flashTiming returns the flash of a chip whose FLASH_ACR holds acr. The STM32F4's is that of RM0090, 3.5.2.
// The others have the widths and the sizes of cache that their manuals give, and are assumed to work alike.
func (p *part) flashTiming(acr uint32) emulator.FlashTiming {
	if p.family == &f3 {
		return emulator.FlashTiming{Waits: uint8(acr & acrLatencyOfF3), LineBytes: 8, Prefetch: acr&acrPrefetchOfF3 != 0}
	}
	const instructionBytes = 1024
	t, dataBytes := emulator.FlashTiming{Waits: uint8(acr & acrLATENCY), LineBytes: 8, Prefetch: acr&acrPRFTEN != 0}, uint16(256)
	if p.family == &f4 {
		t.LineBytes, dataBytes = 16, 128
	}
	if acr&acrICEN != 0 {
		t.Instructions = emulator.FlashCache{Sets: 1, Ways: instructionBytes / uint16(t.LineBytes)}
	}
	if acr&acrDCEN != 0 {
		t.Data = emulator.FlashCache{Sets: 1, Ways: dataBytes / uint16(t.LineBytes)}
	}
	return t
}

// accessControl returns the row of ACR.
func (f *flash) accessControl(all ...device.Field) device.Register {
	return device.Register{Name: "ACR", Reset: f.part.resetACR, Value: &f.acr, Fields: all, OnWrite: func(_, written uint32) {
		f.m.SetFlashTiming(f.part.flashTiming(f.acr))
		if written&(acrICRST|acrDCRST) != 0 {
			f.m.EmptyFlashCaches()
		}
		f.limits.changed()
	}}
}

// keyRegister returns the row that takes the keys for a lock, which is a bit of another register.
func (f *flash) keyRegister(name string, lock bitField, sequence *keySequence, first, second uint32) device.Register {
	return device.Register{Name: name, OnWrite: func(_, key uint32) {
		if lock.isSet() && f.unlocks(sequence, key, first, second) {
			lock.turn(false)
		}
	}}
}

// unlocks takes a key, and reports whether it completes the sequence. After a wrong one the
// register stays locked until a reset (RM0090, 3.6.1).
func (f *flash) unlocks(sequence *keySequence, key, first, second uint32) bool {
	switch {
	case *sequence == awaitsFirstKey && key == first:
		*sequence = awaitsSecondKey
	case *sequence == awaitsSecondKey && key == second:
		*sequence = awaitsFirstKey
		return true
	default:
		*sequence = lockedUntilReset
		f.report(finding.FlashKey, 0, "is given a wrong key, for which the chip raises a bus error and keeps the register locked until a reset",
			"write the two keys once and in order, and only while the register is locked")
	}
	return false
}

// reportStore reports one that changes nothing.
func (f *flash) reportStore(addr uint32, why, advice string) {
	f.m.Report(emulator.Notice{
		Name: finding.FlashWrite, Subject: fmt.Sprintf("the store at %#x", f.PC()), Advice: advice,
		Message: fmt.Sprintf("a store to flash at %#08x is ignored, because %s", addr, why),
	})
}

// reportStrayStore reports one that comes while programming is not on.
func (f *flash) reportStrayStore(addr uint32) {
	advice := "set PG in FLASH_CR to program flash; otherwise this is a stray pointer, or a store to a constant"
	if addr < flashBase {
		advice = "flash also appears at address 0, so this is most likely a store through a null pointer"
	}
	f.reportStore(addr, "programming is not on", advice)
}

// canProgram reports whether flash that checks its cells first takes some data: they must be erased, unless the data is all zeros.
func (f *flash) canProgram(addr uint32, data []byte) bool {
	if bytes.Count(f.m.View(addr)[:len(data)], []byte{0xFF}) == len(data) || bytes.Count(data, []byte{0}) == len(data) {
		return true
	}
	f.reportStore(addr, "that place is not erased", fmt.Sprintf("each %d bytes can be programmed once after an erase of their page, and then only cleared to zeros", len(data)))
	return false
}

func (f *flash) erase(layout flashLayout, what span, takes time.Duration) {
	f.change(layout, what.start, bytes.Repeat([]byte{0xFF}, int(what.size)), takes)
}

// change writes flash after any operation in progress. Code in the same bank cannot be fetched meanwhile.
func (f *flash) change(layout flashLayout, offset uint32, data []byte, takes time.Duration) {
	f.workUntil(f.m.ChangeFlash(flashBase+offset, data, takes))
	running := span{f.PC() &^ flashBase, 1}
	for n := range uint32(2) {
		if bank := layout.bank(n); bank.overlaps(running) && bank.overlaps(span{offset, uint32(len(data))}) {
			f.stallCore()
		}
	}
}

// refusesOptions reports whether the level of read protection forbids any change to the option bytes.
func (f *flash) refusesOptions(rdp uint32) bool {
	if rdp == rdpLevel2 {
		f.report(finding.FlashWrite, 0, "is told to program the option bytes under level 2 of read protection, and leaves them as they are", "that level cannot be undone")
	}
	return rdp == rdpLevel2
}

// changeOptions takes the time that programming the option bytes does, in its turn among the operations on flash.
func (f *flash) changeOptions(takes time.Duration) (ends time.Duration) {
	ends = f.m.ChangeFlash(flashBase, nil, takes)
	f.workUntil(ends)
	return ends
}

func (f *flash) workUntil(ends time.Duration) {
	f.sr |= f.busy
	f.busyUntil = ends
	f.done.At(uint64(ends))
}

func (f *flash) stallCore() {
	if m := f.m; !m.Asleep() && f.busyUntil > m.Now() {
		m.StallFlash(m.NanoClock().CycleOf(uint64(f.busyUntil)) - m.Cycles())
	}
}
