package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/device/counter"
)

const (
	iwdgKey = 0xFFFF // the field of KR, which takes these values:

	keyReload = 0xAAAA
	keyUnlock = 0x5555
	keyStart  = 0xCCCC

	iwdgTop = 0xFFF // the field of RLR, and its value after a reset
)

// A resetter resets the chip for a peripheral, and records why in the given flags of RCC_CSR.
type resetter interface {
	requestReset(cause emulator.ResetCause, flags uint32)
}

// An iwdgChip also keeps the LSI on for the IWDG, until the next reset.
type iwdgChip interface {
	resetter
	forceLSI()
}

// iwdg is the independent watchdog (RM0090, 21), which has a window in all families but the STM32F4. It takes new settings at once, so SR
// never shows an update in progress.
type iwdg struct {
	*slot
	clocks        iwdgChip
	counter       *counter.Down
	startsAtReset func() bool // as the option bytes choose
	iwdgState
}

type iwdgState struct {
	pr, rlr, winr     uint32
	running, unlocked bool
}

func newIWDG(s *slot, chip iwdgChip, startsAtReset func() bool) *iwdg {
	w := &iwdg{slot: s, clocks: chip, startsAtReset: startsAtReset}
	device.Keep(s.Block, &w.iwdgState)
	w.counter = counter.New(s.Block, "timeout", clock.Anything, func() { chip.requestReset(emulator.WatchdogReset, csrWatchdogReset) })
	locked := func() uint32 { return lockedIf(!w.unlocked) }
	s.source = func() uint64 { return s.part.lsiHz }
	s.declare([]device.Register{
		{Name: "KR", OnWrite: w.takeKey},
		{Name: "PR", Value: &w.pr, Locked: locked, OnWrite: func(_, _ uint32) { w.configure() }},
		{Name: "RLR", Reset: iwdgTop, Value: &w.rlr, Locked: locked},
		{Name: "SR"},
		{Name: "WINR", Reset: iwdgTop, Value: &w.winr, Locked: locked, OnWrite: func(_, _ uint32) {
			if w.unlocked {
				w.reload()
			}
		}},
	}...)
	return w
}

// Reset implements [emulator.Device].
func (w *iwdg) Reset(cause emulator.ResetCause) {
	w.iwdgState = iwdgState{running: w.startsAtReset()}
	w.Block.Reset(cause)
	w.configure()
	w.reload()
}

func (w *iwdg) takeKey(_, written uint32) {
	key := written & iwdgKey
	w.unlocked = key == keyUnlock
	w.running = w.running || key == keyStart
	switch {
	case key != keyReload:
	case w.running && w.counter.Value() > w.winr+1: // it comes before the window
		w.clocks.requestReset(emulator.WatchdogReset, csrWatchdogReset)
	default:
		w.reload()
	}
	w.configure()
}

// reload counts one more than RLR, as the manual's table of timeouts does.
func (w *iwdg) reload() { w.counter.Set(w.rlr + 1) }

func (w *iwdg) configure() {
	divisor := uint32(4) << min(w.pr, 6)
	w.counter.Configure(counter.Config{Running: w.running, OneShot: true, Notify: true, Prescale: divisor - 1})
	if w.running {
		w.clocks.forceLSI()
	}
}
