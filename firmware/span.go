package firmware

import (
	"cmp"
	"slices"
	"sort"
)

// A span gives a value to the addresses in [low, high).
type span[T any] struct {
	low, high uint64
	value     T
}

func sortSpans[T any](spans []span[T]) []span[T] {
	slices.SortStableFunc(spans, func(a, b span[T]) int { return cmp.Compare(a.low, b.low) })
	return spans
}

// spanAt searches sorted spans.
func spanAt[T any](spans []span[T], addr uint64) (span[T], bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].low > addr }) - 1
	if i < 0 || addr >= spans[i].high {
		return span[T]{}, false
	}
	return spans[i], true
}

// linked reports whether debug information that starts at addr describes code
// in the file. Linkers keep the DWARF of functions that they discard and move
// it to address 0, where it would cover the start of a microcontroller's flash.
func (img *Image) linked(addr uint64) bool {
	if addr != 0 {
		return img.SectionAt(addr) != nil
	}
	s, ok := img.SymbolAt(0)
	return ok && s.Kind == Function
}
