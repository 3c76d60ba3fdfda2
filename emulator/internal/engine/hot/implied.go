package hot

import (
	"math/bits"
	"slices"

	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A reach is what a block has found out about the memory around a base register.
type reach struct {
	window      shared.WindowID
	first, last int32 // offsets that lie in the window, and so does all between them
	aligned     int32 // an offset at which the address is a multiple of alignMask+1
	alignMask   uint8
}

// dropImplied removes each guess at an access that earlier ones have proved.
// That covers most accesses to a stack frame or a struct.
func (b *block) dropImplied(open memory.Open) {
	var known [thumb.NoReg]reach
	b.steps = slices.DeleteFunc(b.steps, func(s step) bool {
		if s.executes() {
			for written := uint16(s.in.Written); written != 0; written &= written - 1 {
				known[bits.TrailingZeros16(written)] = reach{}
			}
		}
		window, misalign := shared.SplitAccessOutcome(s.Want)
		if s.Kind != shared.ProbeAccess || s.ProbesDevice() || s.Base == thumb.NoReg || s.Index != thumb.NoReg || misalign != 0 {
			return false
		}
		r, first, last := &known[s.Base], int32(s.Arg), int32(s.Arg)+int32(s.LastByte)
		if r.window != window {
			*r = reach{window, first, last, first, s.AlignMask}
			return false
		}
		store := s.Flags&shared.FlagStore != 0
		implied := r.first <= first && last <= r.last && s.AlignMask <= r.alignMask && uint8(first-r.aligned)&s.AlignMask == 0
		r.first, r.last = min(r.first, first), max(r.last, last)
		if s.AlignMask > r.alignMask {
			r.aligned, r.alignMask = first, s.AlignMask
		}
		return implied && open.Has(window, store)
	})
}
