package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// An exitKind says why translated code returns.
type exitKind uint8

const (
	handBack     exitKind = iota // Go must deal with the instruction
	pause                        // the budget is spent, or the stack is at a new low
	softStop                     // the budget does not cover the block, and need not be spent exactly
	indirect                     // an indirect branch has missed in the table of targets
	atDevice                     // Go must make the access of a Retire node; its slot of State.Links is for the code that follows
	toNode                       // to a node that had no translation
	toCareful                    // the budget does not cover the block
	toOtherGuess                 // a probe found another outcome than the block had guessed
)

// An exit is one way out of translated code. Those from toNode on jump through
// their slot of State.Links, which is pointed at their target once it exists.
type exit struct {
	node  shared.NodeID
	kind  exitKind
	taken int8 // counts up to linkPatience
}

// A stub is the code of an exit, which makes the state exact.
type stub struct {
	label    label.Label
	exit     int32
	refund   int32
	replays  []replay
	retired  []*graph.Leaf
	unmarked []uint32
}

// exit returns a label that leaves the block from the present step.
func (l *lowering) exit(kind exitKind, node shared.NodeID) label.Label {
	ifSkipped, passed := l.step.ifSkipped, l.stub(kind, node, l.refund)
	if ifSkipped.id == 0 {
		return passed
	}
	skipped := l.stub(kind, ifSkipped.id, l.refund-ifSkipped.saving<<ir.CountBits)
	return l.detour(func() {
		l.BranchOn(ir.Field(unsafe.Offsetof(layout.Passed)), true, passed)
		l.Jump(skipped)
	})
}

// refusal returns a label that leaves the present instruction to Go.
func (l *lowering) refusal() label.Label { return l.exit(handBack, l.step.id) }

// require hands the present instruction back unless a bool of the state is as wanted.
func (l *lowering) require(offset uintptr, want bool) {
	l.BranchOn(ir.Field(offset), !want, l.refusal())
}

// detour returns the label of code that seldom runs, which emit will add after the blocks.
func (l *lowering) detour(emit func()) label.Label {
	start := l.Label()
	l.detours = append(l.detours, func() {
		l.Bind(start)
		emit()
	})
	return start
}

// stub adds an exit, which is not yet linked, and returns the label of its code.
func (l *lowering) stub(kind exitKind, node shared.NodeID, refund int32) label.Label {
	t := l.t
	s := stub{label: l.Label(), exit: int32(len(t.exits)), refund: refund, replays: l.step.replays, retired: l.retired, unmarked: l.unmarked}
	t.s.Links[s.exit] = t.buffer.address(t.leave)
	t.exits, l.stubs = append(t.exits, exit{node: node, kind: kind}), append(l.stubs, s)
	return s.label
}

func (l *lowering) emitStub(s *stub) {
	l.Bind(s.label)
	for _, r := range s.replays {
		l.replay(r, r.flags)
	}
	l.record(s.retired)
	l.markUsed(s.unmarked)
	op := ir.Leave
	if kind := l.t.exits[s.exit].kind; kind == indirect {
		l.Move(ir.Word, ir.Saved(thumb.PC), t0)
	} else if kind >= toNode {
		op = ir.Exit
	}
	l.Put(ir.Inst{Op: op, A: ir.Imm(s.exit), Imm: s.refund})
}
