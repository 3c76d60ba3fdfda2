package graph

import (
	"cmp"
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// CacheBudget is the most cycles that may pass between calls of
// [Graph.TidyCaches], while [Graph.HasCacheLog]. No cycle makes two lookups in a cache.
const CacheBudget = shared.LogSize / 4

// residents is what a cache of one set held when it was last tidied.
type residents struct {
	lines []uint32
	floor uint64 // any miss since has moved it
}

func geometries(f timing.Flash) [2]timing.Cache { return [...]timing.Cache{f.Instructions, f.Data} }

// EmptyCaches drops every line from the flash caches.
func (g *Graph) EmptyCaches() {
	for i, geometry := range geometries(g.mode.Model.Flash) {
		c, r := &g.mem.Caches[i], &g.residents[i]
		r.lines = r.lines[:0]
		if geometry.Ways == 0 {
			continue
		}
		c.Clock, c.SetMask = c.Clock+2, uint32(geometry.Sets-1)
		for set := range geometry.Sets {
			c.Floor[set], c.Last[set] = c.Clock-1, c.Clock-1
		}
		if geometry.Sets == 1 {
			for way := range uint32(geometry.Ways) {
				r.lines = append(r.lines, shared.MaxLines+way)
			}
			r.refill(c)
		}
	}
}

func (r *residents) refill(c *shared.Cache) {
	c.Floor[0], r.floor = c.Clock, c.Clock
	for _, line := range r.lines {
		c.Touch(line)
	}
}

// HasCacheLog reports whether a cache has a log, which fills up.
func (g *Graph) HasCacheLog() bool { return len(g.residents[0].lines)+len(g.residents[1].lines) != 0 }

// TidyCaches makes room in the logs, by using each line again in its order.
func (g *Graph) TidyCaches() {
	for i := range g.residents {
		c, r := &g.mem.Caches[i], &g.residents[i]
		if len(r.lines) == 0 || c.Clock-c.Floor[0] < shared.LogSize/2 {
			continue
		}
		if c.Floor[0] == r.floor {
			slices.SortFunc(r.lines, func(a, b uint32) int { return cmp.Compare(c.Used[a], c.Used[b]) })
		} else {
			for way := range r.lines {
				r.lines[way] = c.Evict()
			}
		}
		r.refill(c)
	}
}

// A lookup is one line of one cache.
type lookup struct {
	cache *shared.Cache
	line  uint32
}

// lookUp evaluates a line probe, and brings the line in if it is absent.
func (g *Graph) lookUp(probe *shared.Node, in *Instr, f *Facts) bool {
	if g.Frozen {
		return true
	}
	c, line := &g.mem.Caches[probe.Cache()], probe.Arg
	if probe.Kind == shared.ProbeDataLine {
		line = (f.Addr - in.Access.Offset + probe.Arg) >> probe.LastByte % shared.MaxLines
	}
	hit := c.Has(line)
	if !hit && c.SetMask == 0 {
		c.Evict()
	}
	c.Touch(line)
	if g.record != nil {
		g.record.lookups = append(g.record.lookups, lookup{c, line})
		g.record.missed = g.record.missed || !hit
	}
	return hit
}

// A record holds the lookups that were made while it was kept.
type record struct {
	lookups []lookup
	missed  bool
}

// repeat makes some lookups again, if they would all hit.
func repeat(lookups []lookup) bool {
	for _, l := range lookups {
		if !l.cache.Has(l.line) {
			return false
		}
	}
	for _, l := range lookups {
		l.cache.Touch(l.line)
	}
	return true
}
