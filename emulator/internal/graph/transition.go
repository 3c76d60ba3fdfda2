package graph

import (
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// A transition is the memoised cost of a part of exception handling.
type transition struct {
	kind           timing.Transition
	stack, vectors shared.WindowID

	cost  timing.Cost
	after uint32
}

// Transition returns the cost of a transition from a context, and the context
// after it, given where the stack and the vector table lie.
func (g *Graph) Transition(context uint32, kind timing.Transition, sp, vtor uint32) (cost *timing.Cost, after uint32) {
	for int(context>>8) >= len(g.transitions) {
		g.transitions = append(g.transitions, nil)
	}
	known, stack, vectors := &g.transitions[context>>8], g.locate(sp), g.locate(vtor)
	for i := range *known {
		if t := &(*known)[i]; t.kind == kind && t.stack == stack && t.vectors == vectors {
			return &t.cost, t.after
		}
	}
	fresh, state := g.mode.Model.Exception(g.state(context), kind, g.port(stack), g.port(vectors))
	*known = append(*known, transition{kind, stack, vectors, fresh, g.Context(state)})
	return g.Transition(context, kind, sp, vtor)
}
