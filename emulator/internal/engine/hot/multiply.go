package hot

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// multiply lowers multiplications of whole words.
func (l *lowering) multiply(in *graph.Instr) {
	n, m := l.Guest(in.Rn), l.Guest(in.Rm)
	if in.Op.Is(thumb.LongResult) {
		l.product(n, m, in.Op == thumb.SMULL || in.Op == thumb.SMLAL)
		if in.Op == thumb.UMAAL {
			l.accumulate(l.Guest(in.Rd), false)
			l.accumulate(l.Guest(in.Ra), false)
		}
		l.finishLong(in, in.Op == thumb.SMLAL || in.Op == thumb.UMLAL)
		return
	}
	result := l.result(in)
	switch in.Op {
	case thumb.MUL:
		l.Binary(ir.Multiply, ir.Word, result, n, m)
	case thumb.MLA:
		l.Binary(ir.Multiply, ir.Word, t0, n, m)
		l.Binary(ir.Add, ir.Word, result, l.Guest(in.Ra), t0)
	default:
		l.Binary(ir.Multiply, ir.Word, t0, n, m)
		l.Binary(ir.Sub, ir.Word, result, l.Guest(in.Ra), t0)
	}
	l.finish(in, result)
}

// divide negates instead of dividing by -1, because some hosts trap if the quotient
// overflows, and the guest does not.
func (l *lowering) divide(in *graph.Instr) {
	division := ir.Inst{Op: ir.Divide, Size: ir.Word, Dst: t0, A: l.Guest(in.Rn), B: l.Guest(in.Rm), Signed: in.Op == thumb.SDIV}
	if division.Signed {
		done := l.Label()
		l.Branch(ir.Word, division.B, ir.Equal, ir.Imm(-1), l.detour(func() {
			l.Unary(ir.Negate, ir.Word, t0, division.A)
			l.Jump(done)
		}))
		l.Put(division)
		l.Bind(done)
	} else {
		l.Put(division)
	}
	l.finish(in, t0)
}

// widen returns a register that holds a word, extended to 64 bits. It uses the temporary if it has to.
func (l *lowering) widen(word ir.Operand, signed bool, temporary ir.Operand) ir.Operand {
	if !signed {
		return l.InRegister(word, temporary)
	}
	l.Extract(ir.Long, temporary, word, 0, 32, true)
	return temporary
}

// product leaves the 64-bit product of two words in T0.
func (l *lowering) product(n, m ir.Operand, signed bool) {
	l.Binary(ir.Multiply, ir.Long, t0, l.widen(n, signed, t0), l.widen(m, signed, t1))
}

// accumulate adds a word to the 64 bits of T0.
func (l *lowering) accumulate(word ir.Operand, signed bool) {
	l.Update(ir.Add, ir.Long, t0, l.widen(word, signed, t1))
}

// finishLong writes or adds T0 to the pair of Rd and Ra.
func (l *lowering) finishLong(in *graph.Instr, add bool) {
	low, high := l.Guest(in.Rd), l.Guest(in.Ra)
	if add {
		l.Binary(ir.AddPair, ir.Long, low, high, t0)
		return
	}
	l.Move(ir.Word, low, t0)
	l.Update(ir.ShiftRight, ir.Long, t0, ir.Imm(32))
	l.Move(ir.Word, high, t0)
}

// half loads the top or the bottom half of a register into a temporary, sign-extended.
func (l *lowering) half(dst ir.Operand, r thumb.Reg, top bool) {
	var lsb uint8
	if top {
		lsb = 16
	}
	l.Extract(ir.Long, dst, l.Guest(r), lsb, 16, true)
}

// halves multiplies a half of Rn by a half of Rm into a temporary other than T1.
func (l *lowering) halves(dst ir.Operand, in *graph.Instr, topOfRn, topOfRm bool) {
	l.half(dst, in.Rn, topOfRn)
	l.half(t1, in.Rm, topOfRm)
	l.Update(ir.Multiply, ir.Long, dst, t1)
}

// dual leaves in T0 the sum or the difference of two products of halves.
func (l *lowering) dual(in *graph.Instr) {
	exchange, op := in.Op.Is(thumb.Exchanging), ir.Add
	if in.Op.Is(thumb.Subtracting) {
		op = ir.Sub
	}
	l.halves(t0, in, false, exchange)
	l.halves(t2, in, true, !exchange)
	l.Update(op, ir.Long, t0, t2)
}

// multiplySigned lowers the multiplications of the DSP extension that take halfwords.
func (l *lowering) multiplySigned(in *graph.Instr) {
	switch op := in.Op; op.Class() {
	case thumb.ClassMultiplyHalves:
		l.halves(t0, in, op.Is(thumb.TopOfRn), op.Is(thumb.TopOfRm))
	case thumb.ClassMultiplyWordByHalf:
		l.half(t1, in.Rm, op.Is(thumb.TopOfRm))
		l.Update(ir.Multiply, ir.Long, l.widen(l.Guest(in.Rn), true, t0), t1)
		l.Update(ir.ShiftRightSigned, ir.Long, t0, ir.Imm(16))
	default:
		l.dual(in)
	}
	if in.Op.Is(thumb.LongResult) {
		l.finishLong(in, true)
		return
	}
	if in.Op.Class() == thumb.ClassMultiplyDual && !in.Op.Is(thumb.Subtracting) {
		// The sum of the products overflows only if all four halves are the most negative number.
		l.Branch(ir.Word, t0, ir.Equal, ir.Imm(-signBit), l.refusal())
	}
	result := t0
	if in.Ra != thumb.NoReg {
		done := l.Label()
		result = l.result(in)
		l.Binary(ir.AddChecked, ir.Word, result, l.Guest(in.Ra), t0)
		l.JumpWhen(true, l.detour(func() {
			l.Move(ir.Byte, saturated(), ir.Imm(1))
			l.Jump(done)
		}))
		l.Bind(done)
	}
	l.finish(in, result)
}

// multiplyHigh lowers the multiplications that keep the top word of their product.
func (l *lowering) multiplyHigh(in *graph.Instr) {
	l.product(l.Guest(in.Rn), l.Guest(in.Rm), true)
	if in.Op.Is(thumb.Subtracting) {
		l.Unary(ir.Negate, ir.Long, t0, t0)
	}
	if in.Op.Is(thumb.Rounding) {
		l.Update(ir.Sub, ir.Long, t0, ir.Imm(-1<<31))
	}
	l.Update(ir.ShiftRight, ir.Long, t0, ir.Imm(32))
	if in.Ra != thumb.NoReg {
		l.Update(ir.Add, ir.Word, t0, l.Guest(in.Ra))
	}
	l.finish(in, t0)
}
