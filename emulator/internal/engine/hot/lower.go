package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A lowering turns a batch of blocks into the IR.
type lowering struct {
	*ir.Builder
	t *Translator

	planned int      // how many blocks the batch has
	queue   []uint32 // the numbers of those that may not have been emitted yet

	// Code that seldom runs goes after all the blocks.
	stubs   []stub
	detours []func()

	// The rest describes the present place in a block.
	block    *block
	lastPage uint32 // that the block has code from
	step     *step
	refund   int32         // what the block has paid in advance for instructions still to come
	retired  []*graph.Leaf // the instructions that have executed and are not recorded yet
	address  ir.Operand    // of the data access, once that is known
	fetched  uint32        // the last page checked for execution, plus one

	floatStarted bool

	inLap    bool     // the block repeats a lap
	unmarked []uint32 // the lines that it has come past since its start

	inverse thumb.Inst // scratch space for replays
}

// The temporaries and the budget, as operands.
var t0, t1, t2, budget = ir.R(ir.T0), ir.R(ir.T1), ir.R(ir.T2), ir.R(ir.Budget)

// layout is only ever the operand of unsafe.Offsetof.
var layout *shared.State

func (t *Translator) newLowering() *lowering {
	l := &t.lowering
	*l = lowering{Builder: t.builder, t: t, queue: l.queue[:0], stubs: l.stubs[:0], detours: l.detours[:0]}
	return l
}

// batch lowers the block of a key, and those that it is known to lead to.
func (l *lowering) batch(first key) {
	for l.queue = append(l.queue, l.add(first)); len(l.queue) != 0; {
		number := l.queue[len(l.queue)-1]
		l.queue = l.queue[:len(l.queue)-1]
		if next := l.t.index.at(number); next.code == 0 {
			l.Bind(next.label)
			start := l.Here()
			next.code = Code(start)
			b := l.t.plan(next.key)
			l.notePages(b, number)
			l.lower(b)
			for l.Here() < start+ir.MaxJumpSize { // so that Translator.Forget has room to overwrite the start
				l.Put(ir.Inst{Op: ir.Nop})
			}
		}
	}
	for _, detour := range l.detours {
		detour()
	}
	for i := range l.stubs {
		l.emitStub(&l.stubs[i])
	}
}

// add adds a block to the batch, and returns its number.
func (l *lowering) add(k key) uint32 {
	l.planned++
	return l.t.index.add(k, l.Label())
}

// notePages records which pages a block has code from.
func (l *lowering) notePages(b *block, number uint32) {
	l.lastPage = noPage
	note := func(n *shared.Node) {
		if page := pageOf(n.Addr); page != l.lastPage {
			l.lastPage, l.t.index.byPage[page] = page, append(l.t.index.byPage[page], number)
		}
	}
	note(&l.t.s.Nodes[b.node])
	for i := range b.steps {
		note(b.steps[i].Node)
	}
	if last := &l.t.s.Nodes[b.last]; forks(last) {
		note(last)
	}
}

// keyAfter returns the key of the block that follows the present one from a node.
func (l *lowering) keyAfter(id shared.NodeID) key {
	k := key{node: id, flagsIn: l.block.flagsOut}
	if id == l.block.node {
		k.lap = l.t.lapOf(l.block)
	}
	return k
}

// successor returns a label that goes on to a node, and whether the node's block
// is the next to be emitted.
func (l *lowering) successor(id shared.NodeID) (start label.Label, next bool) {
	if l.t.hasUngatedHook(id) {
		return l.exit(handBack, id), false
	}
	k := l.keyAfter(id)
	number := l.t.index.find(k)
	if number == 0 {
		if l.planned >= maxBatchBlocks || !l.t.translatable(id) {
			return l.exit(toNode, id), false
		}
		number = l.add(k)
	}
	to := l.t.index.at(number)
	if to.enteredFrom == noPage {
		to.enteredFrom = l.lastPage
	} else if to.enteredFrom != l.lastPage {
		to.enteredFrom = severalPages
	}
	if to.code != 0 {
		return l.LabelAt(int32(to.code)), false
	}
	l.queue = append(l.queue, number)
	return to.label, true
}

// price returns what some instructions take from the budget.
func price(cycles, instructions uint32) int32 { return int32(cycles<<ir.CountBits + instructions) }

func (l *lowering) lower(b *block) {
	l.block = b
	l.refund, l.fetched, l.address, l.floatStarted = 0, 0, ir.Operand{}, false
	l.inLap = l.repeatsLap(b)
	if b.settled != 0 {
		l.replay(b.flagsIn, b.settled)
	}
	l.step = unstored(b.flagsIn.only(^b.settled))
	if b.variant == careful {
		l.BranchOn(ir.Field(unsafe.Offsetof(layout.SoftBudget)), true, l.exit(softStop, b.node))
	} else if len(b.steps) != 0 {
		l.refund = price(b.cycles, b.instructions)
		l.Put(ir.Inst{Op: ir.Pay, Imm: l.refund, Label: l.exit(toCareful, b.node)})
	}
	startsInstruction := true
	for i := range b.steps {
		s := &b.steps[i]
		l.step = s
		if startsInstruction && b.variant == careful {
			l.Branch(ir.Long, budget, ir.NotGreater, ir.Imm(0), l.exit(pause, s.id))
		}
		if s.Kind == shared.Retire {
			l.retire(s)
		} else {
			l.check(s)
		}
		startsInstruction = s.Kind == shared.Retire
	}

	l.unmarked = nil
	if b.leaves {
		l.retired = nil
		return
	}
	l.record(l.retired)
	l.step, l.retired = unstored(b.flagsOut), nil
	switch last := &l.t.s.Nodes[b.last]; {
	case forks(last):
		l.fork(b.last)
	case last.Kind == shared.Dispatch:
		l.dispatch(b.last)
	default:
		l.goOn(l.successor(b.last))
	}
}

