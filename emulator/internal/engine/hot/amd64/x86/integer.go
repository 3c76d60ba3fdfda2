package x86

import (
	"encoding/binary"

	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
)

// An ALU is a two-operand integer operation.
type ALU uint8

// The operations, in the order of their encoding.
const (
	Add ALU = iota
	Or
	Adc
	Sbb
	And
	Sub
	Xor
	Cmp
)

// Op computes dst op= src. At most one of them is in memory.
func (a *Asm) Op(op ALU, size Size, dst, src Operand) {
	a.FlagWrites++
	switch {
	case src.kind == register:
		a.sized(size, opcode(op)<<3, src.base, dst)
	case src.kind == memory:
		a.sized(size, opcode(op)<<3|2, dst.base, src)
	case size != Byte && fitsByte(src.value):
		a.encode(size, 0x83, Reg(op), dst, false)
		a.immediate(Byte, src.value)
	default:
		a.sized(size, 0x80, Reg(op), dst)
		a.immediate(size, src.value)
	}
}

// Test sets the flags by dst & src. The source is not in memory.
func (a *Asm) Test(size Size, dst, src Operand) {
	a.FlagWrites++
	if src.kind == register {
		a.sized(size, 0x84, src.base, dst)
		return
	}
	a.sized(size, 0xF6, 0, dst)
	a.immediate(size, src.value)
}

// Mov copies src to dst. At most one of them is in memory.
func (a *Asm) Mov(size Size, dst, src Operand) {
	switch {
	case src.kind == register:
		a.sized(size, 0x88, src.base, dst)
	case src.kind == memory:
		a.sized(size, 0x8A, dst.base, src)
	case dst.kind == register && size == Dword:
		a.withReg(size, 0xB8, dst.base)
		a.immediate(size, src.value)
	default:
		a.sized(size, 0xC6, 0, dst)
		a.immediate(size, src.value)
	}
}

// Mov64 loads a 64-bit constant.
func (a *Asm) Mov64(dst Reg, v uint64) {
	a.withReg(Qword, 0xB8, dst)
	a.code = binary.LittleEndian.AppendUint64(a.code, v)
}

// withReg emits an instruction that has its register in the opcode.
func (a *Asm) withReg(size Size, op opcode, r Reg) {
	if rex := byte(r>>3) | byte(size&Qword); rex != 0 {
		a.bytes(0x40 | rex)
	}
	if escape := byte(op >> 8); escape != 0 {
		a.bytes(escape)
	}
	a.bytes(byte(op) | byte(r&7))
}

// Extend widens src from one size to another, which is Dword or Qword.
func (a *Asm) Extend(to Size, dst Reg, from Size, src Operand, signed bool) {
	switch {
	case from != Dword:
		op := opcode(0x0FB6) + opcode(from/Word)
		if signed {
			op += 8
		}
		a.encode(to, op, dst, src, from == Byte && src.kind == register)
	case signed && to == Qword:
		a.encode(Qword, 0x63, dst, src, false)
	default:
		a.Mov(Dword, R(dst), src)
	}
}

// Lea computes the address of a memory operand.
func (a *Asm) Lea(size Size, dst Reg, addr Operand) { a.encode(size, 0x8D, dst, addr, false) }

// A Shift is a shift or a rotation.
type Shift uint8

// The shifts, by their encoding.
const (
	Ror Shift = 1
	Rcr Shift = 3
	Shl Shift = 4
	Shr Shift = 5
	Sar Shift = 7
)

// Shift shifts by a constant.
func (a *Asm) Shift(op Shift, size Size, dst Reg, count uint8) {
	a.FlagWrites++
	a.sized(size, 0xC0, Reg(op), R(dst))
	a.bytes(count)
}

// ShiftByCL shifts by CL. A count of 0 leaves the flags as they are.
func (a *Asm) ShiftByCL(op Shift, size Size, dst Reg) {
	a.FlagWrites++
	a.sized(size, 0xD2, Reg(op), R(dst))
}

// A Unary is an operation with one operand. Multiplications and divisions also
// use AX and DX.
type Unary uint8

// The operations, by their encoding.
const (
	Not Unary = iota + 2
	Neg
	Mul
	Imul
	Div
	Idiv
)

// Unary applies an operation with one operand.
func (a *Asm) Unary(op Unary, size Size, o Operand) {
	a.FlagWrites++
	a.sized(size, 0xF6, Reg(op), o)
}

// Multiply computes dst *= src, keeping the low half.
func (a *Asm) Multiply(size Size, dst Reg, src Operand) {
	a.FlagWrites++
	if src.kind != immediate {
		a.encode(size, 0x0FAF, dst, src, false)
		return
	}
	a.encode(size, 0x69, dst, R(dst), false)
	a.immediate(size, src.value)
}

// Lzcnt counts the leading zeros of 32 bits.
func (a *Asm) Lzcnt(dst Reg, src Operand) {
	a.FlagWrites++
	a.encode(Dword, 0xF30FBD, dst, src, false)
}

// Bswap reverses the bytes of 32 bits.
func (a *Asm) Bswap(r Reg) { a.withReg(Dword, 0x0FC8, r) }

// Cdq extends the sign of EAX into EDX.
func (a *Asm) Cdq() { a.bytes(0x99) }

// Cmc complements the carry flag.
func (a *Asm) Cmc() {
	a.FlagWrites++
	a.bytes(0xF5)
}

// A Cond is a condition on the flags.
type Cond uint8

// The conditions, in the order of their encoding.
const (
	O Cond = iota
	NO
	B
	AE
	E
	NE
	BE
	A
	S
	NS
	P
	NP
	L
	GE
	LE
	G
)

// Not returns the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// Set writes 1 to a byte if the condition holds, and otherwise 0.
func (a *Asm) Set(c Cond, dst Operand) {
	a.encode(Dword, 0x0F90|opcode(c), 0, dst, dst.kind == register)
}

// Cmov copies src if the condition holds.
func (a *Asm) Cmov(c Cond, size Size, dst Reg, src Operand) {
	a.encode(size, 0x0F40|opcode(c), dst, src, false)
}

// JumpIf jumps if the condition holds.
func (a *Asm) JumpIf(c Cond, l label.Label) {
	const shortSize = 2
	target, bound := a.Offset(l)
	if back := target - a.Here() - shortSize; bound && fitsByte(back) {
		a.bytes(0x70|byte(c), byte(back))
		return
	}
	a.bytes(0x0F, 0x80|byte(c))
	a.relative(l)
}

// Jump jumps to a label.
func (a *Asm) Jump(l label.Label) {
	a.bytes(0xE9)
	a.relative(l)
}

// JumpVia jumps to the address that an operand holds.
func (a *Asm) JumpVia(o Operand) { a.encode(Dword, 0xFF, 4, o, false) }

// Call calls a label.
func (a *Asm) Call(l label.Label) {
	a.FlagWrites++
	a.bytes(0xE8)
	a.relative(l)
}

// Nop does nothing.
func (a *Asm) Nop() { a.bytes(0x90) }

// Ret returns.
func (a *Asm) Ret() { a.bytes(0xC3) }
