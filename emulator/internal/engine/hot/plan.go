package hot

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// Bounds on a block, and on the blocks that are translated together.
const (
	maxBlockInstructions = 64
	shortBlock           = 24 // instructions
	maxBlockCycles       = 200
	maxStepCycles        = 48 // so that a block's price fits in 31 bits
	maxBatchBlocks       = 128
	maxBatchExits        = maxBatchBlocks * maxBlockInstructions * 16
)

// linesPerBlock makes the blocks after cache misses end at the same lines, so that
// they share what follows.
const linesPerBlock = 4

// A block is a path through the timing graph. It may start in the middle of one
// instruction's tree, and ends where the program really has a choice: at a
// condition that has gone both ways, or at an indirect branch. Every other probe becomes a guess.
type block struct {
	key
	steps []step

	// last is the node after the steps. A ProbeFlags or ProbeZero forks, a
	// Dispatch branches, and any other is jumped to.
	last shared.NodeID

	// settled holds those of flagsIn that the block must store at its start.
	settled ir.Flags

	// flagsOut holds the flags that the block leaves pending at its end: they are not
	// stored, and the next block works them out again if it needs them.
	flagsOut replay

	needs []need // scratch space

	cycles, instructions uint32
	leaves               bool // its last step always leaves translated code
	missing              bool // its last lookup of code missed
}

// A step is a guard, a guess, or the Retire node that executes an instruction.
type step struct {
	*shared.Node
	id   shared.NodeID
	in   *graph.Instr
	leaf *graph.Leaf // of a Retire

	// cycles is what a Retire takes from the budget.
	cycles uint32

	// predicated marks a conditional instruction that is translated without a
	// branch. It and the steps after it have ifSkipped set, until the pipeline is in
	// the same state whether the condition passed or failed.
	predicated bool
	ifSkipped  skippedStep

	// guessed marks a condition that has only ever gone one way, so that the block goes on past it.
	guessed bool

	// comparison, if there is one, can be made again to test the step's condition.
	comparison replay

	// proved marks a guess at an access that an earlier one has checked. That one has a reach.
	proved bool
	reach  reach

	// byQuotient holds the cycles of a division for each outcome of its probe,
	// in quotientBits each, or 0 for an outcome that must be handed back.
	byQuotient uint64

	// store holds the flags that the instruction must write to memory. Those
	// that only an exit needs are left to that exit's replays.
	store   ir.Flags
	replays []replay

	// keeps holds the sources of replays that the instruction is about to overwrite.
	keeps []replay
}

func forks(n *shared.Node) bool { return n.Kind == shared.ProbeFlags || n.Kind == shared.ProbeZero }

// translatable reports whether a block from a node would get anywhere.
func (t *Translator) translatable(id shared.NodeID) bool {
	for id = t.guess(id); id != 0; id = t.guess(t.s.Nodes[id].Next) {
		if n := &t.s.Nodes[id]; n.Kind == shared.Retire || n.Kind == shared.GuardStack || forks(n) {
			return true
		}
	}
	return false
}

// hasUngatedHook reports whether a hook must always be called before the instruction of
// a head. Its block does nothing but hand back. It is translated all the same, because
// an indirect branch to it is quicker than one that misses in the table of targets.
func (t *Translator) hasUngatedHook(head shared.NodeID) bool {
	n := &t.s.Nodes[head]
	return n.Kind == shared.GuardAttention && n.Flags&shared.FlagGated == 0
}

// guess returns the first of a node and its alternatives that translated code
// can pass, or 0.
func (t *Translator) guess(id shared.NodeID) shared.NodeID {
	for id != 0 && !t.passable(id) {
		id = t.s.Nodes[id].Alt
	}
	return id
}

// likeliest is like guess, but it expects a cache lookup to hit, whichever outcome was
// seen first. After a miss of code it expects another, since those come in runs.
func (t *Translator) likeliest(id shared.NodeID, missing bool) shared.NodeID {
	if n := &t.s.Nodes[id]; n.LooksUpLine() && (n.Want == 0) != (missing && n.Kind == shared.ProbeLine) && n.Alt != 0 {
		return n.Alt
	}
	return t.guess(id)
}

// otherGuess returns where to go on when a probe finds another outcome, or 0.
func (t *Translator) otherGuess(probe shared.NodeID) shared.NodeID {
	n := &t.s.Nodes[probe]
	if forks(n) && n.Alt != 0 {
		return t.s.Nodes[n.Alt].Next
	}
	if first := t.graph.FirstGuess(probe); n.LooksUpLine() && first != probe {
		return first
	}
	return t.guess(n.Alt)
}