// unstored returns a step for the start or the end of a block. Its exits work out
// the flags that are pending there.
func unstored(r replay) *step {
	if r.flags == 0 {
		return &step{}
	}
	return &step{replays: []replay{r}}
}

func (l *lowering) goOn(start label.Label, next bool) {
	if !next {
		l.Jump(start)
	}
}

func (l *lowering) retire(s *step) {
	for _, r := range s.keeps {
		l.keep(r)
	}
	switch {
	case s.predicated:
		l.computeIf(s)
	case s.executes():
		l.execute(s.in)
		if l.t.graph.Counting() {
			l.countCase(s)
		}
	}
	l.address = ir.Operand{}
	if l.t.s.Following || l.t.graph.Counting() {
		l.retired = append(l.retired, s.leaf)
	}
	if paid := price(s.cycles, 1); l.block.variant != careful {
		l.refund -= paid
	} else {
		l.Offset(ir.Long, budget, budget, -paid)
	}
}

// computeIf lowers a predicated instruction.
func (l *lowering) computeIf(s *step) {
	l.computeInto(t2, s.in, 0)
	l.evaluate(s.in.Cond, s.comparison)
	if dst := l.Guest(s.in.Rd); dst.InMemory() {
		l.Select(false, ir.Word, t2, dst)
		l.Move(ir.Word, dst, t2)
	} else {
		l.Select(true, ir.Word, dst, t2)
	}
	if l.t.graph.Counting() {
		l.countSkip(s)
	}
	if s.ifSkipped.saving != 0 {
		l.Offset(ir.Long, t1, budget, s.ifSkipped.saving<<ir.CountBits)
		l.Select(false, ir.Long, budget, t1)
	}
}

// record adds instructions that have executed to the trail and to the counts, where those
// are kept. It leaves T0 and the host's flags alone.
func (l *lowering) record(leaves []*graph.Leaf) {
	if len(leaves) != 0 && l.t.s.Following {
		l.appendTrail(leaves)
	}
	if len(leaves) != 0 && l.t.graph.Counting() {
		l.countStretch(leaves)
	}
}

// appendTrail adds instructions to State.Trail. The budget is small enough that the
// trail cannot overflow.
func (l *lowering) appendTrail(leaves []*graph.Leaf) {
	length := ir.Field(unsafe.Offsetof(layout.TrailLen))
	l.Move(ir.Word, t1, length)
	l.Offset(ir.Word, t1, t1, 1)
	l.Move(ir.Word, length, t1)
	l.Move(ir.Word, ir.Field(unsafe.Offsetof(layout.Trail)-4).Index(t1, 2), ir.Imm(l.t.graph.Segment(leaves...)))
}

// fork ends a block at a condition, with the likelier way next if it can be.
func (l *lowering) fork(id shared.NodeID) {
	probe := l.t.step(id)
	jumpWhen := func(holds bool, to label.Label) { l.branchWhen(&probe, l.block.flagsOut, holds, to) }
	seen, other, toOther := probe.Next, l.t.otherGuess(id), probe.Want == 0
	if other == 0 {
		jumpWhen(toOther, l.exit(toOtherGuess, id))
		l.goOn(l.successor(seen))
		return
	}
	emitted := func(id shared.NodeID) bool { return l.t.index.code(l.keyAfter(id)) != 0 }
	if emitted(seen) || !emitted(other) && l.t.heat(other) > l.t.heat(seen) {
		seen, other, toOther = other, seen, !toOther
	}
	start, _ := l.successor(other)
	jumpWhen(toOther, start)
	l.goOn(l.successor(seen))
}

// branchWhen goes to a label if the condition of a fork holds, or if it does not.
func (l *lowering) branchWhen(fork *step, pending replay, holds bool, to label.Label) {
	switch {
	case fork.Kind != shared.ProbeZero:
		l.evaluate(fork.in.Cond, pending)
		l.JumpWhen(holds, to)
	case holds:
		l.Branch(ir.Word, l.Guest(fork.Base), ir.Equal, ir.Imm(0), to)
	default:
		l.Branch(ir.Word, l.Guest(fork.Base), ir.NotEqual, ir.Imm(0), to)
	}
}

// dispatch ends a block with a branch to the address in T0, through State.Targets.
func (l *lowering) dispatch(id shared.NodeID) {
	pos, miss := l.t.s.Nodes[id].Position, l.exit(indirect, id)
	// T1 is to be twice the slot, as shared.State.Slot has it. An entry is twice as large as the widest scale of an index.
	l.Binary(ir.ShiftRight, ir.Word, t1, t0, ir.Imm(1))
	if mixed := pos.Context >> 3; mixed != 0 {
		l.Update(ir.Xor, ir.Word, t1, ir.Imm(mixed))
	}
	l.Update(ir.And, ir.Word, t1, ir.Field(unsafe.Offsetof(layout.SlotMask)))
	l.Update(ir.Add, ir.Word, t1, t1)
	part := func(offset uintptr) ir.Operand { return targets().Plus(int32(offset)).Index(t1, 3) }
	l.Branch(ir.Word, part(unsafe.Offsetof(shared.Target{}.Addr)), ir.NotEqual, t0, miss)
	l.Branch(ir.Word, part(unsafe.Offsetof(shared.Target{}.Tag)), ir.NotEqual, ir.Imm(^pos.Context), miss)
	l.Put(ir.Inst{Op: ir.JumpVia, A: part(unsafe.Offsetof(shared.Target{}.Code))})
}

func targets() ir.Operand { return ir.Field(unsafe.Offsetof(layout.Targets)) }
