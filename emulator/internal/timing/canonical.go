package timing

import "github.com/embsim/embsim/emulator/internal/thumb"

// Before returns the state without the hazards that the next instruction cannot
// meet. It changes no cost, but paths that differ only in those become one.
func (s State) Before(next *thumb.Inst) State {
	if next.Op == thumb.IT { // if it folds, the hazards are the next one's to meet
		return s
	}
	var address thumb.RegSet
	if next.Access.Count != 0 {
		address = next.Rn.Set() | next.Rm.Set()
	}
	h := &s.execute.hazards
	h.base &= address
	h.forwarded &= address
	h.computed &= address
	h.setsFlags = h.setsFlags && h.base|h.forwarded|h.computed != 0
	h.slowFlags = h.slowFlags && next.Op == thumb.B
	s.freshLR = s.freshLR && next.Rm == thumb.LR
	return s
}
