package amd64

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/amd64/x86"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// inRegister returns the register that holds a value, loading it into scratch if need be.
func (b *Backend) inRegister(value x86.Operand, scratch x86.Reg) x86.Reg {
	if r, ok := value.Reg(); ok {
		return r
	}
	b.Mov(x86.Dword, x86.R(scratch), value)
	return scratch
}

// move copies 32 bits, through a scratch register if both sides are in memory.
func (b *Backend) move(dst, src x86.Operand, scratch x86.Reg) {
	if dst == src {
		return
	}
	if dst.IsMem() && src.IsMem() {
		src = x86.R(b.inRegister(src, scratch))
	}
	b.Mov(x86.Dword, dst, src)
}

// shifted returns a value under the instruction's shift, in scratch if there
// is one to do. With carry, it stores the last bit shifted out.
func (b *Backend) shifted(in *thumb.Inst, value x86.Operand, scratch x86.Reg, carry bool) x86.Operand {
	if in.Amount == 0 {
		return value
	}
	b.move(x86.R(scratch), value, scratch)
	switch op := [...]x86.Shift{x86.Shl, x86.Shr, x86.Sar, x86.Ror, x86.Rcr}[in.Shift]; {
	case op == x86.Rcr:
		b.loadCarry(false)
		b.Shift(op, x86.Dword, scratch, 1)
	case in.Amount == 32: // more than the host shifts at once
		b.Shift(op, x86.Dword, scratch, 31)
		b.Shift(op, x86.Dword, scratch, 1)
	default:
		b.Shift(op, x86.Dword, scratch, in.Amount)
	}
	if carry {
		b.Set(x86.B, flagField(ir.C))
	}
	return x86.R(scratch)
}

// compute emits a data-processing instruction, and stores some of the flags that it sets. It leaves DX alone.
func (b *Backend) compute(result, n, m x86.Operand, in *thumb.Inst, store ir.Flags) {
	if !in.SetFlags && b.addByLea(in, result, n, m) {
		return
	}
	carry := store&ir.C != 0 && !in.Op.SetsAllFlags()
	second := imm(in.Imm)
	inverted := in.Op == thumb.MVN || in.Op == thumb.BIC || in.Op == thumb.ORN
	if in.Rm != thumb.NoReg {
		scratch := x86.CX
		if r, ok := result.Reg(); ok && in.Rn == thumb.NoReg {
			scratch = r
		}
		second = b.shifted(in, m, scratch, carry)
		if inverted {
			b.move(x86.R(scratch), second, scratch)
			second = x86.R(scratch)
			b.Unary(x86.Not, x86.Dword, second)
		}
	} else {
		if carry {
			b.Mov(x86.Byte, flagField(ir.C), imm(in.Imm>>31))
		}
		if inverted {
			second = imm(^in.Imm)
		}
	}

	if in.Op == thumb.MOV || in.Op == thumb.MVN {
		b.move(result, second, x86.CX)
		if in.SetFlags {
			b.setNZ(result, store)
		}
	} else {
		b.combine(in, result, n, second, store)
	}
}

// addByLea adds without touching the host's flags, if the operands allow.
func (b *Backend) addByLea(in *thumb.Inst, result, n, m x86.Operand) bool {
	if in.Op != thumb.ADD && in.Op != thumb.SUB || in.Rd == thumb.PC || in.Rn == thumb.PC {
		return false
	}
	dst, ok := result.Reg()
	switch {
	case !ok:
		return false
	case in.Rm == thumb.NoReg && in.Op == thumb.SUB:
		b.Lea(x86.Dword, dst, x86.Mem(b.inRegister(n, x86.AX), -int32(in.Imm)))
	case in.Rm == thumb.NoReg:
		b.Lea(x86.Dword, dst, x86.Mem(b.inRegister(n, x86.AX), int32(in.Imm)))
	case in.Op == thumb.ADD && in.Shift == thumb.ShiftLSL && in.Amount <= 3:
		b.Lea(x86.Dword, dst, x86.Mem(b.inRegister(n, x86.AX), 0).Indexed(b.inRegister(m, x86.CX), in.Amount))
	default:
		return false
	}
	return true
}