func (t *Translator) passable(id shared.NodeID) bool {
	switch n := &t.s.Nodes[id]; n.Kind {
	case shared.Unknown, shared.Dispatch:
		return false
	case shared.GuardAttention:
		return !t.hasUngatedHook(id)
	case shared.Retire:
		leaf := t.graph.Leaf(id)
		return n.Arg <= maxStepCycles && (!leaf.Facts.Passed || lowers(leaf.Instr))
	case shared.ProbeAccess:
		window, misalign := shared.SplitAccessOutcome(n.Want)
		if n.ProbesDevice() {
			return misalign == 0 && t.graph.InstrOf(id).OneRegister
		}
		return (misalign == 0 || n.Flags&shared.FlagAligned == 0) &&
			(n.Flags&shared.FlagStore == 0 || !t.mem.Window(window).Flash)
	default:
		return true
	}
}

// plan returns the block for a key, whose node must be translatable. It is valid
// until the next call.
func (t *Translator) plan(k key) *block {
	b := &t.planned
	*b = block{key: k, last: k.node, steps: b.steps[:0], needs: b.needs}
	for more := true; more; {
		more = t.translatable(b.last) && t.extend(b) && !t.endsHere(b)
	}
	b.mergeGuesses(t.open)
	b.placeFlags(t.s.Nodes[b.last].Kind != shared.Dispatch && k.variant != careful)
	return b
}

// extend adds the next step to a block, or the next few that belong together. It reports whether the block can go on.
func (t *Translator) extend(b *block) bool {
	s := t.step(t.likeliest(b.last, b.missing))
	if b.variant != whole && len(b.steps) == 0 {
		s = t.step(t.guess(b.last))
	}
	switch {
	case s.Kind == shared.ProbeLine && s.Arg%linesPerBlock == 0 && b.instructions > 0 && b.missing:
		return false
	case forks(s.Node) && b.variant == careful:
		return false
	case forks(s.Node):
		steps := t.predicate(s, b.missing)
		for i := range steps {
			b.add(&steps[i])
		}
		if s.guessed = steps == nil && t.oneSided(&s); s.guessed {
			b.add(&s)
		}
		return steps != nil || s.guessed
	case s.Kind == shared.ProbeDivide && !t.s.Following && t.tabulate(&s):
		division := t.step(s.Next)
		division.cycles = 0
		b.add(&s)
		b.add(&division)
		return false // the budget is no longer known
	}
	b.add(&s)
	b.leaves = s.accessesDevice() && s.in.Access.Store
	return !b.leaves
}

// oneSided reports whether a condition has only ever gone one way, and that is not the way round a loop.
func (t *Translator) oneSided(fork *step) bool {
	loops := fork.Kind == shared.ProbeFlags && fork.Want != 0 && fork.in.Direct() && fork.in.Imm <= fork.in.Addr
	return fork.Alt == 0 && !loops && t.translatable(fork.Next)
}

// endsHere reports whether a block has come round to its own start, or is long enough. A block
// that is not short also ends where another begins, so that little code is translated twice.
func (t *Translator) endsHere(b *block) bool {
	return b.last == b.node || b.instructions >= maxBlockInstructions || b.cycles > maxBlockCycles ||
		b.instructions >= shortBlock && t.index.find(key{node: b.last}) != 0
}

func (b *block) add(s *step) {
	b.last = s.Next
	if s.Kind != shared.GuardManual { // that guard only stops the engine
		b.steps = append(b.steps, *s)
	}
	b.missing = s.missing(b.missing)
	if s.Kind == shared.Retire {
		b.cycles, b.instructions = b.cycles+s.cycles, b.instructions+1
	}
}

// missing reports whether the last lookup of code has missed, after the step.
func (s *step) missing(before bool) bool {
	if s.Kind == shared.ProbeLine {
		return s.Want == 0
	}
	return before
}

func (t *Translator) step(id shared.NodeID) step {
	s := step{Node: &t.s.Nodes[id], id: id, in: t.graph.InstrOf(id)}
	if s.Kind == shared.Retire {
		s.leaf, s.cycles = t.graph.Leaf(id), s.Arg
	}
	return s
}

// heat estimates how often the program has gone through a node.
func (t *Translator) heat(id shared.NodeID) uint32 {
	for ; id != 0; id = t.s.Nodes[id].Next {
		if n := &t.s.Nodes[id]; n.Kind == shared.Retire {
			return t.s.Nodes[n.Next].Heat
		}
	}
	return 0
}
