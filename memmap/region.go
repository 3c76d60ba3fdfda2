// Package memmap describes an address space: the regions of a chip's memory
// and where things lie in them. It knows nothing of the core that runs there.
package memmap

import "slices"

// A Kind says what a region is made of.
type Kind uint8

// The kinds of memory.
const (
	RAM   Kind = iota // the core reads and writes it
	Flash             // the core only reads it
)

// A Region is one contiguous memory.
type Region struct {
	Name string
	Kind Kind
	Base uint64
	Size uint64

	// MirrorOffset is not 0 in a second view of another region, whose address is
	// Base less this. The difference may wrap round.
	MirrorOffset uint64
}

// End returns the first address after the region.
func (r Region) End() uint64 { return r.Base + r.Size }

// Contains reports whether addr lies in the region.
func (r Region) Contains(addr uint64) bool { return addr-r.Base < r.Size }

// extent returns the memory that holds addr, joined with those that adjoin it.
// A mirror is no further memory, and is joined with nothing.
func extent(chip []Region, addr uint64) (Region, bool) {
	i := slices.IndexFunc(chip, func(r Region) bool { return r.Contains(addr) })
	if i < 0 {
		return Region{}, false
	}
	joined := chip[i]
	for range chip {
		for _, r := range chip {
			adjoins := r.Base == joined.End() || r.End() == joined.Base
			if adjoins && r.Kind == joined.Kind && r.MirrorOffset == 0 && joined.MirrorOffset == 0 {
				joined.Base, joined.Size = min(joined.Base, r.Base), joined.Size+r.Size
			}
		}
	}
	return joined, true
}

// original returns addr as the region that is mirrored there has it.
func original(chip []Region, addr uint64) uint64 {
	memory, _ := extent(chip, addr)
	return addr - memory.MirrorOffset
}
