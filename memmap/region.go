// Package memmap describes an address space: the regions of a chip's memory
// and where things lie in them. It knows nothing of the core that runs there.
package memmap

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
}

// End returns the first address after the region.
func (r Region) End() uint64 { return r.Base + r.Size }

// Contains reports whether addr lies in the region.
func (r Region) Contains(addr uint64) bool { return addr-r.Base < r.Size }
