// Package wait proves how long a loop that waits on a counter will go on, so that its laps can be skipped.
//
// It is given one recorded lap, and for each read of a counter the range of values that the counter
// will have over some later laps. It follows those ranges through the lap's instructions. If they decide
// no branch, no address and no cost, then all those laps take the same path in the same time. If the
// next lap also overwrites all that came from the counters, then skipping a lap loses nothing.
//
// The package knows nothing of the machine or of time.
package wait

import (
	"slices"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A Step is one instruction of a lap.
type Step struct {
	*thumb.Inst
	Passed bool

	// R and NZCV are the core registers and the condition flags before it.
	R    [16]uint32
	NZCV uint8

	// Place identifies the first byte that it accesses. All mirrors of a byte have the same place.
	Place uint64

	// Counter is 0, or one more than the number of the counter that it accesses. A load gives that counter's value.
	// A store makes the device copy the value to another of its registers, which Place then identifies.
	Counter uint8
}

// A Range holds the values from Low to High, which is no less.
type Range struct{ Low, High uint32 }

// A Lap is the instructions from one pass of a place in a loop to the next.
type Lap struct {
	Steps []Step

	// varying is what a lap leaves with values that come from the counters.
	varying state
	work    state // kept so that its storage is reused
}

// Examine finds out what comes from the counters, which have the given values. It reports whether all else
// is the same after the lap as before it, given the registers at both ends and the words of memory that differ.
func (l *Lap) Examine(counters []Range, before, after cpu.Registers, changed []uint64) bool {
	l.varying.reset(nil)
	if !l.varying.follow(l.Steps, counters) {
		return false
	}
	for r, v := range l.varying.registers {
		if v.varies() {
			after.R[r] = before.R[r]
		}
	}
	apsr := after.APSR()
	for bit, v := range l.varying.flags {
		if mask := uint32(1) << (28 + bit); v.varies() {
			apsr = apsr&^mask | before.APSR()&mask
		}
	}
	after.SetAPSR(apsr)
	return after == before && !slices.ContainsFunc(changed, func(place uint64) bool { return !l.varying.load(place).varies() })
}

// Repeats reports whether the lap is sure to go the same way for as long as the counters stay within ranges.
// It may be called once [Lap.Examine] has succeeded.
func (l *Lap) Repeats(counters []Range) bool {
	l.work.reset(&l.varying)
	return l.work.follow(l.Steps, counters) && l.work.renews(&l.varying)
}
