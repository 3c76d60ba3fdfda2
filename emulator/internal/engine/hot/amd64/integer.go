package amd64

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/amd64/x86"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
)

// integer emits an integer operation of the IR.
func (b *Backend) integer(in *ir.Inst) {
	size, dst, x, y := x86.Size(in.Size), hostReg(in.Dst.Reg), operand(in.A), operand(in.B)
	switch in.Op {
	case ir.Move:
		b.overwriteSingle(in.Dst)
		switch {
		case in.A.Kind == ir.Register && in.A.Reg >= ir.Counter0:
			b.MovdFrom(operand(in.Dst), hostReg(in.A.Reg))
		case in.A.Kind == ir.Constant && in.A != ir.Imm(int32(in.A.Value)):
			b.Mov64(dst, uint64(in.A.Value))
		default:
			b.Mov(size, operand(in.Dst), x)
		}
	case ir.Increment:
		b.SSE(x86.Psubd, dst, x86.R(minusOne))
	case ir.Extract:
		b.extract(size, dst, x, in.Shift, in.Width, in.Signed)
	case ir.Insert:
		b.insert(operand(in.Dst), in.A, in.Shift, in.Width)
	case ir.Sum:
		sum := x86.Mem(hostReg(in.A.Reg), in.Imm)
		if in.B.Kind != ir.Absent {
			sum = sum.Indexed(hostReg(in.B.Reg), in.Shift)
		}
		b.Lea(size, dst, sum)
	case ir.Add, ir.Sub, ir.And, ir.Or, ir.Xor, ir.Multiply:
		b.binary(in.Op, size, operand(in.Dst), x, y)
	case ir.AddChecked:
		b.binary(ir.Add, x86.Dword, operand(in.Dst), x, y)
		b.cond = x86.O
	case ir.AddPair:
		b.Mov(x86.Qword, dx(), y)
		b.Shift(x86.Shr, x86.Qword, x86.DX, 32)
		b.Op(x86.Add, x86.Dword, operand(in.Dst), y)
		b.Op(x86.Adc, x86.Dword, x, dx())
	case ir.Divide:
		b.divide(x, y, in.Signed)
	case ir.ShiftLeft, ir.ShiftRight, ir.ShiftRightSigned, ir.RotateRight:
		op := [...]x86.Shift{ir.ShiftLeft: x86.Shl, ir.ShiftRight: x86.Shr, ir.ShiftRightSigned: x86.Sar, ir.RotateRight: x86.Ror}[in.Op]
		b.load(size, dst, x)
		if in.B.Kind == ir.Register {
			b.ShiftByCL(op, size, dst)
		} else {
			b.Shift(op, size, dst, uint8(in.B.Value))
		}
	case ir.LeadingZeros:
		b.Lzcnt(dst, x)
	case ir.SumDifferences:
		b.SSE(x86.Movd, x86.X0, x)
		b.SSE(x86.Movd, x86.X1, y)
		b.SSE(x86.Psadbw, x86.X0, x86.R(x86.X1))
		b.MovdFrom(x86.R(dst), x86.X0)
	default:
		b.load(size, dst, x)
		b.inPlace(in.Op, size, dst)
	}
}

// load copies a value to a register, unless it is there already.
func (b *Backend) load(size x86.Size, dst x86.Reg, src x86.Operand) {
	if src != x86.R(dst) {
		b.Mov(size, x86.R(dst), src)
	}
}

// binary makes an operation with three operands from the host's, which have two.
func (b *Backend) binary(op ir.Op, size x86.Size, dst, x, y x86.Operand) {
	if dst == y && dst != x {
		if op == ir.Sub {
			b.Unary(x86.Neg, size, dst)
			op = ir.Add
		}
		x, y = y, x
	}
	if dst != x {
		b.Mov(size, dst, x)
	}
	if r, _ := dst.Reg(); op == ir.Multiply {
		b.Multiply(size, r, y)
		return
	}
	b.Op([...]x86.ALU{ir.Add: x86.Add, ir.Sub: x86.Sub, ir.And: x86.And, ir.Or: x86.Or, ir.Xor: x86.Xor}[op], size, dst, y)
}

func (b *Backend) divide(dividend, divisor x86.Operand, signed bool) {
	b.load(x86.Dword, x86.AX, dividend)
	if signed {
		b.Cdq()
		b.Unary(x86.Idiv, x86.Dword, divisor)
	} else {
		b.Op(x86.Xor, x86.Dword, dx(), dx())
		b.Unary(x86.Div, x86.Dword, divisor)
	}
}

// inPlace applies an operation with one source to a register.
func (b *Backend) inPlace(op ir.Op, size x86.Size, r x86.Reg) {
	switch op {
	case ir.Negate:
		b.Unary(x86.Neg, size, x86.R(r))
	case ir.Invert:
		b.Unary(x86.Not, size, x86.R(r))
	case ir.ReverseBytes:
		b.Bswap(r)
	default: // after the bytes, swap nibbles, then pairs, then bits
		b.Bswap(r)
		for i, mask := range [...]uint32{0x0F0F0F0F, 0x33333333, 0x55555555} {
			b.Mov(x86.Dword, cx(), x86.R(r))
			b.Shift(x86.Shr, x86.Dword, r, 4>>i)
			b.Op(x86.And, x86.Dword, x86.R(r), imm(mask))
			b.Op(x86.And, x86.Dword, cx(), imm(mask))
			b.Shift(x86.Shl, x86.Dword, x86.CX, 4>>i)
			b.Op(x86.Or, x86.Dword, x86.R(r), cx())
		}
	}
}

// extract puts a field of a word in dst, and extends it to a size.
func (b *Backend) extract(size x86.Size, dst x86.Reg, src x86.Operand, lsb, width uint8, signed bool) {
	switch bits := 8 * uint8(size); {
	case lsb == 0 && (width == 8 || width == 16 || width == 32):
		b.Extend(size, dst, x86.Size(width/8), src, signed)
	case signed && lsb+width == 32:
		b.Extend(size, dst, x86.Dword, src, true)
		b.Shift(x86.Sar, size, dst, lsb)
	case signed:
		b.load(x86.Dword, dst, src)
		b.Shift(x86.Shl, size, dst, bits-lsb-width)
		b.Shift(x86.Sar, size, dst, bits-width)
	default:
		b.load(x86.Dword, dst, src)
		if lsb != 0 {
			b.Shift(x86.Shr, x86.Dword, dst, lsb)
		}
		if lsb+width != 32 {
			b.Op(x86.And, x86.Dword, x86.R(dst), imm(uint32(1)<<width-1))
		}
	}
}

// insert replaces a field of a word.
func (b *Backend) insert(dst x86.Operand, src ir.Operand, lsb, width uint8) {
	r, inRegister := dst.Reg()
	if inRegister && src.Kind == ir.Constant && lsb == 16 && width == 16 { // this way keeps the flags
		b.Extend(x86.Dword, r, x86.Word, dst, false)
		b.Lea(x86.Dword, r, x86.Mem(r, int32(src.Value<<lsb)))
		return
	}
	field := imm(int32(src.Value << lsb))
	if src.Kind != ir.Constant {
		b.extract(x86.Dword, x86.AX, operand(src), 0, width, false)
		b.Shift(x86.Shl, x86.Dword, x86.AX, lsb)
		field = ax()
	}
	b.Op(x86.And, x86.Dword, dst, imm(^((uint32(1)<<width - 1) << lsb)))
	if field != imm(0) {
		b.Op(x86.Or, x86.Dword, dst, field)
	}
}
