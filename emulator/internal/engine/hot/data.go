package hot

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// lowers reports whether an instruction can be translated.
func lowers(in *graph.Instr) bool { return lowerer(in) != nil }

// lowerer returns what translates an instruction, or nil.
func lowerer(in *graph.Instr) func(*lowering, *graph.Instr) {
	switch {
	case in.Access.Unprivileged, in.GoOnly:
		return nil
	case in.Access.Count != 0:
		return (*lowering).transfer
	case in.FP():
		return floatLowerer(in)
	}
	switch in.Op.Class() {
	case thumb.ClassData:
		return func(l *lowering, in *graph.Instr) { l.compute(in, l.step.store) }
	case thumb.ClassShift:
		return func(l *lowering, in *graph.Instr) {
			l.Put(ir.Inst{Op: ir.ShiftByRegister, Guest: &in.Inst, Flags: l.step.store})
		}
	case thumb.ClassConstant, thumb.ClassBitField, thumb.ClassUnary:
		return (*lowering).rearrange
	case thumb.ClassMultiply:
		return (*lowering).multiply
	case thumb.ClassDivide:
		return (*lowering).divide
	case thumb.ClassParallel:
		return (*lowering).parallel
	case thumb.ClassMultiplyHalves, thumb.ClassMultiplyWordByHalf, thumb.ClassMultiplyDual:
		return (*lowering).multiplySigned
	case thumb.ClassMultiplyHigh:
		return (*lowering).multiplyHigh
	case thumb.ClassPacked, thumb.ClassSaturate:
		return (*lowering).packed
	default:
		return controlLowerer(in)
	}
}

func (l *lowering) execute(in *graph.Instr) {
	if in.FP() { // the block may have begun after the guard
		l.startFloat()
	}
	lowerer(in)(l, in)
	stepsByWords := in.Access.Writeback && in.Rn == thumb.SP && in.Access.Step%4 == 0
	addsWords := (in.Op == thumb.ADD || in.Op == thumb.SUB) && in.Rn == thumb.SP && in.Rm == thumb.NoReg && in.Imm%4 == 0
	if in.Written.Has(thumb.SP) && !stepsByWords && !addsWords {
		l.Update(ir.And, ir.Word, l.Guest(thumb.SP), ir.Imm(^3))
	}
}

// value returns a register as an instruction reads it.
func (l *lowering) value(in *graph.Instr, r thumb.Reg) ir.Operand {
	switch r {
	case thumb.NoReg:
		return ir.Operand{}
	case thumb.PC:
		return ir.Imm(in.Addr + 4)
	default:
		return l.Guest(r)
	}
}

// result returns the register in which to compute Rd: its own if it has one, and otherwise T0.
func (l *lowering) result(in *graph.Instr) ir.Operand {
	if dst := l.Guest(in.Rd); !dst.InMemory() {
		return dst
	}
	return t0
}

// finish writes a register to Rd, and sets N and Z by it if the instruction does.
func (l *lowering) finish(in *graph.Instr, result ir.Operand) {
	l.Move(ir.Word, l.Guest(in.Rd), result)
	if in.SetFlags {
		l.Put(ir.Inst{Op: ir.SetNZ, A: result, Flags: l.step.store})
	}
}

// compute lowers a data-processing instruction, and stores some of the flags
// that it sets. It leaves T2 alone, and a branch's target in T0.
func (l *lowering) compute(in *graph.Instr, store ir.Flags) {
	if in.Rd == thumb.NoReg && store == 0 { // a comparison is made where its flags are needed
		l.Put(ir.Inst{Op: ir.SetNZ, A: t0})
		return
	}
	result := t0
	if in.Rd != thumb.NoReg && in.Rd != thumb.PC {
		result = l.Guest(in.Rd)
	}
	l.computeInto(result, in, store)
	if in.Rd == thumb.PC {
		l.Update(ir.Or, ir.Word, t0, ir.Imm(1))
	}
}

func (l *lowering) computeInto(result ir.Operand, in *graph.Instr, store ir.Flags) {
	l.Put(ir.Inst{Op: ir.Compute, Dst: result, A: l.value(in, in.Rn), B: l.value(in, in.Rm), Guest: &in.Inst, Flags: store})
}

// shifted returns a register under the shift of an instruction that sets no flag. If there
// is a shift to do, the result is in the temporary.
func (l *lowering) shifted(in *graph.Instr, r thumb.Reg, temporary ir.Operand) ir.Operand {
	if in.Amount == 0 {
		return l.Guest(r)
	}
	op := [...]ir.Op{thumb.ShiftLSL: ir.ShiftLeft, thumb.ShiftASR: ir.ShiftRightSigned, thumb.ShiftROR: ir.RotateRight}[in.Shift]
	l.Binary(op, ir.Word, temporary, l.Guest(r), ir.Imm(min(in.Amount, 31))) // only ASR goes up to 32
	return temporary
}

// rearrange lowers the instructions that move bits about.
func (l *lowering) rearrange(in *graph.Instr) {
	insert := func(field ir.Operand, lsb, width uint8) {
		l.Put(ir.Inst{Op: ir.Insert, Dst: l.Guest(in.Rd), A: field, Shift: lsb, Width: width})
	}
	switch in.Op {
	case thumb.ADR:
		l.Move(ir.Word, l.Guest(in.Rd), ir.Imm(in.Imm))
	case thumb.MOVT:
		insert(ir.Imm(in.Imm), 16, 16)
	case thumb.BFC:
		insert(ir.Imm(0), in.Lsb, in.Width)
	case thumb.BFI:
		insert(l.Guest(in.Rn), in.Lsb, in.Width)
	default:
		result := l.result(in)
		l.unary(in, result)
		l.finish(in, result)
	}
}

// unary computes the result of an instruction that has one source.
func (l *lowering) unary(in *graph.Instr, result ir.Operand) {
	switch in.Op {
	case thumb.SBFX, thumb.UBFX:
		l.Extract(ir.Word, result, l.Guest(in.Rn), in.Lsb, in.Width, in.Op == thumb.SBFX)
	case thumb.CLZ:
		l.Unary(ir.LeadingZeros, ir.Word, result, l.Guest(in.Rm))
	case thumb.RBIT:
		l.Unary(ir.ReverseBits, ir.Word, result, l.Guest(in.Rm))
	case thumb.REV:
		l.Unary(ir.ReverseBytes, ir.Word, result, l.Guest(in.Rm))
	case thumb.REV16:
		l.Unary(ir.ReverseBytes, ir.Word, result, l.Guest(in.Rm))
		l.Update(ir.RotateRight, ir.Word, result, ir.Imm(16))
	case thumb.REVSH:
		l.Unary(ir.ReverseBytes, ir.Word, result, l.Guest(in.Rm))
		l.Update(ir.ShiftRightSigned, ir.Word, result, ir.Imm(16))
	case thumb.SXTH, thumb.UXTH:
		l.Extract(ir.Word, result, l.shifted(in, in.Rm, t0), 0, 16, in.Op == thumb.SXTH)
	default:
		l.Extract(ir.Word, result, l.shifted(in, in.Rm, t0), 0, 8, in.Op == thumb.SXTB)
	}
}
