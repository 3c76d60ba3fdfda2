package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// The flags in ISR, which have their bits in ICR and IER in the same places.
const (
	lptimCMPM  = 1 << 0
	lptimARRM  = 1 << 1
	lptimCMPOK = 1 << 3
	lptimARROK = 1 << 4
	lptimUE    = 1 << 7
	lptimREPOK = 1 << 8
)

// The fields of CFGR and CR.
const (
	lptimPRESC   = 7 << 9
	lptimWAVPOL  = 1 << 21
	lptimPRELOAD = 1 << 22

	lptimENABLE   = 1 << 0
	lptimSNGSTRT  = 1 << 1
	lptimCNTSTRT  = 1 << 2
	lptimCOUNTRST = 1 << 3
	lptimRSTARE   = 1 << 4
)

// lptimSyncTicks is how long a write takes to reach the counter's clock domain.
const lptimSyncTicks = 2

// lptim is a low-power timer (RM0440, 32), counting its own clock. It counts from 0 to ARR, and goes on in Stop mode.
type lptim struct {
	*slot
	irq         device.Interrupt
	out         *signal
	next, taken *clock.Event // the next match that something would notice; the arrival of writes
	lptimState
}

type lptimState struct {
	isr, ier, cfgr, cr, cmp, arr, rcr uint32

	// The counter came to count at the tick since.
	count, compare, top uint32
	since               uint64
	counting, single    bool
	repeats             uint32
	arriving            uint32 // the flags of the writes that are on their way
}

func newLPTIM(s *slot) *lptim {
	const externalClock, trigger, setOnce, countsInput, encoder = 1 << 0, 3 << 17, 1 << 20, 1 << 23, 1 << 24
	t := &lptim{slot: s, irq: s.newInterrupt("GLOBAL"), out: s.newSignal("OUT")}
	device.Keep(s.Block, &t.lptimState)
	t.next = s.NewEvent("match", clock.Anything, t.update)
	t.taken = s.NewEvent("write done", clock.Anything, t.takeWrites)
	t.out.waveform, t.out.rerouted = t.update, t.update
	s.runsInStop = s.chip.outlastsStop(s.at.Kernel())
	enabled := func() bool { return t.cr&lptimENABLE != 0 }
	whileOn := settingRule(device.Word, enabled, "while it is off", "set ENABLE in its CR first")
	whileOff := settingRule(device.Word, func() bool { return !enabled() }, "while it is on", "clear ENABLE in its CR first")
	sent := func(name string, register *uint32, reset, flag uint32) device.Register {
		return s.guard(device.Register{Name: name, Value: register, Reset: reset, OnWrite: func(_, _ uint32) {
			t.arriving |= flag
			t.taken.After(lptimSyncTicks)
		}}, whileOn)
	}
	s.declare([]device.Register{
		{Name: "ISR", Value: &t.isr, Fields: rules{readOnly(device.Word)}, Peek: afterSettling(t.settle, &t.isr)},
		{Name: "ICR", Fields: rules{writeOnly(device.Word)}, OnWrite: func(_, written uint32) { t.isr &^= written }},
		{Name: "IER", Value: &t.ier},
		s.guard(device.Register{Name: "CFGR", Value: &t.cfgr, Fields: rules{
			lacks(externalClock|countsInput, "counting of an input"), lacks(trigger, "trigger"), lacks(setOnce, "set-once mode"), lacks(encoder, "encoder mode"),
		}}, whileOff),
		{Name: "CR", Value: &t.cr, OnWrite: t.controlWritten, Fields: rules{writeOnly(lptimSNGSTRT | lptimCNTSTRT | lptimCOUNTRST), lacks(lptimRSTARE, "reset after a read")}},
		sent("CMP", &t.cmp, 0, lptimCMPOK), sent("ARR", &t.arr, 1, lptimARROK), sent("RCR", &t.rcr, 0, lptimREPOK),
		{
			Name: "CNT", Value: &t.count, Fields: rules{readOnly(device.Word)}, Peek: afterSettling(t.settle, &t.count),
			Steady: func() bool { return !t.counting }, Ramp: t.ramp,
		},
	}...)
	return t
}

// Reset implements [emulator.Device].
func (t *lptim) Reset(cause emulator.ResetCause) {
	t.lptimState = lptimState{top: 1}
	t.Block.Reset(cause)
	t.taken.Cancel()
	t.update()
}

