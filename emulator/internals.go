package emulator

import (
	"slices"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// Internals is a [Machine] as package expert sees it, through the conversion (*Internals)(m).
// It is no part of the API, and is exported only because Go has no other way to open
// a type to one more package.
type Internals Machine

// State returns the registers and tables that the engines work on.
func (in *Internals) State() *shared.State { return in.s }

// Memory returns the RAM and flash.
func (in *Internals) Memory() *memory.Map { return in.mem }

// Graph returns the timing graph.
func (in *Internals) Graph() *graph.Graph { return in.graph }

// Inst returns all that the decoder knows of an instruction. It needs no machine.
func (*Internals) Inst(i Instruction) *thumb.Inst { return i.in }

// Executed returns the execution that a leaf of the graph stands for.
func (*Internals) Executed(leaf *graph.Leaf) Executed {
	return Executed{Instruction: Instruction{&leaf.Instr.Inst}, Passed: leaf.Facts.Passed, Cost: leaf.Cost}
}

// NextInstr returns the instruction at the PC, or nil if there is no memory there.
func (in *Internals) NextInstr() *graph.Instr { return in.graph.Instr((*Machine)(in).head()) }

// HasDevice reports whether a device is mapped at addr.
func (in *Internals) HasDevice(addr uint32) bool { return in.bus.find(addr) != nil }

// BitBand maps an alias to the item of the same size that holds its bit.
func (in *Internals) BitBand(addr uint32, size uint8) (target, bit uint32, ok bool) {
	return (*Machine)(in).bitBand(addr, size)
}

// AddBreak is [Machine.Break] for hooks that translated code may be allowed to skip.
func (in *Internals) AddBreak(addr uint32, want graph.Attention) Hook {
	return (*Machine)(in).addBreak(addr, want)
}

// Breaks returns how many breaks there are at an address.
func (in *Internals) Breaks(addr uint32) int { return len((*Machine)(in).breaksAt(addr)) }

// AddDeferred registers a hook that is called in place of one that translated code has
// skipped. It returns the number by which the code refers to it, which is never 0.
func (in *Internals) AddDeferred(late func(sp, stored uint32)) uint32 {
	in.hooks.deferred = append(slices.Clip(in.hooks.deferred), late)
	return uint32(len(in.hooks.deferred))
}

// DeferredStores returns the addresses for which the store-exclusive at pc has deferred hooks.
func (in *Internals) DeferredStores(pc uint32) []graph.DeferredStore {
	return in.hooks.code.deferredStores[pc]
}

// AddDeferredStore adds to what [Internals.DeferredStores] returns.
func (in *Internals) AddDeferredStore(pc uint32, store graph.DeferredStore) Hook {
	m := (*Machine)(in)
	return newHook(func() {
		stores := m.changeHooksAt(pc).deferredStores
		stores[pc] = append(slices.Clip(stores[pc]), store)
	}, func() {
		stores := m.changeHooksAt(pc).deferredStores
		stores[pc] = slices.DeleteFunc(slices.Clone(stores[pc]), func(other graph.DeferredStore) bool { return other == store })
	})
}

// OnTrail calls f with the segments of the graph that have been executed, in batches.
func (in *Internals) OnTrail(f func([]uint32)) Hook {
	update := func() { in.s.Following = len(in.hooks.follow) != 0 }
	return (*Machine)(in).redecoding(in.hooks.follow.add(f)).and(update, update)
}

// Counts returns a copy of what has been counted.
func (in *Internals) Counts() graph.Counts { return (*Machine)(in).counts() }

// OnLongestMask calls f at the end of each stretch with interrupts masked that is longer than all before it.
func (in *Internals) OnLongestMask(f func()) Hook {
	update := func() { in.s.Masking.Timed = len(in.hooks.longestMask.list) != 0 }
	return (*Machine)(in).redecoding(in.hooks.longestMask.add(f)).and(update, update)
}

// LowWater returns the lowest stack pointer since [Internals.SetLowWater].
func (in *Internals) LowWater() uint32 { return in.stacks.lowWater }

// SetLowWater starts [Internals.LowWater] anew.
func (in *Internals) SetLowWater(mark uint32) { (*Machine)(in).setLowWater(mark) }

// Interrupted reports whether an exception is about to be taken, or a sleep has just ended.
func (in *Internals) Interrupted() bool {
	m := (*Machine)(in)
	return m.core.Preempted() || m.Asleep() && m.woken()
}

// Noticeable reports whether an event with an effect could wake the core or interrupt it.
func (in *Internals) Noticeable(effect clock.Effect) bool { return (*Machine)(in).noticeable(effect) }

// LastLap returns the number of instructions in the last loop that was found to spin.
func (in *Internals) LastLap() uint64 { return in.spin.lastLap }

// Budget returns the cycles until the run loop has work to do.
func (in *Internals) Budget() uint64 { return uint64((*Machine)(in).budget()) }

// Stepping reports whether instructions must run one at a time.
func (in *Internals) Stepping() bool { return (*Machine)(in).stepping() }

// HasWatches reports whether any [Machine.Watch] is attached.
func (in *Internals) HasWatches() bool { return len(in.hooks.watches) != 0 }

// MPUEnabled reports whether the MPU is on.
func (in *Internals) MPUEnabled() bool { return in.mode.MPU }

// FlashWaits returns the present wait states of flash.
func (in *Internals) FlashWaits() uint8 { return in.flash.Waits }

// Charge lets pass the cycles that a route takes from the pipeline's present
// state, and counts its instructions. It changes no register. An interrupt that
// arrives meanwhile is taken afterwards.
func (in *Internals) Charge(r *graph.Route) {
	var cycles uint64
	cycles, in.pipeline = in.graph.Cost(r, in.pipeline)
	in.s.Instructions += uint64(len(r.Steps))
	if in.s.Following {
		(*Machine)(in).deliverTrail(trailOfSegments)
	}
	in.time.Advance(cycles)
}
