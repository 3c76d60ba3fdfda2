package hot

import (
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// Bounds on a block, and on the blocks that are translated together.
const (
	maxBlockInstructions = 64
	maxBlockCycles       = 250
	maxBatchBlocks       = 128
	maxBatchExits        = maxBatchBlocks * maxBlockInstructions * 8
)

// A block is a path through the timing graph. It may start in the middle of one
// instruction's tree, and ends where the program really has a choice: at a
// condition or an indirect branch. Every other probe becomes a guess.
type block struct {
	key
	steps []step

	// last is the node after the steps. A ProbeFlags or ProbeZero forks, a
	// Dispatch branches, and any other is jumped to.
	last shared.NodeID

	cycles, instructions uint32
}

// A step is a guard, a guess, or the Retire node that executes an instruction.
type step struct {
	*shared.Node
	id   shared.NodeID
	in   *graph.Instr
	leaf *graph.Leaf // of a Retire

	// cycles is what a Retire takes from the budget.
	cycles uint32

	// predicated marks a conditional instruction that costs the same either way,
	// and so needs no branch.
	predicated bool

	// byQuotient holds the cycles of a division for each outcome of its probe,
	// in quotientBits each, or 0 for an outcome that must be handed back.
	byQuotient uint64

	// store holds the flags that the instruction must write to memory. Those
	// that only an exit needs are left to that exit's replays.
	store   flags
	replays []replay
}

const (
	quotients    = 10
	quotientBits = 6
)

// skips reports whether a guard means nothing to translated code.
func skips(n *shared.Node) bool { return n.Kind == shared.GuardManual }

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

// attends reports whether a hook must see the instruction of a head. Its block
// only hands back, but indirect branches find that sooner than they would miss.
func (t *Translator) attends(head shared.NodeID) bool {
	return t.s.Nodes[head].Kind == shared.GuardAttention
}

// guess returns the first of a node and its alternatives that translated code
// can pass, or 0.
func (t *Translator) guess(id shared.NodeID) shared.NodeID {
	for id != 0 && !t.passable(id) {
		id = t.s.Nodes[id].Alt
	}
	return id
}

// otherGuess returns where to go on when a probe finds another outcome, or 0.
func (t *Translator) otherGuess(probe shared.NodeID) shared.NodeID {
	n := &t.s.Nodes[probe]
	if forks(n) && n.Alt != 0 {
		return t.s.Nodes[n.Alt].Next
	}
	return t.guess(n.Alt)
}

func (t *Translator) passable(id shared.NodeID) bool {
	switch n := &t.s.Nodes[id]; n.Kind {
	case shared.Unknown, shared.Dispatch, shared.GuardAttention:
		return false
	case shared.Retire:
		leaf := t.graph.Leaf(id)
		return !leaf.Facts.Passed || t.backend.lowers(leaf.Instr)
	case shared.ProbeLine, shared.ProbeDataLine:
		return n.Want != 0
	case shared.ProbeAccess:
		window, misalign := shared.SplitAccessOutcome(n.Want)
		return window < memory.MaxWindows && (misalign == 0 || n.Flags&shared.FlagAligned == 0) &&
			(n.Flags&shared.FlagStore == 0 || !t.mem.Window(window).Flash)
	default:
		return true
	}
}

// plan returns the block for a key, whose node must be translatable.
func (t *Translator) plan(k key) *block {
	b := &block{key: k, last: k.node}
	for done := false; !done && t.translatable(b.last); {
		s := t.step(t.guess(b.last))
		if forks(s.Node) {
			steps := t.predicate(&s)
			if steps == nil {
				break
			}
			b.steps, s = append(b.steps, steps[:len(steps)-1]...), steps[len(steps)-1]
		}
		if b.last = s.Next; skips(s.Node) {
			continue
		}
		if s.Kind == shared.ProbeDivide && t.tabulate(&s) {
			b.steps, done = append(b.steps, s), true // the budget is no longer known
			s = t.step(s.Next)
			s.cycles, b.last = 0, s.Next
		}
		b.steps = append(b.steps, s)
		if s.Kind == shared.Retire {
			b.cycles, b.instructions = b.cycles+s.cycles, b.instructions+1
			done = done || k.variant == resolved || b.instructions == maxBlockInstructions || b.cycles > maxBlockCycles
		}
	}
	b.placeFlags()
	return b
}

func (t *Translator) step(id shared.NodeID) step {
	s := step{Node: &t.s.Nodes[id], id: id, in: t.graph.InstrOf(id)}
	if s.Kind == shared.Retire {
		s.leaf, s.cycles = t.graph.Leaf(id), s.Arg
	}
	return s
}

// predicate returns steps that do without a fork, if its two ways cost the same
// and meet again at once. The last of them is the instruction that it guards.
func (t *Translator) predicate(fork *step) []step {
	in := fork.in
	if fork.Kind != shared.ProbeFlags || !computes(in.Op) || in.SetFlags || in.Rd == thumb.SP || in.Rd == thumb.PC || t.graph.Full() {
		return nil
	}
	head := t.graph.HeadOf(fork.id)
	t.graph.Suppose(head, &graph.Facts{Passed: fork.Want == 0})
	passed, skipped := fork.Next, t.otherGuess(fork.id)
	if fork.Want == 0 {
		passed, skipped = skipped, passed
	}
	var steps []step
	for {
		if passed, skipped = t.guess(passed), t.guess(skipped); passed == 0 || skipped == 0 {
			return nil
		}
		s, other := t.step(passed), t.step(skipped)
		if s.Kind != other.Kind || s.Arg != other.Arg || s.Kind == shared.Retire && s.Next != other.Next {
			return nil
		}
		s.predicated = s.Kind == shared.Retire
		if steps, passed, skipped = append(steps, s), s.Next, other.Next; s.predicated {
			return steps
		}
	}
}

// computes reports whether an operation is one of the basic data-processing ones.
func computes(op thumb.Op) bool { return thumb.AND <= op && op <= thumb.CMN }

// tabulate replaces a guess at a division's length with a table, since its
// operands are seldom alike twice. The table holds the outcomes that leave the
// pipeline as the longest division does.
func (t *Translator) tabulate(s *step) bool {
	if first := t.step(s.Next); first.Kind != shared.Retire || t.graph.Full() {
		return false
	}
	head := t.graph.Head(s.Position)
	var leaves [quotients]shared.NodeID
	for q := range leaves {
		leaves[q] = t.graph.Suppose(head, &graph.Facts{Passed: true, Quotient: uint8(q)})
	}
	longest := t.step(leaves[quotients-1])
	if seen := t.step(s.Next); longest.leaf.Cached || seen.Next != longest.Next {
		return false
	}
	for q, id := range leaves {
		if other := t.step(id); other.Next == longest.Next && !other.leaf.Cached && other.cycles < 1<<quotientBits {
			s.byQuotient |= uint64(other.cycles) << (quotientBits * q)
		}
	}
	return true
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
