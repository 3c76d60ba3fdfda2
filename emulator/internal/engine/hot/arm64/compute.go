package arm64

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/arm64/a64"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// operations holds the host's instruction for each of the guest's, without and with setting
// the flags. Where the host has no form that sets them, the two are the same.
var operations = [...]struct{ plain, setting a64.ALU }{
	thumb.AND: {a64.And, a64.Ands}, thumb.TST: {a64.And, a64.Ands}, thumb.BIC: {a64.Bic, a64.Bics},
	thumb.EOR: {a64.Eor, a64.Eor}, thumb.TEQ: {a64.Eor, a64.Eor},
	thumb.ORR: {a64.Orr, a64.Orr}, thumb.MOV: {a64.Orr, a64.Orr},
	thumb.ORN: {a64.Orn, a64.Orn}, thumb.MVN: {a64.Orn, a64.Orn},
	thumb.ADD: {a64.Add, a64.Adds}, thumb.CMN: {a64.Add, a64.Adds}, thumb.ADC: {a64.Adc, a64.Adcs},
	thumb.SUB: {a64.Sub, a64.Subs}, thumb.CMP: {a64.Sub, a64.Subs}, thumb.SBC: {a64.Sbc, a64.Sbcs},
	thumb.RSB: {a64.Sub, a64.Subs},
}

// compute emits a data-processing instruction, and stores some of the flags that it sets.
func (b *Backend) compute(result a64.Reg, n, m ir.Operand, in *thumb.Inst, store ir.Flags) {
	forms := operations[in.Op]
	op := forms.plain
	if in.SetFlags {
		op = forms.setting
	}
	if in.Op == thumb.ADC || in.Op == thumb.SBC {
		b.evaluate(thumb.CS, ir.NZCV)
	}
	carry := store&ir.C != 0 && !in.Op.SetsAllFlags()
	if first := b.source(n, t0); in.Rm == thumb.NoReg {
		b.withImmediate(op, result, first, in, carry)
	} else {
		b.withRegister(op, result, first, b.source(m, t1), in, carry)
	}

	switch {
	case !in.SetFlags:
	case in.Op.SetsAllFlags():
		b.setFlags(ir.NZCV, store)
	case op != forms.plain:
		b.setFlags(ir.NZ, store)
	case in.Op == thumb.TEQ: // it has no other purpose, so a condition is about to test them
		b.Op(a64.Ands, a64.W, a64.ZR, result, result)
		b.setFlags(ir.NZ, store)
	default:
		b.setNZ(result, store)
	}
}

// source returns a register that holds an operand. An absent one is 0.
func (b *Backend) source(o ir.Operand, temporary a64.Reg) a64.Reg {
	if o.Kind == ir.Absent {
		return a64.ZR
	}
	return b.value(ir.Word, o, temporary)
}

func (b *Backend) withImmediate(op a64.ALU, result, first a64.Reg, in *thumb.Inst, carry bool) {
	if bit := int64(1) << bitOf(ir.C); carry && in.Imm>>31 != 0 {
		b.withConstant(a64.Orr, a64.W, flagsReg, flagsReg, bit)
	} else if carry {
		b.withConstant(a64.Bic, a64.W, flagsReg, flagsReg, bit)
	}
	switch v := int64(int32(in.Imm)); {
	case in.Op == thumb.MOV:
		b.MovImm(a64.W, result, v)
	case in.Op == thumb.MVN:
		b.MovImm(a64.W, result, ^v)
	case in.Op == thumb.RSB && v == 0:
		b.Op(op, a64.W, result, a64.ZR, first)
	case in.Op == thumb.RSB:
		b.Op(op, a64.W, result, b.value(ir.Word, ir.Imm(in.Imm), valueReg), first)
	default:
		b.withConstant(op, a64.W, result, first, v)
	}
}

