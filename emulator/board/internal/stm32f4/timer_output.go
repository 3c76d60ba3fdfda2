package stm32f4

import (
	"github.com/embsim/embsim/emulator/board/internal/apb"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// A channel's four bits of CCER.
const (
	ccerEnable          = 1 << 0
	ccerPolarity        = 1 << 1
	ccerInverseEnable   = 1 << 2
	ccerInversePolarity = 1 << 3
)

// What TRGO carries, by the value of MMS. Those above the last are the references.
const (
	masterReset = iota
	masterEnable
	masterUpdate
	masterCompare
	masterReference
)

func (t *timer) masterMode() uint32 { return apb.Field(t.cr2, 4, 3) }

func (t *timer) enables(n int) uint32 { return apb.Field(t.ccer, 4*n, 4) }

// wire returns TRGO for channel 0, or else a channel's reference. It is nil for a
// timer that the line lacks.
func (t *timer) wire(channel int) *wiring.Pin {
	switch {
	case t == nil:
		return nil
	case channel == 0 && t.kind != oneChannelTimer:
		return &t.trgo
	}
	return &t.references[max(channel, 1)-1]
}

// sync is called by every event, and before an output is read or gains a listener.
func (t *timer) sync() {
	t.settle()
	t.drive()
	t.schedule()
}

// announce lets the rest of the chip know what has happened.
func (t *timer) announce(happened uint32) {
	t.sr |= happened
	t.interrupt()
	asking := happened
	if t.cr2&timCCDS != 0 {
		asking = happened&^timChannels | apb.Bits(happened&timUpdate != 0, timChannels)
	}
	for n, r := range t.requests {
		if (asking&(t.dier>>timUpperShift))>>n&1 != 0 {
			r.set(true)
		}
	}
	t.drive()
	if mode := t.masterMode(); mode == masterUpdate && happened&timUpdate != 0 || mode == masterCompare && happened&timChannel1 != 0 {
		pulseWire(&t.trgo)
	}
}

func (t *timer) interrupt() {
	for _, a := range t.alarms {
		a.Set(t.sr&t.dier&a.flags != 0)
	}
}

// requestChanged lowers a request that has been served, unless a burst goes on.
func (t *timer) requestChanged(r *request, served bool) {
	t.settle()
	if served && t.burst == 0 {
		r.set(false)
	}
	t.schedule()
}

func (t *timer) drive() {
	for n := range t.has.channels {
		main, inverse := t.levels(n)
		if main == wiring.High { // whichever falls goes first
			t.inverse[n].drive(inverse)
		}
		t.pins[n].drive(main)
		t.inverse[n].drive(inverse)
		driveWire(&t.references[n], t.reference[n])
	}
	mode := t.masterMode()
	driveWire(&t.trgo, mode == masterEnable && t.enabled() || mode >= masterReference && t.reference[mode-masterReference])
}

// levels returns what a channel and its complement drive (RM0090, 17.4.9).
func (t *timer) levels(n int) (main, inverse wiring.Level) {
	bits, reference := t.enables(n), t.reference[n]
	used := bits & (ccerEnable | ccerInverseEnable)
	if t.captures(n) || used == 0 {
		return wiring.Floating, wiring.Floating
	}
	if t.kind == advancedTimer && t.bdtr&timMOE == 0 {
		if t.bdtr&timOSSI == 0 {
			return wiring.Floating, wiring.Floating
		}
		return wiring.LevelOf(apb.Field(t.cr2, 8+2*n, 1) != 0), wiring.LevelOf(apb.Field(t.cr2, 9+2*n, 1) != 0)
	}
	level := func(active bool, enable, polarity uint32) wiring.Level {
		if bits&enable == 0 && t.bdtr&timOSSR == 0 {
			return wiring.Floating
		}
		return wiring.LevelOf((active && bits&enable != 0) != (bits&polarity != 0))
	}
	if used != ccerEnable|ccerInverseEnable {
		return level(reference, ccerEnable, ccerPolarity), level(reference, ccerInverseEnable, ccerInversePolarity)
	}
	live := t.settled >= t.deadUntil(n)
	return level(live && reference, ccerEnable, ccerPolarity), level(live && !reference, ccerInverseEnable, ccerInversePolarity)
}

// deadUntil returns the tick at which the dead time after a channel's last edge ends.
func (t *timer) deadUntil(n int) uint64 {
	ticks := apb.Field(t.bdtr, 0, 8)
	switch {
	case ticks >= 0xE0:
		ticks = (32 + ticks%32) * 16
	case ticks >= 0xC0:
		ticks = (32 + ticks%32) * 8
	case ticks >= 0x80:
		ticks = (64 + ticks%64) * 2
	}
	return t.changedAt[n] + uint64(ticks)<<apb.Field(t.cr1, 8, 2)
}

// schedule sets the events. Each falls on the next match that matters or else on
// the next turn, where new values may be loaded.
func (t *timer) schedule() {
	var timed uint32 // the flags that time alone can set
	if t.ticking() {
		timed = timUpdate
		for n := range t.has.channels {
			timed |= apb.Bits(!t.captures(n), timChannel1<<n)
		}
	}
	for _, a := range t.alarms {
		a.next.Plan(t.tickOf(timed&t.dier&a.flags&^t.sr), a.Effect(true))
	}

	var who audience
	noticed := apb.Bits(t.polled(), timed&^t.sr)
	who.add(clock.Quiet, noticed != 0)
	for n, r := range t.requests {
		if flag := uint32(1) << n; t.dier>>timUpperShift&flag != 0 && !r.raised && r.listener() != nil {
			noticed |= flag
			who.add(clock.Anything, true)
		}
	}
	if effect, watched := t.trgo.Watched(); watched {
		noticed |= timUpdate | timChannels
		who.add(effect, true)
	}
	tick := uint64(clock.Never)
	for n := range t.has.channels {
		listeners := t.listeners(n)
		who.add(listeners.effect, listeners.present)
		noticed |= apb.Bits(listeners.present, timChannel1<<n)
		if end := t.deadUntil(n); listeners.present && end > t.settled {
			tick = min(tick, end)
		}
	}
	t.edge.Plan(min(tick, t.tickOf(noticed&timed)), who.effect)
}

// listeners returns who would notice a channel's edges.
func (t *timer) listeners(n int) (a audience) {
	if t.captures(n) || t.outputMode(n) == outputFrozen {
		return a
	}
	a.add(t.references[n].Watched())
	if t.enables(n)&(ccerEnable|ccerInverseEnable) != 0 {
		t.pins[n].addListeners(&a)
		t.inverse[n].addListeners(&a)
	}
	return a
}

func (t *timer) tickOf(flags uint32) uint64 {
	if flags == 0 {
		return clock.Never
	}
	return t.settled + t.ticksFor(t.countsTo(flags))
}
