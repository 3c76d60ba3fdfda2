package hot

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// flags is a set of the condition flags.
type flags uint8

const (
	flagN flags = 1 << iota
	flagZ
	flagC
	flagV

	flagsNZ  = flagN | flagZ
	allFlags = flagsNZ | flagC | flagV
)

// A replay works out flags again, on the way out of a block, from registers
// that have not changed since the instruction set them.
type replay struct {
	in    *graph.Instr
	flags flags
}

// placeFlags decides where each flag is computed. Most narrow instructions set
// flags that nothing reads, yet every exit must leave them exact.
func (b *block) placeFlags() {
	for i := range b.steps {
		s := &b.steps[i]
		current := s.writes()
		if current == 0 {
			continue
		}
		needs, replayable := replayNeeds(s.in)
		var owed []int // the exits before which the flags are still current, and which
		var owedFlags []flags
		for j := i + 1; j < len(b.steps) && current != 0; j++ {
			later := &b.steps[j]
			s.store |= current & later.reads()
			if exits := b.variant == careful || later.exits(); exits && replayable {
				owed, owedFlags = append(owed, j), append(owedFlags, current)
			} else if exits {
				s.store |= current
			}
			current &^= later.writes()
			replayable = replayable && !(later.executes() && later.in.Writes()&needs != 0)
		}
		s.store |= current
		for k, j := range slices.All(owed) {
			if missing := owedFlags[k] &^ s.store; missing != 0 {
				b.steps[j].replays = append(b.steps[j].replays, replay{s.in, missing})
			}
		}
	}
}

// replayNeeds returns the registers that a replay of an instruction depends on.
// One that has not overwritten its own operands is simply executed again, and an
// addition or a subtraction in place is first undone.
func replayNeeds(in *graph.Instr) (thumb.RegSet, bool) {
	reads, writes := in.Reads(), in.Writes()
	return reads | writes, computes(in.Op) && in.Rd != thumb.SP && readsFlags(in) == 0 && (reads&writes == 0 || undoable(in))
}

func undoable(in *graph.Instr) bool {
	return (in.Op == thumb.ADD || in.Op == thumb.SUB) && in.Rd == in.Rn && in.Rd != in.Rm
}

func (s *step) executes() bool { return s.Kind == shared.Retire && s.leaf.Facts.Passed }

// exits reports whether the step can leave the block before it has any effect.
func (s *step) exits() bool {
	return s.Kind != shared.Retire || s.executes() && (s.in.Manual || s.in.FP())
}

func (s *step) reads() flags {
	switch {
	case s.predicated:
		return tested(s.in.Cond) | readsFlags(s.in)
	case s.executes():
		return readsFlags(s.in)
	}
	return 0
}

func (s *step) writes() flags {
	if s.executes() {
		return writesFlags(s.in)
	}
	return 0
}

func readsFlags(in *graph.Instr) flags {
	keepsCarry := in.SetFlags && shiftsByRegister(in.Op) // if it shifts by 0
	if in.Op == thumb.ADC || in.Op == thumb.SBC || in.Shift == thumb.ShiftRRX || keepsCarry {
		return flagC
	}
	return 0
}

func writesFlags(in *graph.Instr) flags {
	switch {
	case in.Op == thumb.VMRS && in.Rt == thumb.NoReg:
		return allFlags
	case !in.SetFlags:
		return 0
	case arithmetic(in.Op):
		return allFlags
	case in.ImmCarry, in.Amount != 0, shiftsByRegister(in.Op):
		return flagsNZ | flagC
	}
	return flagsNZ
}

func arithmetic(op thumb.Op) bool {
	return thumb.ADD <= op && op <= thumb.RSB || op == thumb.CMP || op == thumb.CMN
}

func shiftsByRegister(op thumb.Op) bool { return thumb.LSL <= op && op <= thumb.ROR }

// tested returns the flags that a condition depends on.
func tested(c thumb.Cond) flags {
	return [...]flags{flagZ, flagC, flagN, flagV, flagC | flagZ, flagN | flagV, flagsNZ | flagV}[c/2]
}
