package hot

import (
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A reach is the bytes that a guess at an access checks for, beyond those of its own access.
type reach struct{ before, after int32 }

// maxReach keeps a reach far smaller than any memory.
const maxReach = 512

// An anchor is a guess at an access that can check for later ones, which use the same registers.
type anchor struct {
	*step
	moved int32 // how much has been added to the base register since
}

// mergeGuesses makes one guess check for all the accesses that lie at fixed distances from it, such as
// those to a stack frame, a struct or an unrolled array. It removes the others, unless they must look at the page tables.
func (b *block) mergeGuesses(open memory.Open) {
	var anchors [thumb.NoReg]anchor // by base register
	for i := range b.steps {
		s := &b.steps[i]
		if s.executes() {
			s.updateAnchors(&anchors)
		}
		_, misalign := shared.SplitAccessOutcome(s.Want)
		if s.Kind != shared.ProbeAccess || s.ProbesDevice() || s.Base == thumb.NoReg || misalign != 0 {
			continue
		}
		if s.proved = anchors[s.Base].takeIn(s); !s.proved {
			anchors[s.Base] = anchor{step: s}
		}
	}
	kept := b.steps[:0]
	for i := range b.steps {
		s := &b.steps[i]
		if window, _ := shared.SplitAccessOutcome(s.Want); !s.proved || !open.Has(window, s.Flags&shared.FlagStore != 0) {
			kept = append(kept, *s)
		}
	}
	b.steps = kept
}

// takeIn widens the anchor's reach to a later guess, and reports whether it could.
func (a *anchor) takeIn(s *step) bool {
	if a.step == nil || a.Want != s.Want || a.Index != s.Index || a.Shift != s.Shift {
		return false
	}
	first := a.moved + int32(s.Arg-a.Arg)
	if s.AlignMask > a.AlignMask || uint8(first)&s.AlignMask != 0 || first < -maxReach/2 || first > maxReach/2 {
		return false
	}
	a.reach = reach{max(a.reach.before, -first), max(a.reach.after, first+int32(s.LastByte)-int32(a.LastByte))}
	return true
}

// updateAnchors follows what the step's instruction does to the registers.
func (s *step) updateAnchors(anchors *[thumb.NoReg]anchor) {
	in := s.in
	for r := range thumb.PC {
		a := &anchors[r]
		addsConstant := in.Rn == r && in.Rd == r && in.Rm == thumb.NoReg && !s.predicated && (r != thumb.SP || in.Imm%4 == 0)
		switch {
		case a.step == nil:
		case a.Index != thumb.NoReg && in.Written.Has(a.Index):
			*a = anchor{}
		case !in.Written.Has(r):
		case in.Access.Writeback && in.Rn == r && (r != thumb.SP || in.Access.Step%4 == 0) && (in.Access.Store || !in.List.Has(r)):
			a.moved += int32(in.Access.Step)
		case addsConstant && in.Op == thumb.ADD:
			a.moved += int32(in.Imm)
		case addsConstant && in.Op == thumb.SUB:
			a.moved -= int32(in.Imm)
		default:
			*a = anchor{}
		}
	}
}
