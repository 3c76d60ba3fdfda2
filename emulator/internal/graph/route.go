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

	// tolls remembers the costs of the times that nothing missed a flash cache.
	tolls      []toll
	generation uint32
}

type toll struct {
	from, to uint32 // contexts
	cycles   uint64
	segment  uint32
	lookups  []lookup
}

// Cost returns the cycles that a route takes from a context, and the context
// after it. It uses the flash caches as the instructions would, and adds to the trail.
func (g *Graph) Cost(r *Route, context uint32) (cycles uint64, after uint32) {
	if r.generation != g.generation {
		r.tolls, r.generation = r.tolls[:0], g.generation
	}
	var t *toll
	for i := range r.tolls {
		if known := &r.tolls[i]; known.from == context && g.repeat(known.lookups) {
			t = known
			break
		}
	}
	if t == nil {
		t = g.travel(r, context)
	}
	if g.mem.Following {
		g.Tread(t.segment)
	}
	return t.cycles, t.to
}

func (g *Graph) travel(r *Route, context uint32) *toll {
	t := &toll{from: context, to: context}
	var leaves []*Leaf
	g.record = &record{}
	for i := range r.Steps {
		if g.Full() {
			g.Flush()
		}
		step := &r.Steps[i]
		head := g.Head(shared.Position{Addr: step.Addr, Context: t.to | uint32(step.IT)})
		g.Instr(head)
		leaf := g.Leaf(g.Resolve(head, &step.Facts))
		t.cycles, t.to = t.cycles+uint64(leaf.Cost.Cycles), leaf.Next.Pipeline()
		if g.mem.Following {
			leaves = append(leaves, leaf)
		}
	}
	if g.mem.Following {
		t.segment = g.Segment(leaves...)
	}
	t.lookups = g.record.lookups
	if !g.record.missed && !g.Frozen {
		r.tolls = append(r.tolls, *t)
	}
	g.record = nil
	return t
}
