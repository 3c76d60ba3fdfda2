package hot

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A replay works out flags again, on the way out of a block, from registers
// that have not changed since the instruction set them.
type replay struct {
	in    *graph.Instr
	flags ir.Flags
}

// placeFlags decides where each flag is computed. Most narrow instructions set
// flags that nothing reads, yet every exit must leave them exact. If mayLeavePending
// is set, the flags of the block's last comparison are not stored: the next block is
// likely to overwrite them with a comparison of its own.
func (b *block) placeFlags(mayLeavePending bool) {
	if b.flagsIn.flags != 0 {
		b.settled = b.place(b.flagsIn, 0, false)
	}
	for i := range b.steps {
		if s := &b.steps[i]; s.writes() != 0 {
			s.store = b.place(replay{s.in, s.writes()}, i+1, mayLeavePending && b.variant != careful)
		}
	}
}

// place follows flags from a step on, until they are overwritten. It returns those
// that must be stored, and gives the rest to the exits on the way to replay.
func (b *block) place(set replay, from int, mayLeavePending bool) (store ir.Flags) {
	needs, replayable := replayNeeds(set.in)
	current := set.flags
	owed := make([]ir.Flags, 0, 32) // the flags that the exits of each step must leave exact
	for i := from; i < len(b.steps) && current != 0; i++ {
		later := &b.steps[i]
		var exposed ir.Flags
		if b.variant == careful || later.exits() {
			exposed = current
		}
		if tests := later.tests(); tests != 0 && tests&^current == 0 && replayable && set.in.Rd == thumb.NoReg {
			later.comparison = set.in
		} else {
			store |= current & tests
		}
		store |= current & later.reads()
		if !replayable {
			store |= exposed
		}
		owed = append(owed, exposed)
		current &^= later.writes()
		replayable = replayable && (!later.executes() || later.in.Written&needs == 0)
	}
	if mayLeavePending && replayable && current == set.flags && b.lastWrites(from) {
		if current&^store != 0 {
			b.flagsOut = replay{set.in, current &^ store}
		}
	} else {
		store |= current
	}
	for i, exposed := range owed {
		if s := &b.steps[from+i]; exposed&^store != 0 {
			s.replays = append(s.replays, replay{set.in, exposed &^ store})
		}
	}
	return store
}

// lastWrites reports whether no step from one on writes a flag.
func (b *block) lastWrites(from int) bool {
	return !slices.ContainsFunc(b.steps[from:], func(s step) bool { return s.writes() != 0 })
}

// replayNeeds returns the registers that a replay of an instruction depends on.
// One that has not overwritten its own operands is simply executed again, and an
// addition or a subtraction in place is first undone.
func replayNeeds(in *graph.Instr) (thumb.RegSet, bool) {
	reads, writes := in.Reads(), in.Written
	return reads | writes, in.Op.Class() == thumb.ClassData && in.Rd != thumb.SP && readsFlags(in) == 0 && (reads&writes == 0 || undoable(in))
}

func undoable(in *graph.Instr) bool {
	return (in.Op == thumb.ADD || in.Op == thumb.SUB) && in.Rd == in.Rn && in.Rd != in.Rm
}

func (s *step) executes() bool { return s.Kind == shared.Retire && s.leaf.Facts.Passed }

// exits reports whether the step can leave the block before it has any effect.
func (s *step) exits() bool {
	return s.Kind != shared.Retire && s.Kind != shared.ProbeFlags || s.executes() && (s.in.Manual || s.in.FP() || s.accessesDevice())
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

func readsFlags(in *graph.Instr) ir.Flags {
	keepsCarry := in.SetFlags && in.Op.Class() == thumb.ClassShift // if it shifts by 0
	if in.ReadsCarry() || keepsCarry {
		return ir.C
	}
	return 0
}

func writesFlags(in *graph.Instr) ir.Flags {
	switch {
	case in.Op == thumb.VMRS && in.Rt == thumb.NoReg:
		return ir.NZCV
	case !in.SetFlags:
		return 0
	case in.Op.SetsAllFlags():
		return ir.NZCV
	case in.ImmCarry, in.Amount != 0, in.Op.Class() == thumb.ClassShift:
		return ir.NZ | ir.C
	}
	return ir.NZ
}
