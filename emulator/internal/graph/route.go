package graph

import (
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A Step is one executed instruction, with all that its cost depends on.
type Step struct {
	Addr  uint32
	IT    thumb.ITState
	Facts Facts
}

// A Route is a sequence of steps that can be costed again without being executed.
type Route struct {
	Steps []Step

	// tolls remembers the costs that depended on the pipeline state alone.
	tolls      []toll
	generation uint32
}

type toll struct {
	from, to uint32 // contexts
	cycles   uint64
	segment  uint32
}

// Cost returns the cycles that a route takes from a context, and the context
// after it. It uses the flash caches as the instructions would, and adds to the trail.
func (g *Graph) Cost(r *Route, context uint32) (cycles uint64, after uint32) {
	if r.generation != g.generation {
		r.tolls, r.generation = r.tolls[:0], g.generation
	}
	for _, t := range r.tolls {
		if t.from == context {
			if g.mem.Following {
				g.Tread(t.segment)
			}
			return t.cycles, t.to
		}
	}
	after, cached := context, false
	var leaves []*Leaf
	for i := range r.Steps {
		if g.Full() {
			g.Flush()
		}
		step := &r.Steps[i]
		head := g.Head(shared.Position{Addr: step.Addr, Context: after | uint32(step.IT)})
		g.Instr(head)
		leaf := g.Leaf(g.Resolve(head, &step.Facts))
		cycles, after, cached = cycles+uint64(leaf.Cost.Cycles), leaf.Next.Context&^0xFF, cached || leaf.Cached
		if g.mem.Following {
			leaves = append(leaves, leaf)
		}
	}
	var segment uint32
	if g.mem.Following {
		segment = g.Segment(leaves...)
		g.Tread(segment)
	}
	if !cached {
		r.tolls = append(r.tolls, toll{context, after, cycles, segment})
	}
	return cycles, after
}
