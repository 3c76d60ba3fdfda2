package hot

import (
	"math/bits"
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A replay works out some of an instruction's flags later, when a condition or an exit needs them.
type replay struct {
	in    *graph.Instr
	flags ir.Flags

	// kept says which of the replay's sources have been overwritten since. Their values are in State.Kept.
	kept sourceSet
}

// A sourceSet has a bit for each of the two registers that [sources] returns.
type sourceSet uint8

// only returns the replay for some of its flags.
func (r replay) only(flags ir.Flags) replay {
	if r.flags &= flags; r.flags == 0 {
		return replay{}
	}
	return r
}

// replayable reports whether an instruction's flags can be worked out from the registers alone.
func replayable(in *graph.Instr) bool {
	return (fromResult(in) || in.Op.Class() == thumb.ClassData && readsFlags(in) == 0) && in.Rd != thumb.SP && in.Rd != thumb.PC
}

// fromResult reports whether an instruction's flags follow from its result.
func fromResult(in *graph.Instr) bool { return writesFlags(in) == ir.NZ && in.Rd != thumb.NoReg }

// undoable reports whether an instruction adds or subtracts in place, so that its first operand follows from its result.
func undoable(in *graph.Instr) bool {
	return (in.Op == thumb.ADD || in.Op == thumb.SUB) && in.Rd == in.Rn && in.Rd != in.Rm
}

// sources returns the registers that a replay of an instruction reads. Either may be absent.
func sources(in *graph.Instr) [2]thumb.Reg {
	if fromResult(in) {
		return [2]thumb.Reg{in.Rd, thumb.NoReg}
	}
	return [2]thumb.Reg{in.Rn, in.Rm}
}

// sourcesAmong returns those of an instruction's sources that are in a set of registers.
func sourcesAmong(in *graph.Instr, registers thumb.RegSet) (found sourceSet) {
	for i, r := range sources(in) {
		if r < thumb.PC && registers.Has(r) {
			found |= 1 << i
		}
	}
	return found
}

// ownSourcesLost returns the sources that an instruction overwrites itself.
func ownSourcesLost(in *graph.Instr) sourceSet {
	if fromResult(in) || undoable(in) {
		return 0
	}
	return sourcesAmong(in, in.Written)
}

// keptPlace returns where a source of an instruction is kept. Up to three instructions can have flags
// pending at once, but only if each has set fewer flags than the one before. So each number of flags has its own places.
func keptPlace(in *graph.Instr, source int) ir.Operand {
	row := uintptr(bits.OnesCount8(uint8(writesFlags(in))) - 2)
	return ir.Field(unsafe.Offsetof(layout.Kept) + row*unsafe.Sizeof(layout.Kept[0]) + 4*uintptr(source))
}

// keep copies the sources that r.kept names, before they are overwritten. It uses T2.
func (l *lowering) keep(r replay) {
	for i, source := range sources(r.in) {
		if r.kept>>i&1 != 0 {
			l.Copy(keptPlace(r.in, i), l.Guest(source), t2)
		}
	}
}

// replay works out an instruction's flags again, and stores some. It leaves the instruction's result in T0, and T2 alone.
func (l *lowering) replay(r replay, store ir.Flags) {
	in := r.in
	var operands [2]ir.Operand
	for i, source := range sources(in) {
		if operands[i] = l.value(in, source); r.kept>>i&1 != 0 {
			operands[i] = keptPlace(in, i)
		}
	}
	if fromResult(in) {
		l.testBits(operands[0], store)
		return
	}
	if undoable(in) {
		l.inverse = in.Inst
		if l.inverse.Op, l.inverse.SetFlags = thumb.ADD, false; in.Op == thumb.ADD {
			l.inverse.Op = thumb.SUB
		}
		l.Put(ir.Inst{Op: ir.Compute, Dst: t0, A: operands[0], B: operands[1], Guest: &l.inverse})
		operands[0] = t0
	}
	l.Put(ir.Inst{Op: ir.Compute, Dst: t0, A: operands[0], B: operands[1], Guest: &in.Inst, Flags: store})
}

// testBits works out N and Z for a word, and stores some of them.
func (l *lowering) testBits(word ir.Operand, store ir.Flags) {
	l.inverse = thumb.Inst{Op: thumb.TST, SetFlags: true, Rd: thumb.NoReg}
	word = l.InRegister(word, t0)
	l.Put(ir.Inst{Op: ir.Compute, Dst: t0, A: word, B: word, Guest: &l.inverse, Flags: store})
}

// evaluate sets the IR's condition to whether one of the guest's holds. Its flags are stored, but for
// those of pending. Comparing again is quicker than a round trip of the flags through where they are stored.
func (l *lowering) evaluate(c thumb.Cond, pending replay) {
	current, tested := ir.NZCV, ir.Tested(c)
	if pending.flags&tested != 0 && !l.Holds(c) {
		moves := (pending.in.Op == thumb.MOV || pending.in.Op == thumb.MVN) && !fromResult(pending.in) // which sets no flag of the host's
		if tested&^pending.flags == 0 && (!moves || tested&^ir.NZ == 0) {
			if l.replay(pending, 0); moves {
				l.testBits(t0, 0)
			}
		}
		if !l.Holds(c) {
			l.replay(pending, pending.flags&tested)
		}
		current = pending.flags // later instructions may have set the others
	}
	l.Put(ir.Inst{Op: ir.Evaluate, GuestCond: c, Flags: current})
}
