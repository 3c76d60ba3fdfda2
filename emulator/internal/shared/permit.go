package shared

import "encoding/binary"

// Sizes of [Permits].
const (
	MaxPermits  = 32
	PermitWords = 4
)

// Permits let the core go past a gated break a number of times while its gate is armed. Each is good
// for one pass, if the core is at PC with the stack pointer at SP, and some words of memory are unchanged.
type Permits struct {
	PC, SP uint32

	// Left counts the permits that have not been used. The next is List[Left-1].
	Left uint32

	Offsets [PermitWords]uint32
	List    [MaxPermits + 1]Permit
}

// A Permit holds the words that must lie at [Permits.Offsets] from a place in the guest's memory.
type Permit struct {
	Place uint32 // an index of Arena.Guest
	Words [PermitWords]uint32
}

// For returns a permit for the words that are now at a place in the guest's memory.
func (p *Permits) For(guest []byte, place uint32) Permit {
	permit := Permit{Place: place}
	for i, offset := range p.Offsets {
		permit.Words[i] = binary.LittleEndian.Uint32(guest[place+offset:])
	}
	return permit
}
