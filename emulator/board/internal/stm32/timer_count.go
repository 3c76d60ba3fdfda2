package stm32

import (
	"math"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

// The output modes, by the value of OCxM.
const (
	outputFrozen = iota
	outputSet
	outputClear
	outputToggle
	outputLow
	outputHigh
	outputPWM1
	outputPWM2
)

// A timebase is the counter and what goes with it, as they were at the tick settled. The
// counter "turns" where it overflows, underflows or changes direction.
type timebase struct {
	settled uint64
	count   uint32
	divided uint64 // ticks that the prescaler has had since the last count
	repeats uint32 // turns that are left before an update

	// What the preloaded registers held at the last update.
	top, prescale uint32
	compare       [timerChannels]uint32

	reference [timerChannels]bool
	changedAt [timerChannels]uint64 // the tick of each reference's last edge
}

// mode returns a channel's byte of CCMR.
func (t *timer) mode(n int) uint32 { return element(t.ccmr[n/2], n%2, 8) }

func (t *timer) captures(n int) bool     { return t.mode(n)&ccmrInput != 0 }
func (t *timer) outputMode(n int) uint32 { return device.Extract(t.mode(n), ccmrMode) }
func (t *timer) centred() bool           { return t.cr1&timCMS != 0 }
func (t *timer) down() bool              { return t.cr1&timDIR != 0 }

// counting reports whether ticks of the counter's clock would move it.
func (t *timer) counting() bool { return t.enabled() && t.top != 0 }

// ticking reports whether time alone moves it.
func (t *timer) ticking() bool { return t.counting() && !t.externallyClocked() }

// settle brings the timer up to now.
func (t *timer) settle() {
	now := t.Clock.Now()
	ticks := now - t.settled
	if !t.ticking() {
		t.settled = now
		return
	}
	happened, passed := t.run(ticks)
	t.settled = now
	if passed {
		t.announce(happened)
	}
}

// run gives the prescaler some ticks. It jumps from each match or turn to the next, and
// returns the events that have happened. passed says that there was a match or a turn.
func (t *timer) run(ticks uint64) (happened uint32, passed bool) {
	for t.counting() {
		counts := t.countsTo(timChannels)
		need := t.ticksFor(counts)
		if ticks < need {
			perCount := uint64(t.prescale) + 1
			t.move(uint32((t.divided + ticks) / perCount))
			t.divided = (t.divided + ticks) % perCount
			break
		}
		ticks -= need
		t.settled += need
		t.divided = 0
		passed = true
		flags, repeating := t.arrive(counts)
		happened |= flags
		if repeating {
			// No preloaded value is pending, so all periods from here on are alike. Only the
			// last needs to be run, since it sets every flag that the others would.
			if lap := t.lapTicks(); lap != 0 && ticks/lap > 1 {
				skipped := (ticks/lap - 1) * lap
				ticks, t.settled = ticks-skipped, t.settled+skipped
			}
		}
	}
	return happened, passed
}

// ramp returns the course of the counter until it turns.
func (t *timer) ramp() (clock.Ramp, bool) {
	t.settle()
	return clock.Ramp{
		Clock: t.Clock, Value: t.count, Since: t.settled - t.divided, TicksPerCount: uint64(t.prescale) + 1,
		Down: t.down(), Counts: uint32(t.countsToTurn() - 1),
	}, t.ticking()
}

func (t *timer) ticksFor(counts uint64) uint64 { return counts*(uint64(t.prescale)+1) - t.divided }

// lapTicks returns a time after which everything repeats. It has two periods, for
// an output that toggles.
func (t *timer) lapTicks() uint64 {
	period := uint64(t.top) + 1
	if t.centred() {
		period = 2 * uint64(t.top)
	}
	return 2 * period * (uint64(t.prescale) + 1) * (uint64(t.rcr) + 1)
}

// countsToTurn returns the distance to the next turn. A counter that is above the top must first wrap round to 0.
func (t *timer) countsToTurn() uint64 {
	count, top := uint64(t.count), uint64(t.top)
	switch {
	case t.centred() && t.down():
		return max(count, 1)
	case t.down():
		return count + 1
	case t.centred():
		return top - min(count, top-1)
	case count > top:
		return uint64(t.kind.count) + 1 - count
	}
	return top + 1 - count
}

func (t *timer) countsToMatch(n int) uint64 {
	switch compare := t.compare[n]; {
	case t.captures(n):
	case t.down() && compare < t.count:
		return uint64(t.count - compare)
	case !t.down() && compare > t.count:
		return uint64(compare - t.count)
	}
	return math.MaxUint64
}

// countsTo returns the distance to the turn or, if that is nearer, to a match on
// one of the channels that are among flags.
func (t *timer) countsTo(flags uint32) uint64 {
	counts := t.countsToTurn()
	for n := range t.kind.channels {
		if flags&(timChannel1<<n) != 0 {
			counts = min(counts, t.countsToMatch(n))
		}
	}
	return counts
}

func (t *timer) move(counts uint32) {
	if t.down() {
		counts = -counts
	}
	t.count = (t.count + counts) & t.kind.count
}

// arrive moves the counter to a match or a turn. repeating says that no preloaded value is pending.
func (t *timer) arrive(counts uint64) (happened uint32, repeating bool) {
	turns := counts == t.countsToTurn() && (t.count <= t.top || t.down() || t.centred())
	falling := t.down()
	t.move(uint32(counts))
	if turns {
		happened, repeating = t.turn()
	}
	flagged := !t.centred() || falling && t.cr1&timMatchDown != 0 || !falling && t.cr1&timMatchUp != 0
	for n := range t.kind.channels {
		if t.captures(n) {
			continue
		}
		matches := t.count == t.compare[n]
		happened |= device.Bits(flagged && (matches || turns && t.compare[n] > t.top), timChannel1<<n)
		t.compareOutput(n, matches)
	}
	return happened, repeating
}

func (t *timer) turn() (happened uint32, repeating bool) {
	switch {
	case t.cr1&timUDIS != 0:
		repeating = true
	case t.repeats > 0:
		t.repeats--
	default:
		t.load()
		happened, repeating = timUpdate, true
	}
	t.cr1 ^= device.Bits(t.centred(), timDIR)
	t.count = device.Bits(t.down(), t.top)
	return happened, repeating
}

// load does what an update event does inside the timer: the preloaded registers take effect.
func (t *timer) load() {
	t.top = t.arr
	t.prescale = t.psc
	t.repeats = t.rcr
	t.compare = t.ccr
	t.cr1 &^= device.Bits(t.cr1&timOPM != 0, timCEN)
	t.bdtr |= device.Bits(t.bdtr&timAOE != 0, timMOE)
}

// restart is the update that UG or a trigger makes.
func (t *timer) restart() {
	updates := t.cr1&timUDIS == 0
	if updates {
		t.load()
	}
	t.cr1 &^= device.Bits(t.centred(), timDIR)
	t.count, t.divided = device.Bits(t.down(), t.top), 0
	for n := range t.kind.channels {
		t.compareOutput(n, false)
	}
	t.announce(device.Bits(updates && t.cr1&timURS == 0, timUpdate))
	for _, o := range t.outputs {
		if mode := t.masterMode(o); mode == masterReset || mode == masterUpdate && updates && t.cr1&timURS != 0 {
			o.pulse()
		}
	}
}

// compareOutput works out a channel's reference.
func (t *timer) compareOutput(n int, matches bool) {
	high := t.reference[n]
	switch mode := t.outputMode(n); {
	case t.captures(n):
	case mode >= outputPWM1:
		high = (t.count < t.compare[n] || t.down() && t.count == t.compare[n]) == (mode == outputPWM1)
	case mode >= outputLow:
		high = mode == outputHigh
	case matches && mode != outputFrozen:
		high = mode == outputSet || mode == outputToggle && !high
	}
	if high != t.reference[n] {
		t.reference[n], t.changedAt[n] = high, t.settled
	}
}
