package graph

import (
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/timing"
)

func geometries(f timing.Flash) [2]timing.Cache {
	return [...]timing.Cache{shared.CodeCache: f.Instructions, shared.DataCache: f.Data}
}

// EmptyCaches drops every line from the flash caches.
func (g *Graph) EmptyCaches() {
	for id, geometry := range geometries(g.mode.Model.Flash) {
		g.mem.Caches.Empty(shared.CacheID(id), int(geometry.Sets), int(geometry.Ways))
	}
}

// A lookup is one line of one cache.
type lookup struct {
	cache shared.CacheID
	line  uint32
}

// lookUp evaluates a line probe, and brings the line in if it is absent.
func (g *Graph) lookUp(probe *shared.Node, in *Instr, f *Facts) bool {
	if g.Frozen {
		return true
	}
	line := probe.Arg
	if probe.Kind == shared.ProbeDataLine {
		line = (f.Addr - in.Access.Offset + probe.Arg) >> probe.LastByte % shared.MaxLines
	}
	hit := g.mem.Caches.Use(probe.Cache(), line)
	if g.record != nil {
		g.record.lookups = append(g.record.lookups, lookup{probe.Cache(), line})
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
func (g *Graph) repeat(lookups []lookup) bool {
	caches := &g.mem.Caches
	for _, l := range lookups {
		if !caches.Has(l.cache, l.line) {
			return false
		}
	}
	for _, l := range lookups {
		caches.Use(l.cache, l.line)
	}
	return true
}
