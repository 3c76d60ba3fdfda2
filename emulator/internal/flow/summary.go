package flow

import "iter"

// A Summary is the effect of a run, bound to the machine that made it.
type Summary struct {
	// Repeats says that the run leaves all that steers it as it found it.
	Repeats bool

	pins  []term // at must equal the sum
	moves []term // at becomes the sum
	zero  uint32
}

// A term relates the masked bits of a register or word to *base + offset.
type term struct {
	at, base     *uint32
	offset, mask uint32
}

func (t *tracer) summary() *Summary {
	s := &Summary{Repeats: true}
	relative := func(at, base *uint32, value, mask uint32) term {
		if base == nil {
			base = &s.zero
		}
		return term{at, base, value - *base, mask}
	}
	for _, at := range t.pins {
		var base *uint32
		if t.pinned[at] == wholeWord {
			base = t.param(*at)
		}
		s.pins = append(s.pins, relative(at, base, *at, t.pinned[at]))
		if c := t.written[at]; c != nil && ((c.after^*at)&t.pinned[at] != 0 || c.source != nil && t.pinned[c.source] == 0) {
			s.Repeats = false
		}
	}
	var saves, moves []term
	for _, c := range t.cells {
		base := c.source
		switch {
		case c.varies:
			// If it moves with no parameter, it is a scrap of a comparison: the
			// same on this path, or never read again.
			base = t.param(c.after)
		case base == c.at && c.after == *base:
			continue
		case t.pinned[base] == wholeWord:
			base = t.param(*base)
		case t.written[base] != nil:
			saved := new(*base)
			saves = append(saves, term{saved, base, 0, wholeWord})
			base = saved
		}
		moves = append(moves, relative(c.at, base, c.after, c.mask))
	}
	s.moves = append(saves, moves...) //nolint:gocritic // Sources are saved before any is overwritten.
	return s
}

// Pinned yields the registers and words that steer the run.
func (s *Summary) Pinned() iter.Seq[*uint32] {
	return func(yield func(*uint32) bool) {
		for _, p := range s.pins {
			if !yield(p.at) {
				return
			}
		}
	}
}

// Applies reports whether the run would go the same way now.
func (s *Summary) Applies() bool {
	for i := range s.pins {
		if p := &s.pins[i]; (*p.at^(*p.base+p.offset))&p.mask != 0 {
			return false
		}
	}
	return true
}

// Apply changes the registers and the stack as the run would.
func (s *Summary) Apply() {
	for i := range s.moves {
		m := &s.moves[i]
		*m.at = *m.at&^m.mask | (*m.base+m.offset)&m.mask
	}
}
