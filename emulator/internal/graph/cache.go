package graph

import (
	"cmp"
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// A Cache is a flash cache, and the slots of [shared.Caches] that it has.
type Cache struct {
	timing.Cache
	First uint8 // the slot of way 0 of set 0
}

// MaxCacheLines is the most lines that the caches can have between them.
const MaxCacheLines = shared.Slots - 1

// CacheOf returns the cache that a line probe looks in.
func (g *Graph) CacheOf(kind shared.Kind) Cache {
	flash := &g.mode.Model.Flash
	if kind == shared.ProbeLine {
		return Cache{flash.Instructions, 1}
	}
	return Cache{flash.Data, uint8(flash.Instructions.Sets*flash.Instructions.Ways + 1)}
}

// EmptyCaches drops every line from the flash caches.
func (g *Graph) EmptyCaches() {
	c := &g.mem.Caches
	for slot, line := range c.Lines {
		c.Slots[line], c.Lines[slot], c.Used[slot] = 0, shared.NoLine, uint32(slot)
	}
}

// RewindCaches must be called at least once in every 2²¹ lookups. It keeps the
// clock of the caches from wrapping, and their order of use as it is.
func (g *Graph) RewindCaches() {
	if g.mem.Caches.Clock >= 1<<31 {
		g.rewindCaches()
	}
}

func (g *Graph) rewindCaches() {
	c := &g.mem.Caches
	order := c.Used
	slices.SortFunc(order[:], cmp.Compare)
	c.Clock = 0
	for _, used := range order {
		g.touch(uint8(used))
	}
}

func (g *Graph) touch(slot uint8) {
	c := &g.mem.Caches
	c.Clock += shared.Slots
	c.Used[slot] = c.Clock | uint32(slot)
}

// lookUp evaluates a line probe, and brings the line in if it is absent.
func (g *Graph) lookUp(probe *shared.Node, in *Instr, f *Facts) bool {
	if g.Frozen {
		return true
	}
	line := probe.Arg
	if probe.Kind == shared.ProbeDataLine {
		line = shared.MaxLines + (f.Addr-in.Access.Offset+probe.Arg)>>probe.LastByte%shared.MaxLines
	}
	c := &g.mem.Caches
	slot := c.Slots[line]
	hit := slot != 0
	if !hit {
		cache := g.CacheOf(probe.Kind)
		slot = uint8(slices.Min(c.Used[uint32(cache.First)+line%uint32(cache.Sets)*uint32(cache.Ways):][:cache.Ways]))
		c.Slots[c.Lines[slot]] = 0
		c.Slots[line], c.Lines[slot] = slot, line
	}
	if g.touch(slot); g.lookups != nil {
		g.lookups.lines, g.lookups.missed = append(g.lookups.lines, line), g.lookups.missed || !hit
	}
	return hit
}

// lookups is a record of the lines that were looked up.
type lookups struct {
	lines  []uint32
	missed bool
}

// touchAll uses some lines in turn, if they are all in their caches.
func (g *Graph) touchAll(lines []uint32) bool {
	slots := &g.mem.Caches.Slots
	for _, line := range lines {
		if slots[line] == 0 {
			return false
		}
	}
	for _, line := range lines {
		g.touch(slots[line])
	}
	return true
}
