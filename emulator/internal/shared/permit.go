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

// Record makes the permit one for the words that are now at a place.
func (p *Permit) Record(a *Arena, place uint32) {
	p.Place = place
	for i := range p.Words {
		p.Words[i] = binary.LittleEndian.Uint32(a.Guest[place+a.Permits.Offsets[i]:])
	}
}