// combine emits a data-processing instruction with two operands.
func (b *Backend) combine(in *thumb.Inst, result, first, second x86.Operand, store ir.Flags) {
	op := [...]x86.ALU{
		thumb.AND: x86.And, thumb.BIC: x86.And, thumb.TST: x86.And, thumb.EOR: x86.Xor, thumb.TEQ: x86.Xor,
		thumb.ORR: x86.Or, thumb.ORN: x86.Or, thumb.ADD: x86.Add, thumb.CMN: x86.Add, thumb.ADC: x86.Adc,
		thumb.SUB: x86.Sub, thumb.RSB: x86.Sub, thumb.SBC: x86.Sbb, thumb.CMP: x86.Cmp,
	}[in.Op]
	borrow := op == x86.Sub || op == x86.Sbb || op == x86.Cmp
	if in.Op == thumb.RSB || !borrow && second == result {
		first, second = second, first
	}
	work := result
	switch _, inRegister := first.Reg(); {
	case in.Op == thumb.TST && (inRegister || first.IsMem()) && !second.IsMem():
		b.Test(x86.Dword, first, second)
		b.setFlags(ir.NZ, store, false)
		return
	case op == x86.Cmp && (inRegister || first.IsMem() && !second.IsMem()):
		work, result = first, first
	case result.IsMem() && (first != result || second.IsMem()), second == result && first != result:
		work = ax()
	}
	b.move(work, first, x86.AX)
	if op == x86.Adc || op == x86.Sbb {
		b.loadCarry(borrow)
	}
	b.Op(op, x86.Dword, work, second)
	b.move(result, work, x86.AX)
	if in.SetFlags && in.Op.SetsAllFlags() {
		b.setFlags(ir.NZCV, store, borrow)
	} else if in.SetFlags {
		b.setFlags(ir.NZ, store, false)
	}
}

// shiftByRegister shifts in 64 bits, where a count of up to 63 comes out as on Arm.
func (b *Backend) shiftByRegister(in *thumb.Inst, store ir.Flags) {
	b.Extend(x86.Dword, x86.CX, x86.Byte, guest(in.Rm), false)
	b.Extend(x86.Qword, x86.AX, x86.Dword, guest(in.Rn), in.Op == thumb.ASR)
	if in.Op == thumb.ROR {
		b.ShiftByCL(x86.Ror, x86.Dword, x86.AX)
		if store&ir.C != 0 {
			done := b.Label()
			b.Test(x86.Dword, cx(), cx())
			b.JumpIf(x86.E, done)
			b.Test(x86.Dword, ax(), ax())
			b.Set(x86.S, flagField(ir.C))
			b.Bind(done)
		}
	} else {
		b.Mov(x86.Dword, dx(), imm(63))
		b.Op(x86.Cmp, x86.Dword, cx(), dx())
		b.Cmov(x86.A, x86.Dword, x86.CX, dx())
		b.shiftWide([...]x86.Shift{thumb.LSL: x86.Shl, thumb.LSR: x86.Shr, thumb.ASR: x86.Sar}[in.Op], store&ir.C != 0)
	}
	b.Mov(x86.Dword, guest(in.Rd), ax())
	b.setNZ(ax(), store)
}

func (b *Backend) shiftWide(op x86.Shift, carry bool) {
	if !carry {
		b.ShiftByCL(op, x86.Qword, x86.AX)
		return
	}
	if op == x86.Shl {
		b.Shift(x86.Shl, x86.Qword, x86.AX, 32)
	}
	b.loadCarry(false)
	b.ShiftByCL(op, x86.Qword, x86.AX)
	b.Set(x86.B, flagField(ir.C))
	if op == x86.Shl {
		b.Shift(x86.Shr, x86.Qword, x86.AX, 32)
	}
}
