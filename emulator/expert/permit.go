package expert

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// MaxPermits is the most structs in a [Grant].
const MaxPermits = shared.MaxPermits

// A Grant lets the core go past a break of [BreakBehind] several times, although its gate is armed. It is
// for a hook that has worked out in advance what it would do, and knows that the firmware does the same.
// The break must have no late function, and its own function must begin with [UsePermit].
type Grant struct {
	// PC and SP are what the registers must hold at each pass.
	PC, SP uint32

	// Structs holds an address in RAM for each pass, in order. The pass is allowed
	// only if the words at Offsets from that address are still as they are now.
	Structs []uint32
	Offsets [shared.PermitWords]uint32

	// OneMore allows a last pass after those, whatever memory holds.
	OneMore bool
}

// Permits are the passes that a [Grant] allows. They can be issued any number of times.
type Permits struct{ permits shared.Permits }

// Prepare makes the permits those of a grant, for memory as it is now.
func (p *Permits) Prepare(m *emulator.Machine, g *Grant) {
	mem, all := internals(m).Memory(), &p.permits
	all.PC, all.SP, all.Offsets, all.Left = g.PC, g.SP, g.Offsets, 0
	add := func(place uint32) {
		all.List[all.Left] = all.For(mem.Guest, place)
		all.Left++
	}
	if g.OneMore {
		add(0) // the start of flash, which seldom changes. If it does, the break's function is simply called.
	}
	for _, addr := range slices.Backward(g.Structs) {
		w := mem.Find(addr)
		add(w.Offset + addr - w.Base)
	}
}

// Len returns the number of permits.
func (p *Permits) Len() int { return int(p.permits.Left) }

// Issue replaces the machine's permits with these.
func (p *Permits) Issue(m *emulator.Machine) {
	to, from := &internals(m).State().Permits, &p.permits
	to.PC, to.SP, to.Offsets, to.Left = from.PC, from.SP, from.Offsets, from.Left
	copy(to.List[:], from.List[:from.Left])
}

// UsePermit uses the next permit if it is good, as translated code does, and reports whether it was.
func UsePermit(m *emulator.Machine) bool {
	mem := internals(m).Memory()
	p := &mem.Permits
	if p.Left == 0 || p.PC != mem.R[cpu.PC] || p.SP != mem.R[cpu.SP] {
		return false
	}
	if next := p.List[p.Left-1]; next != p.For(mem.Guest, next.Place) {
		return false
	}
	p.Left--
	return true
}

// PermitsLeft returns how many permits have not been used.
func PermitsLeft(m *emulator.Machine) int { return int(internals(m).State().Permits.Left) }

// RevokePermits takes back those that have not been used.
func RevokePermits(m *emulator.Machine) { internals(m).State().Permits.Left = 0 }