func (b *Backend) withRegister(op a64.ALU, result, first, source a64.Reg, in *thumb.Inst, carry bool) {
	second, shift, amount := source, a64.Shift(in.Shift), in.Amount
	switch {
	case in.Shift == thumb.ShiftRRX:
		b.Shift(a64.Lsr, a64.W, valueReg, flagsReg, bitOf(ir.C))
		b.Extr(a64.W, addressReg, valueReg, source, 1)
		second, shift, amount = addressReg, a64.Lsl, 0
	case amount == 32 && shift == a64.Lsr: // more than the host shifts at once
		second, amount = a64.ZR, 0
	case amount == 32:
		amount = 31
	}
	if amount != 0 && (!op.Takes(shift) || in.Op == thumb.RSB) {
		b.Shift(shift, a64.W, addressReg, second, amount)
		second, amount = addressReg, 0
	}
	if amount == 0 {
		shift = a64.Lsl
	}

	if carry && in.Shift == thumb.ShiftLSL {
		b.storeCarry(source, 32-in.Amount)
	} else if carry {
		b.storeCarry(source, in.Amount-1)
	}
	if in.Op == thumb.RSB {
		first, second = second, first
	}
	b.OpShifted(op, a64.W, result, first, second, shift, amount)
}

// shiftByRegister emits a shift by the low byte of a register. The host takes the count modulo the width.
func (b *Backend) shiftByRegister(in *thumb.Inst, store ir.Flags) {
	d, n, count := a64.Reg(in.Rd), a64.Reg(in.Rn), a64.Reg(in.Rm)
	shift := [...]a64.Shift{thumb.LSL: a64.Lsl, thumb.LSR: a64.Lsr, thumb.ASR: a64.Asr, thumb.ROR: a64.Ror}[in.Op]
	const from32, from64 = 0xE0, 0xC0 // the bits of a count that make it so much or more
	switch {
	case shift == a64.Ror && store&ir.C != 0:
		b.withConstant(a64.Ands, a64.W, a64.ZR, count, 0xFF)
		b.ShiftBy(shift, a64.W, d, n, count)
		b.Shift(a64.Lsl, a64.W, t0, flagsReg, 31-bitOf(ir.C))
		b.Csel(a64.W, t0, t0, d, a64.EQ)
		b.storeCarry(t0, 31)
	case shift == a64.Ror:
		b.ShiftBy(shift, a64.W, d, n, count)
	case store&ir.C != 0:
		b.limitCount(count, from64)
		b.shiftWithCarry(shift, d, n)
	case shift == a64.Asr:
		b.limitCount(count, from32)
		b.ShiftBy(shift, a64.W, d, n, t1)
	default:
		b.withConstant(a64.Ands, a64.W, a64.ZR, count, from32)
		b.ShiftBy(shift, a64.W, t0, n, count)
		b.Csel(a64.W, d, t0, a64.ZR, a64.EQ)
	}
	if in.SetFlags {
		b.setNZ(d, store)
	}
}

// limitCount copies a count to T1, or the greatest that the host can shift by if any of some bits is set.
func (b *Backend) limitCount(count a64.Reg, excess int64) {
	b.withConstant(a64.Ands, a64.W, a64.ZR, count, excess)
	b.Csinv(t1, count, a64.ZR, a64.EQ)
}

// shiftWithCarry shifts by T1 in 64 bits. The old carry lies just beyond the end that the bits leave
// by, so that place holds the new carry afterwards, even if the count is 0.
func (b *Backend) shiftWithCarry(shift a64.Shift, d, n a64.Reg) {
	b.Extract(a64.W, t2, flagsReg, bitOf(ir.C), 1, false)
	if shift == a64.Lsl {
		b.OpShifted(a64.Orr, a64.X, t0, n, t2, a64.Lsl, 32)
		b.ShiftBy(shift, a64.X, t0, t0, t1)
		b.storeCarry(t0, 32)
		b.Mov(a64.W, d, t0)
		return
	}
	if shift == a64.Asr {
		b.Extract(a64.X, t0, n, 0, 32, true)
		n = t0
	}
	b.OpShifted(a64.Orr, a64.X, t0, t2, n, a64.Lsl, 1)
	b.ShiftBy(shift, a64.X, t0, t0, t1)
	b.storeCarry(t0, 0)
	b.Extract(a64.X, d, t0, 1, 32, false)
}
