package graph

import (
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// A cache is the part of a flash cache that only a miss needs: which lines
// each set holds. The engines see a hit in shared.State.Lines.
type cache struct {
	timing.Cache
	lines []uint32 // Ways for each set; empty where there is no line yet
}

// The two caches.
const (
	instructionCache = iota
	dataCache
)

// empty marks a way that holds no line.
const empty = ^uint32(0)

func (g *Graph) configureCaches(flash timing.Flash) {
	for i, geometry := range [...]timing.Cache{instructionCache: flash.Instructions, dataCache: flash.Data} {
		if geometry != g.caches[i].Cache || flash.LineBytes != g.mode.Model.Flash.LineBytes {
			g.emptyCache(&g.caches[i])
			g.caches[i] = cache{Cache: geometry, lines: make([]uint32, int(geometry.Sets)*int(geometry.Ways))}
			for way := range g.caches[i].lines {
				g.caches[i].lines[way] = empty
			}
		}
	}
}

// EmptyCaches drops every line from the flash caches.
func (g *Graph) EmptyCaches() {
	for i := range g.caches {
		g.emptyCache(&g.caches[i])
	}
}

func (g *Graph) emptyCache(c *cache) {
	for way, line := range c.lines {
		if line != empty {
			g.mem.Lines[line], c.lines[way] = 0, empty
		}
	}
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
	used := &g.mem.Lines
	hit := used[line] != 0
	if !hit {
		g.caches[line/shared.MaxLines].admit(line, used)
	}
	g.mem.CacheClock++
	used[line] = g.mem.CacheClock
	return hit
}

// admit gives a line the empty or least recently used way of its set.
func (c *cache) admit(line uint32, used *[2 * shared.MaxLines]uint64) {
	set := c.lines[line%uint32(c.Sets)*uint32(c.Ways):][:c.Ways]
	victim, oldest := 0, ^uint64(0)
	for way, resident := range set {
		if resident == empty {
			set[way] = line
			return
		}
		if used[resident] < oldest {
			victim, oldest = way, used[resident]
		}
	}
	used[set[victim]], set[victim] = 0, line
}
