package graph

import (
	"math/bits"

	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// A builder adds one path to a tree. It runs the timing model, and is the
// timing.Caches that the model asks, so that each question becomes a probe.
type builder struct {
	g     *Graph
	in    *Instr
	facts Facts
	path  []shared.Node
	model timing.Facts

	// known holds the outcomes of the lookups that Resolve made before it found
	// the path to be new. They must not be made twice.
	known  []uint8
	hits   [64]uint8 // room for them
	begun  int       // how many of hits Resume has filled in
	cached bool
}

func (b *builder) grow(head shared.NodeID, f *Facts, known []uint8) shared.NodeID {
	g := b.g
	in, pos := g.Instr(head), g.mem.Nodes[head].Position
	b.in = in
	b.facts = *f
	b.known = known
	b.cached = false
	b.path = b.path[:0]
	b.model = timing.Facts{Code: g.port(in.Window), Passed: f.Passed, Quotient: f.Quotient, Caches: b}
	b.guardAndProbe()
	cost, state := g.mode.Model.Step(g.state(pos.Context), &in.Inst, &b.model)
	if !in.Branch || !f.Passed {
		if next := g.instrAt(in.following()); next != nil {
			state = state.Before(&next.Inst)
		}
	}

	leaf := g.leaves.add()
	*leaf = Leaf{Instr: in, Facts: *f, Cost: cost, Cached: b.cached}
	leaf.Facts.Addr = 0
	leaf.Next = shared.Position{Addr: in.Addr + uint32(in.Size), Context: g.Context(state) | uint32(in.nextIT())}
	retire := shared.Node{Position: pos, Kind: shared.Retire, Arg: cost.Cycles}
	retire.Flags = flagIf(in.tellsByPC() || in.IT.Active() && !f.Passed, shared.FlagLate) | flagIf(!f.Passed, shared.FlagSkipped)
	switch {
	case !f.Passed:
		retire.Next = g.head(leaf.Next)
	case in.Direct():
		leaf.Next.Addr = in.Imm
		retire.Next = g.head(leaf.Next)
	case in.Branch:
		retire.Next = g.dispatch(leaf.Next.Context, in.Op == thumb.BX || in.Access.Size == 4)
	case in.mayLowerSP():
		retire.Next = g.guardStack(in, leaf.Next)
	default:
		retire.Next = g.head(leaf.Next)
	}
	id, parent := g.insert(head, b.path)
	retire.Heat = g.mem.Nodes[id].Heat
	g.mem.Nodes[id] = retire
	*g.note(id) = note{instr: in, head: head, parent: parent, leaf: leaf}
	if g.Counting() {
		g.prepareCount(id, leaf)
	}
	return id
}

// guardStack returns the guard that follows an instruction which may lower the SP.
func (g *Graph) guardStack(in *Instr, next shared.Position) shared.NodeID {
	assigns, pushed := !in.Reads().Has(thumb.SP) || in.Rt == thumb.SP, in.pushes()
	flags := flagIf(assigns, shared.FlagAssigned) | flagIf(assigns || g.mode.CheckPushes && pushed != 0, shared.FlagCeiling)
	return g.add(shared.Node{Position: next, Kind: shared.GuardStack, Flags: flags, Arg: pushed, Next: g.head(next)})
}

// guardAndProbe starts the path with all that can hand the instruction back.
// None of it has an effect, unlike the cache lookups that follow.
func (b *builder) guardAndProbe() {
	in, f := b.in, &b.facts
	if a := in.Attention; a != nil {
		b.path = append(b.path, shared.Node{Kind: shared.GuardAttention, Flags: flagIf(a.Gates != 0 || a.DeferredStores != nil, shared.FlagGated)})
	}
	b.addIf(b.g.mode.CheckFetch, shared.Node{Kind: shared.GuardFetch, LastByte: in.Size - 1})
	if in.Cond != thumb.AL {
		b.path = append(b.path, shared.Node{
			Kind: shared.ProbeFlags, Arg: truthTable(in.Cond), Want: outcomeOf(f.Passed), Flags: flagIf(in.tellsByPC(), shared.FlagLate),
		})
	}
	b.addIf(in.testsZero(), shared.Node{
		Kind: shared.ProbeZero, Base: in.Rn, Index: thumb.NoReg, Want: outcomeOf(f.Passed == (in.Op == thumb.CBZ)),
	})
	if !f.Passed {
		return
	}
	b.addIf(in.Manual, shared.Node{Kind: shared.GuardManual})
	b.addIf(in.FP(), shared.Node{Kind: shared.GuardFP})
	b.addIf(in.Divides(), shared.Node{
		Kind: shared.ProbeDivide, Base: in.Rn, Index: in.Rm, Want: f.Quotient, Flags: flagIf(in.Op == thumb.SDIV, shared.FlagSigned),
	})
	if a := &in.Access; a.Count != 0 {
		b.path = append(b.path, shared.Node{
			Kind: shared.ProbeAccess, Want: f.Access, Base: in.Rn, Index: in.Rm, Shift: in.Amount, Arg: a.Offset,
			AlignMask: a.Size - 1, LastByte: a.Count*a.Size - 1,
			Flags: flagIf(a.Store, shared.FlagStore) | flagIf(b.g.MustAlign(in), shared.FlagAligned),
		})
		window, misalign := shared.SplitAccessOutcome(f.Access)
		b.model.Data, b.model.Misalign = b.g.port(window), misalign
	}
}

func (b *builder) addIf(needed bool, n shared.Node) {
	if needed {
		b.path = append(b.path, n)
	}
}

// Instruction implements timing.Caches.
func (b *builder) Instruction(addr uint32) bool {
	w := b.g.mem.Window(b.in.Window)
	return b.lookUp(shared.Node{Kind: shared.ProbeLine, Arg: (w.Offset + addr - w.Base) >> b.lineShift() % shared.MaxLines})
}

// Data implements timing.Caches.
func (b *builder) Data(offset uint8) bool {
	window, _ := shared.SplitAccessOutcome(b.facts.Access)
	in, w := b.in, b.g.mem.Window(window)
	return b.lookUp(shared.Node{
		Kind: shared.ProbeDataLine, Base: in.Rn, Index: in.Rm, Shift: in.Amount, LastByte: b.lineShift(),
		Arg: in.Access.Offset + uint32(offset) + w.Offset - w.Base,
	})
}

func (b *builder) lineShift() uint8 {
	return uint8(bits.TrailingZeros8(b.g.mode.Model.Flash.LineBytes))
}

func (b *builder) lookUp(probe shared.Node) bool {
	if len(b.known) > 0 {
		probe.Want, b.known = b.known[0], b.known[1:]
	} else {
		probe.Want = outcomeOf(b.g.lookUp(&probe, b.in, &b.facts))
	}
	b.path, b.cached = append(b.path, probe), true
	return probe.Want != 0
}

// insert follows a path from a head, adds the nodes that are missing, and
// returns the empty node at its end with the one before that.
func (g *Graph) insert(head shared.NodeID, path []shared.Node) (id, parent shared.NodeID) {
	nodes, id := g.mem.Nodes, head
	empty := shared.Node{Position: nodes[head].Position}
	for _, step := range path {
		for nodes[id].Kind != shared.Unknown && nodes[id].Want != step.Want {
			if nodes[id].Alt == 0 {
				nodes[id].Alt = g.add(empty)
			}
			id = nodes[id].Alt
		}
		if nodes[id].Kind == shared.Unknown {
			step.Position = empty.Position
			step.Heat = nodes[id].Heat
			step.Next = g.add(empty)
			nodes[id] = step
			*g.note(id) = note{instr: g.note(head).instr, head: head, parent: parent}
		}
		id, parent = nodes[id].Next, id
	}
	return id, parent
}

func (g *Graph) dispatch(context uint32, mayReturn bool) shared.NodeID {
	n := shared.Node{Position: shared.Position{Context: context}, Kind: shared.Dispatch, Flags: flagIf(mayReturn, shared.FlagMayReturn)}
	id, ok := g.dispatches[n]
	if !ok {
		id = g.add(n)
		g.dispatches[n] = id
	}
	return id
}

// truthTable returns whether a condition holds for each value of NZCV.
func truthTable(c thumb.Cond) (table uint32) {
	for nzcv := range uint32(16) {
		table |= uint32(outcomeOf(c.Holds(nzcv<<28))) << nzcv
	}
	return table
}

func flagIf(set bool, flag shared.Flags) shared.Flags {
	if set {
		return flag
	}
	return 0
}
