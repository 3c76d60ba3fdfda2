package hot

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// placeFlags decides where each flag is computed. Most narrow instructions set
// flags that nothing reads, yet every exit must leave them exact. If mayLeavePending
// is set, the flags of the block's last comparison are not stored: the next block is
// likely to overwrite them with a comparison of its own.
func (b *block) placeFlags(mayLeavePending bool) {
	if b.flagsIn.flags != 0 {
		b.settled, _ = b.place(b.flagsIn, 0, mayLeavePending)
	}
	for i := range b.steps {
		s := &b.steps[i]
		if s.writes() == 0 {
			continue
		}
		set := replay{s.in, s.writes(), ownSourcesLost(s.in)}
		store, replayed := b.place(set, i+1, mayLeavePending)
		if s.store = store; replayed && set.kept != 0 {
			s.keeps = append(s.keeps, set)
		}
	}
}

// A need is what one step needs of an earlier instruction's flags.
type need struct {
	exact     ir.Flags // those that its exits must leave exact
	tests     bool     // its condition is worked out by a replay
	kept      sourceSet
	keptAfter sourceSet
}

// place follows flags from a step on, until they are overwritten. It returns those that must be
// stored, and has the conditions and exits on the way replay the rest. It also reports whether any does.
func (b *block) place(set replay, from int, mayLeavePending bool) (store ir.Flags, replayed bool) {
	canReplay, current, kept := replayable(set.in), set.flags, set.kept
	b.needs = b.needs[:0]
	for i := from; i < len(b.steps) && current != 0; i++ {
		later, n := &b.steps[i], need{kept: kept}
		if b.variant == careful || later.exits() {
			n.exact = current
		}
		tests := later.tests()
		if n.tests = tests != 0 && tests&^current == 0 && canReplay; n.tests {
			later.comparison = replay{set.in, current, kept}
		} else {
			store |= current & tests
		}
		if store |= current & later.reads(); !canReplay {
			store |= n.exact
		}
		if later.executes() {
			kept |= sourcesAmong(set.in, later.in.Written)
		}
		n.keptAfter, current = kept, current&^later.writes()
		b.needs = append(b.needs, n)
	}
	if mayLeavePending && canReplay && current == set.flags && b.lastWrites(from) {
		b.flagsOut = replay{set.in, current, kept}.only(^store)
		replayed = b.flagsOut.flags != 0
	} else {
		store |= current
	}
	for i, n := range slices.Backward(b.needs) {
		s := &b.steps[from+i]
		if lost := n.keptAfter &^ n.kept; replayed && lost != 0 {
			s.keeps = append(s.keeps, replay{set.in, set.flags, lost})
		}
		if n.exact&^store != 0 {
			s.replays = append(s.replays, replay{set.in, n.exact &^ store, n.kept})
		}
		replayed = replayed || n.tests || n.exact&^store != 0
	}
	return store, replayed
}

// lastWrites reports whether no step from one on writes a flag.
func (b *block) lastWrites(from int) bool {
	for i := from; i < len(b.steps); i++ {
		if b.steps[i].writes() != 0 {
			return false
		}
	}
	return true
}

func (s *step) executes() bool { return s.Kind == shared.Retire && s.leaf.Facts.Passed }

// exits reports whether the step can leave the block before it has any effect.
func (s *step) exits() bool {
	return s.Kind != shared.Retire && (s.Kind != shared.ProbeFlags || s.guessed) || s.executes() && (s.in.Manual || s.in.FP() || s.in.Op.Class() == thumb.ClassMultiplyDual || s.accessesDevice())
}

// tests returns the flags that the step's condition depends on.
func (s *step) tests() ir.Flags {
	if s.predicated || s.Kind == shared.ProbeFlags {
		return ir.Tested(s.in.Cond)
	}
	return 0
}

// reads returns the flags that are operands of the step's instruction.
func (s *step) reads() ir.Flags {
	if s.executes() {
		return readsFlags(s.in)
	}
	return 0
}

func (s *step) writes() ir.Flags {
	if s.executes() {
		return writesFlags(s.in)
	}
	return 0
}

func readsFlags(in *graph.Instr) ir.Flags  { return ir.Flags(in.FlagsRead()) }
func writesFlags(in *graph.Instr) ir.Flags { return ir.Flags(in.FlagsWritten()) }
