package hot

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// The host often mispredicts a branch that depends on the guest's data. So conditional
// instructions, and the cycles of a division, are translated without a branch.

// maxApart is how many instructions the two paths through a condition may take to
// bring the pipeline to the same state again.
const maxApart = 6

// A skippedStep is the counterpart of a step on the path where the condition of a
// predicated instruction has failed.
type skippedStep struct {
	id shared.NodeID

	// saving is how many fewer cycles that path takes from here until the two paths meet.
	saving int32
}

// predicate returns steps that replace a fork, from the conditional instruction to
// where its two paths meet. If they do not meet soon, it returns nil.
func (t *Translator) predicate(fork step, missing bool) []step {
	in := fork.in
	if fork.Kind != shared.ProbeFlags || in.Op.Class() != thumb.ClassData || in.SetFlags || in.Rd == thumb.SP || in.Rd == thumb.PC || t.graph.Full() {
		return nil
	}
	t.graph.Suppose(t.graph.HeadOf(fork.id), &graph.Facts{Passed: fork.Want == 0})
	passed, skipped := fork.Next, t.otherGuess(fork.id)
	if fork.Want == 0 {
		passed, skipped = skipped, passed
	}
	steps := t.lockstep(passed, skipped, missing)
	guarded := slices.IndexFunc(steps, func(s step) bool { return s.Kind == shared.Retire })
	if guarded < 0 {
		return nil
	}
	for i := len(steps) - 2; i >= guarded; i-- {
		steps[i].ifSkipped.saving += steps[i+1].ifSkipped.saving
	}
	steps[guarded].predicated = true

	// The budget is checked only for the path that passes, so the other must not be longer.
	// The trail records one cost for a block, so while it is kept the two must cost the same.
	if saving := steps[guarded].ifSkipped.saving; saving < 0 || t.s.Following && (saving > 0 || guarded < len(steps)-1) {
		return nil
	}
	if len(steps) == 1 {
		return steps
	}
	return slices.Insert(steps, 0, fork) // to note which path the exits must take
}

// lockstep follows two paths for as long as they do the same, and returns the
// steps of the first if they meet.
func (t *Translator) lockstep(way, other shared.NodeID, missing bool) (steps []step) {
	for retired := 0; way != other; {
		way = t.likeliest(way, missing)
		if way == 0 || retired == maxApart {
			return nil
		}
		s := t.step(way)
		same := t.step(t.alike(other, s.Node))
		if same.id == 0 || forks(s.Node) || s.Kind == shared.ProbeDivide || s.ProbesDevice() || s.Kind == shared.GuardManual || s.Kind == shared.GuardAttention {
			return nil
		}
		if s.Kind == shared.Retire {
			retired++
		}
		s.ifSkipped, missing = skippedStep{same.id, int32(s.cycles - same.cycles)}, s.missing(missing)
		steps, way, other = append(steps, s), s.Next, same.Next
	}
	return steps
}

// alike returns the one among a node and its alternatives that does as n does, or 0.
func (t *Translator) alike(id shared.NodeID, n *shared.Node) shared.NodeID {
	for ; id != 0; id = t.s.Nodes[id].Alt {
		if other := &t.s.Nodes[id]; other.Kind == n.Kind && other.Want == n.Want && (other.Arg == n.Arg || n.Kind == shared.Retire) {
			break
		}
	}
	return id
}

const (
	quotients    = 10
	quotientBits = 6
)

// tabulate replaces a guess at a division's length with a table, since its
// operands are seldom alike twice. The table holds the outcomes that leave the
// pipeline as the longest division does.
func (t *Translator) tabulate(s *step) bool {
	if first := t.step(s.Next); first.Kind != shared.Retire || t.graph.Full() {
		return false
	}
	head := t.graph.HeadOf(s.id)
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
