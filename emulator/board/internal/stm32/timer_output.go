package stm32

import (
	"iter"
	"math/bits"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// What TRGO carries, by the value of MMS. Those above the last are the references.
const (
	masterReset = iota
	masterEnable
	masterUpdate
	masterCompare
	masterReference
)

// A masterOutput is a trigger output, with the field of CR2 that chooses what it carries.
type masterOutput struct {
	*trigger
	field uint32
}

func (t *timer) masterMode(o masterOutput) uint32 { return device.Extract(t.cr2, o.field) }

// slaves returns who listens to the trigger outputs.
func (t *timer) slaves() (who observers) {
	for _, o := range t.outputs {
		who.add(o.wire.Watched())
	}
	return who
}

// enables returns a channel's four bits of CCER.
func (t *timer) enables(n int) uint32 { return element(t.ccer, n, 4) }

// on reports whether a channel's capture or its main output is enabled.
func (t *timer) on(n int) bool { return t.enables(n)&ccerEnable != 0 }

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
		asking = happened&^timChannels | device.Bits(happened&timUpdate != 0, timChannels)
	}
	for _, r := range t.requestsOf(asking) {
		r.set(true)
	}
	t.drive()
	for _, o := range t.outputs {
		if mode := t.masterMode(o); mode == masterUpdate && happened&timUpdate != 0 || mode == masterCompare && happened&timChannel1 != 0 {
			o.pulse()
		}
	}
}

// requestsOf yields those of the events that ask for DMA, each with its request.
func (t *timer) requestsOf(events uint32) iter.Seq2[uint32, *request] {
	return func(yield func(uint32, *request) bool) {
		for events &= t.dmaEvents(); events != 0; events &= events - 1 {
			if n := bits.TrailingZeros32(events); !yield(1<<n, t.requests[n]) {
				return
			}
		}
	}
}

func (t *timer) interrupt() {
	for _, irq := range t.interrupts {
		irq.Set(t.sr&t.dier&irq.flags != 0)
	}
}

// effectOf returns what setting the flags would lead to.
func (t *timer) effectOf(flags uint32) clock.Effect {
	effect := clock.Quiet
	for _, irq := range t.interrupts {
		effect = effect.And(device.EffectOf(irq.Interrupt, t.dier&irq.flags&flags != 0))
	}
	for _, r := range t.requestsOf(flags) {
		if r.heard() {
			return clock.Anything
		}
	}
	if slaves := t.slaves(); slaves.any {
		return effect.And(slaves.effect)
	}
	return effect
}

// requestChanged lowers a request that has been served, unless a burst goes on.
func (t *timer) requestChanged(r *request, served bool) {
	t.settle()
	if served && t.burst == 0 {
		r.set(false)
	}
	t.schedule()
}

// drive gives the pins and the triggers their levels.
func (t *timer) drive() {
	for n := range t.kind.channels {
		main, inverse := t.levels(n)
		if main == wiring.High { // the output that falls goes first, so that the two are never high together
			t.inverse[n].drive(inverse)
		}
		t.pins[n].drive(main)
		t.inverse[n].drive(inverse)
		t.references[n].drive(t.reference[n])
	}
	for _, o := range t.outputs {
		mode := t.masterMode(o)
		o.drive(mode == masterEnable && t.enabled() || mode >= masterReference && t.reference[mode-masterReference])
	}
}

// levels returns what a channel and its complement drive (RM0090, 17.4.9).
func (t *timer) levels(n int) (main, inverse wiring.Level) {
	ccer, reference := t.enables(n), t.reference[n]
	used := ccer & (ccerEnable | ccerInverseEnable)
	if t.captures(n) || used == 0 {
		return wiring.Floating, wiring.Floating
	}
	if t.kind.complementary && t.bdtr&timMOE == 0 {
		if t.bdtr&timOSSI == 0 {
			return wiring.Floating, wiring.Floating
		}
		return wiring.LevelOf(t.cr2&(timOIS1<<(2*n)) != 0), wiring.LevelOf(t.cr2&(timOIS1N<<(2*n)) != 0)
	}
	level := func(active bool, enable, polarity uint32) wiring.Level {
		if ccer&enable == 0 && t.bdtr&timOSSR == 0 {
			return wiring.Floating
		}
		return wiring.LevelOf((active && ccer&enable != 0) != (ccer&polarity != 0))
	}
	if used != ccerEnable|ccerInverseEnable {
		return level(reference, ccerEnable, ccerPolarity), level(reference, ccerInverseEnable, ccerInversePolarity)
	}
	live := t.settled >= t.deadUntil(n)
	return level(live && reference, ccerEnable, ccerPolarity), level(live && !reference, ccerInverseEnable, ccerInversePolarity)
}

// deadUntil returns the tick at which the dead time after a channel's last edge ends.
func (t *timer) deadUntil(n int) uint64 {
	ticks := t.bdtr & timDTG // which has four ranges, each with a longer step (RM0090, 17.4.18)
	switch {
	case ticks >= 0xE0:
		ticks = (32 + ticks%32) * 16
	case ticks >= 0xC0:
		ticks = (32 + ticks%32) * 8
	case ticks >= 0x80:
		ticks = (64 + ticks%64) * 2
	}
	return t.changedAt[n] + uint64(ticks)<<device.Extract(t.cr1, timCKD)
}

// schedule sets the events. Each falls on the next match that matters or else on
// the next turn, where new values may be loaded.
func (t *timer) schedule() {
	var timed uint32 // the flags that time alone can set
	if t.ticking() {
		timed = timUpdate
		for n := range t.kind.channels {
			timed |= device.Bits(!t.captures(n), timChannel1<<n)
		}
	}
	for _, irq := range t.interrupts {
		irq.next.Plan(t.tickOf(timed&t.dier&irq.flags&^t.sr), irq.Effect())
	}

	var who observers
	noticed := device.Bits(t.polled(), timed&^t.sr)
	who.add(clock.Quiet, noticed != 0)
	for flag, r := range t.requestsOf(1<<timEvents - 1) {
		if !r.raised && r.heard() {
			noticed |= flag
			who.add(clock.Anything, true)
		}
	}
	if slaves := t.slaves(); slaves.any {
		noticed |= timUpdate | timChannels
		who.add(slaves.effect, true)
	}
	tick := uint64(clock.Never)
	for n := range t.kind.channels {
		listeners := t.listeners(n)
		if !listeners.any {
			continue
		}
		who.add(listeners.effect, true)
		noticed |= timChannel1 << n
		if end := t.deadUntil(n); end > t.settled {
			tick = min(tick, end)
		}
	}
	t.edge.Plan(min(tick, t.tickOf(noticed&timed)), who.effect)
}

// listeners returns who would notice a channel's edges.
func (t *timer) listeners(n int) (who observers) {
	if t.captures(n) || t.outputMode(n) == outputFrozen {
		return who
	}
	who.add(t.references[n].wire.Watched())
	if t.enables(n)&(ccerEnable|ccerInverseEnable) != 0 {
		who.addPinsOf(t.pins[n])
		who.addPinsOf(t.inverse[n])
	}
	return who
}

// tickOf returns when the next of the events may happen.
func (t *timer) tickOf(flags uint32) uint64 {
	if flags == 0 {
		return clock.Never
	}
	return t.settled + t.ticksFor(t.countsTo(flags))
}