// Write implements [emulator.Device].
func (t *lptim) Write(offset uint32, size uint8, value uint32) {
	t.settle()
	t.Block.Write(offset, size, value)
	t.update()
}

func (t *lptim) controlWritten(old, written uint32) {
	switch {
	case t.cr&lptimENABLE == 0:
		t.counting, t.count = false, 0
	case written&(lptimSNGSTRT|lptimCNTSTRT) != 0 && old&lptimENABLE != 0:
		if t.single = written&lptimCNTSTRT == 0; !t.counting {
			t.checkKernelClock("it does not count")
			t.counting, t.since, t.repeats = true, t.Clock.Now(), t.rcr
		}
	}
	if written&lptimCOUNTRST != 0 {
		t.count, t.since = 0, t.Clock.Now()
	}
}

// takeWrites gives the counter its new values, unless those wait for the end of a period.
func (t *lptim) takeWrites() {
	t.settle()
	if t.cfgr&lptimPRELOAD == 0 || !t.counting {
		t.load()
	}
	t.update()
}

func (t *lptim) load() {
	t.compare, t.top = t.cmp, t.arr
	t.isr, t.arriving = t.isr|t.arriving, 0
}

func (t *lptim) ticksPerCount() uint64 { return 1 << device.Extract(t.cfgr, lptimPRESC) }

// last returns the count after which the counter goes back to 0. One that is above ARR must first run through.
func (t *lptim) last() uint32 {
	if t.count > t.top {
		return 0xFFFF
	}
	return t.top
}

// countsToChange returns the distance to the next count at which a flag or the output may change.
func (t *lptim) countsToChange() uint64 {
	next := t.last() + 1
	for _, at := range [...]uint32{t.compare, t.compare + 1, t.top} {
		if at > t.count {
			next = min(next, at)
		}
	}
	return uint64(next - t.count)
}

// settle brings the counter and the flags up to now. Of many periods that are alike, it runs only the last.
func (t *lptim) settle() {
	for t.counting {
		passed, needed := (t.Clock.Now()-t.since)/t.ticksPerCount(), t.countsToChange()
		counts, last := min(passed, needed), t.last()
		t.count, t.since = t.count+uint32(counts), t.since+counts*t.ticksPerCount()
		if counts < needed {
			return
		}
		if t.count > last {
			t.endPeriod()
			if lap := (uint64(t.top) + 1) * (uint64(t.rcr) + 1); !t.single && t.arriving == 0 && passed-counts > 2*lap {
				t.since += ((passed-counts)/lap - 1) * lap * t.ticksPerCount()
			}
		}
		t.isr |= device.Bits(t.count == t.compare, lptimCMPM) | device.Bits(t.count == t.top, lptimARRM)
	}
}

func (t *lptim) endPeriod() {
	if t.count = 0; t.repeats > 0 {
		t.repeats--
		return
	}
	t.repeats, t.counting = t.rcr, !t.single
	t.isr |= device.Bits(t.at.Version == "lptim_v1c", lptimUE)
	if !t.taken.Scheduled() {
		t.load()
	}
}

func (t *lptim) ramp() (clock.Ramp, bool) {
	t.settle()
	return clock.Ramp{Clock: t.Clock, Value: t.count, Since: t.since, TicksPerCount: t.ticksPerCount(), Counts: t.last() - t.count}, t.counting
}

func (t *lptim) update() {
	t.settle()
	t.irq.Set(t.isr&t.ier != 0)
	t.taken.Effect = device.EffectOf(t.irq, t.ier != 0)
	t.out.drive(wiring.LevelOf((t.counting && t.count > t.compare) != (t.cfgr&lptimWAVPOL != 0)))

	// A flag that is already set has nothing more to show.
	var who observers
	toCome := (lptimCMPM | lptimARRM | device.Bits(t.at.Version == "lptim_v1c", lptimUE) | t.arriving) &^ t.isr
	who.add(device.EffectOf(t.irq, toCome&t.ier != 0), toCome != 0)
	who.addPinsOf(t.out)
	if t.counting && who.any {
		t.next.Plan(t.since+t.countsToChange()*t.ticksPerCount(), who.effect)
	} else {
		t.next.Cancel()
	}
}
