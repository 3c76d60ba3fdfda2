package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

const (
	wwdgCount       = 0x7F // T in CR, and W in CFR
	wwdgWDGA        = 1 << 7
	wwdgWDGTB       = 3 << 7
	wwdgLongerWDGTB = 7 << 11 // in version 2
	wwdgEWI         = 1 << 9
	wwdgEWIF        = 1 << 0

	wwdgLast    = 0x40 // the count that gives the early warning; the next resets the chip
	wwdgDivisor = 4096
)

// wwdg is the window watchdog (RM0090, 22). Its counter runs whenever it has a clock, active or not.
type wwdg struct {
	*slot
	resetter         resetter
	irq              device.Interrupt
	warning, timeout *clock.Event
	wwdgState
}

type wwdgState struct {
	cr, cfr, sr uint32
	settled     uint64 // the tick at which the count in CR was last brought up to date
}

func newWWDG(s *slot, chip resetter) *wwdg {
	w := &wwdg{slot: s, resetter: chip, irq: s.newInterrupt("GLOBAL")}
	device.Keep(s.Block, &w.wwdgState)
	w.warning = s.NewEvent("early warning", clock.Quiet, func() {
		w.settle()
		w.update()
	})
	w.timeout = s.NewEvent("timeout", clock.Anything, w.resetChip)
	s.declare([]device.Register{
		{Name: "CR", Reset: wwdgCount, Value: &w.cr, Peek: afterSettling(w.settle, &w.cr), OnWrite: w.refresh, Steady: device.Never, Fields: rules{oneSets(wwdgWDGA)}},
		{Name: "CFR", Reset: wwdgCount, Value: &w.cfr, Fields: rules{oneSets(wwdgEWI)}},
		{Name: "SR", Value: &w.sr, Peek: afterSettling(w.settle, &w.sr), Fields: rules{zeroClears(wwdgEWIF)}},
	}...)
	return w
}

// Reset implements [emulator.Device].
func (w *wwdg) Reset(cause emulator.ResetCause) {
	w.Block.Reset(cause)
	w.settled = w.Clock.Now()
	w.update()
}

// Write implements [emulator.Device].
func (w *wwdg) Write(offset uint32, size uint8, value uint32) {
	w.settle()
	w.Block.Write(offset, size, value)
	w.update()
}

func (w *wwdg) active() bool { return w.cr&wwdgWDGA != 0 }

// refresh resets the chip if a write to CR comes before the window, or gives a count that has run out.
func (w *wwdg) refresh(old, _ uint32) {
	tooSoon := old&wwdgWDGA != 0 && old&wwdgCount > w.cfr&wwdgCount
	if tooSoon || w.active() && w.cr&wwdgCount < wwdgLast {
		w.resetChip()
	}
}

func (w *wwdg) resetChip() { w.resetter.requestReset(emulator.WatchdogReset, csrWindowReset) }

// period returns the ticks of a count. The prescaler runs freely: a refresh does not restart it.
func (w *wwdg) period() uint64 {
	return wwdgDivisor << (device.Extract(w.cfr, wwdgWDGTB) | device.Extract(w.cfr, wwdgLongerWDGTB))
}

// countsTo returns how often the counter must step before it next comes to a value.
func (w *wwdg) countsTo(value uint32) uint64 { return uint64((w.cr-value-1)&wwdgCount) + 1 }

func (w *wwdg) tickOf(value uint32) uint64 {
	return (w.settled/w.period() + w.countsTo(value)) * w.period()
}

// settle brings the count and the flag up to now.
func (w *wwdg) settle() {
	now := w.Clock.Now()
	counts := now/w.period() - w.settled/w.period()
	w.sr |= device.Bits(counts >= w.countsTo(wwdgLast), wwdgEWIF)
	w.cr = w.cr&^wwdgCount | (w.cr-uint32(counts))&wwdgCount
	w.settled = now
}

func (w *wwdg) update() {
	interrupts := w.active() && w.cfr&wwdgEWI != 0
	w.irq.Set(interrupts && w.sr != 0)
	w.warning.Cancel()
	w.timeout.Cancel()
	if w.sr == 0 {
		w.warning.Plan(w.tickOf(wwdgLast), device.EffectOf(w.irq, interrupts))
	}
	if w.active() {
		w.timeout.At(w.tickOf(wwdgLast - 1))
	}
}
