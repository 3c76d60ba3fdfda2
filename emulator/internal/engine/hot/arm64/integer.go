package arm64

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/arm64/a64"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
)

func width(size ir.Size) a64.Width {
	if size == ir.Long {
		return a64.X
	}
	return a64.W
}

// value returns a register that holds an operand. It loads the temporary if it has to.
func (b *Backend) value(size ir.Size, o ir.Operand, temporary a64.Reg) a64.Reg {
	switch {
	case o.Kind == ir.Memory:
		b.access(a64.Load(uint8(size)), temporary, o)
	case o.Kind == ir.Constant:
		b.MovImm(width(size), temporary, o.Value)
	case o.Reg >= ir.Counter0:
		b.FmovTo(a64.W, temporary, hostReg(o.Reg))
	default:
		return hostReg(o.Reg)
	}
	return temporary
}

// values returns registers that hold both sources of an instruction.
func (b *Backend) values(in *ir.Inst) (x, y a64.Reg) {
	return b.value(in.Size, in.A, valueReg), b.value(in.Size, in.B, addressReg)
}

// binary computes d = x op y.
func (b *Backend) binary(op a64.ALU, size ir.Size, d a64.Reg, x, y ir.Operand) {
	n := b.value(size, x, valueReg)
	if y.Kind == ir.Constant {
		b.withConstant(op, width(size), d, n, y.Value)
	} else {
		b.Op(op, width(size), d, n, b.value(size, y, addressReg))
	}
}

// withConstant computes d = n op v.
func (b *Backend) withConstant(op a64.ALU, w a64.Width, d, n a64.Reg, v int64) {
	if b.TryImm(op, w, d, n, v) {
		return
	}
	m := a64.ZR
	if v != 0 {
		m = valueReg
		if n == valueReg {
			m = addressReg
		}
		b.MovImm(w, m, v)
	}
	b.Op(op, w, d, n, m)
}

// integer emits an integer operation of the IR.
func (b *Backend) integer(in *ir.Inst) {
	w, dst := width(in.Size), hostReg(in.Dst.Reg)
	switch in.Op {
	case ir.Move:
		b.move(in.Size, in.Dst, in.A)
	case ir.Increment:
		b.FP(a64.AddWords, dst, dst, oneVector)
	case ir.Extract:
		b.extract(w, dst, in.A, in.Shift, in.Width, in.Signed)
	case ir.Insert:
		if in.A.Kind == ir.Constant && in.Shift == 16 && in.Width == 16 {
			b.Movk(a64.W, dst, uint16(in.A.Value), 1)
		} else {
			b.Insert(a64.W, dst, b.value(ir.Word, in.A, valueReg), in.Shift, in.Width)
		}
	case ir.Sum:
		n := hostReg(in.A.Reg)
		if in.B.Kind != ir.Absent {
			b.OpShifted(a64.Add, w, dst, n, hostReg(in.B.Reg), a64.Lsl, in.Shift)
			n = dst
		}
		b.add(w, dst, n, int64(in.Imm), valueReg)
	case ir.Add, ir.Sub, ir.And, ir.Or, ir.Xor:
		op := [...]a64.ALU{ir.Add: a64.Add, ir.Sub: a64.Sub, ir.And: a64.And, ir.Or: a64.Orr, ir.Xor: a64.Eor}[in.Op]
		if in.Dst.InMemory() {
			b.binary(op, in.Size, valueReg, in.A, in.B)
			b.access(a64.Store(uint8(in.Size)), valueReg, in.Dst)
		} else {
			b.binary(op, in.Size, dst, in.A, in.B)
		}
	case ir.AddChecked:
		b.binary(a64.Adds, ir.Word, dst, in.A, in.B)
		b.cond = a64.VS
	case ir.AddPair:
		high, sum := hostReg(in.A.Reg), hostReg(in.B.Reg)
		b.Op(a64.Add, a64.X, sum, sum, dst)
		b.Mov(a64.W, dst, sum)
		b.Shift(a64.Lsr, a64.X, sum, sum, 32)
		b.Op(a64.Add, a64.W, high, high, sum)
	case ir.Multiply, ir.Divide:
		op := a64.Mul
		if in.Op == ir.Divide && in.Signed {
			op = a64.Sdiv
		} else if in.Op == ir.Divide {
			op = a64.Udiv
		}
		x, y := b.values(in)
		b.Binary(op, w, dst, x, y)
	case ir.ShiftLeft, ir.ShiftRight, ir.ShiftRightSigned, ir.RotateRight:
		shift, n := a64.Shift(in.Op-ir.ShiftLeft), b.value(in.Size, in.A, valueReg)
		if in.B.Kind == ir.Register {
			b.ShiftBy(shift, w, dst, n, hostReg(in.B.Reg))
		} else {
			b.Shift(shift, w, dst, n, uint8(in.B.Value))
		}
	case ir.Negate:
		b.Op(a64.Sub, w, dst, a64.ZR, b.value(in.Size, in.A, valueReg))
	case ir.Invert:
		b.Op(a64.Orn, w, dst, a64.ZR, b.value(in.Size, in.A, valueReg))
	case ir.SumDifferences:
		x, y := b.values(in)
		b.FmovFrom(a64.W, 0, x)
		b.FmovFrom(a64.W, 1, y)
		b.FP(a64.UabdBytes, 0, 0, 1)
		b.FPUnary(a64.UaddlvBytes, 0, 0)
		b.FmovTo(a64.W, dst, 0)
	default:
		op := [...]a64.Plain{ir.LeadingZeros: a64.Clz, ir.ReverseBytes: a64.Rev, ir.ReverseBits: a64.Rbit}[in.Op]
		b.Unary(op, w, dst, b.value(in.Size, in.A, valueReg))
	}
}

func (b *Backend) move(size ir.Size, dst, src ir.Operand) {
	switch {
	case !dst.InMemory():
		d := hostReg(dst.Reg)
		if r := b.value(size, src, d); r != d {
			b.Mov(width(size), d, r)
		}
	case src == ir.Imm(0):
		b.access(a64.Store(uint8(size)), a64.ZR, dst)
	default:
		b.access(a64.Store(uint8(size)), b.value(size, src, valueReg), dst)
	}
}

// extract puts a field of a word in d, and extends it to a width.
func (b *Backend) extract(w a64.Width, d a64.Reg, src ir.Operand, lsb, bits uint8, signed bool) {
	switch whole := src.InMemory() && lsb == 0 && (bits == 8 || bits == 16 || bits == 32); {
	case whole && signed && bits < w.Bits():
		b.access(a64.LoadSigned(bits/8, w), d, src)
	case whole:
		b.access(a64.Load(bits/8), d, src)
	default:
		b.Extract(w, d, b.value(ir.Word, src, d), lsb, bits, signed)
	}
}
