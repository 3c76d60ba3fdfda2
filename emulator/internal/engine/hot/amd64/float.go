package amd64

import (
	"math"
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/amd64/x86"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// Both architectures follow IEEE 754, so the host's results and exception flags
// are the guest's, but for two cases that are handed back: a NaN, whose bits differ,
// and a product that rounds to the least normal number, which only Arm calls an underflow.
//
// The host's own flush-to-zero mode sets other flags than Arm's, so it is not used. For firmware that
// uses that mode, every subnormal operand and result is handed back too. By then the host may have set
// its inexact flag for the result, which Arm does not do when it flushes. So in that mode translated
// code only runs once the guest's flag is set anyway, which nearly every computation soon sees to.

// Fields of FPSCR, and the bits of MXCSR that they correspond to.
const (
	fpscrDZC, fpscrOFC, fpscrUFC, fpscrIXC = 1 << 1, 1 << 2, 1 << 3, 1 << 4
	fpscrRMode                             = 22
	fpscrFZ                                = 1 << 24

	mxcsrFlagShift = 1 // ZE, OE, UE and PE lie in the same order, one bit higher
	mxcsrRounding  = 13
	mxcsrDefault   = 0x1F80

	signBit     = 1 << 31
	leastNormal = 0x00800000
)

func single(s thumb.SReg) x86.Operand { return operand(ir.Single(s)) }

func fpscr() x86.Operand { return operand(ir.FPSCR()) }

// mxcsr returns the place through which that register is read and written.
func mxcsr() x86.Operand { return operand(ir.Field(unsafe.Offsetof(shared.State{}.HostFP))) }

// emitStartFloat emits the routine that gives the host the guest's rounding mode.
func (b *Backend) emitStartFloat() {
	done := b.Label()
	b.Test(x86.Dword, fpscr(), imm(fpscrFZ))
	if b.flushesToZero {
		start := b.Label()
		b.JumpIf(x86.E, start)
		b.Test(x86.Dword, fpscr(), imm(fpscrIXC))
		b.JumpIf(x86.E, done)
		b.Bind(start)
	} else {
		b.JumpIf(x86.NE, done)
	}

	const modes = 0b11_01_10_00 // up and down change places
	b.Mov(x86.Dword, cx(), fpscr())
	b.Shift(x86.Shr, x86.Dword, x86.CX, fpscrRMode-1)
	b.Op(x86.And, x86.Dword, cx(), imm(3<<1))
	b.Mov(x86.Dword, dx(), imm(modes<<mxcsrRounding))
	b.ShiftByCL(x86.Shr, x86.Dword, x86.DX)
	b.Op(x86.And, x86.Dword, dx(), imm(3<<mxcsrRounding))
	b.Op(x86.Or, x86.Dword, dx(), imm(mxcsrDefault))
	b.Mov(x86.Dword, mxcsr(), dx())
	b.Ldmxcsr(mxcsr())
	b.Mov(x86.Byte, operand(ir.FPLive()), imm(1))
	b.Bind(done)
	b.Ret()
}

// emitEndFloat adds the host's exception flags to FPSCR, and gives Go its rounding mode back.
func (b *Backend) emitEndFloat() {
	done := b.Label()
	b.Op(x86.Cmp, x86.Byte, operand(ir.FPLive()), imm(0))
	b.JumpIf(x86.E, done)
	b.Stmxcsr(mxcsr())
	b.extract(x86.Dword, x86.CX, mxcsr(), mxcsrFlagShift, 32-mxcsrFlagShift, false)
	b.Op(x86.And, x86.Dword, cx(), imm(fpscrDZC|fpscrOFC|fpscrUFC|fpscrIXC))
	b.Op(x86.Or, x86.Dword, fpscr(), cx())
	b.Mov(x86.Dword, mxcsr(), imm(mxcsrDefault))
	b.Ldmxcsr(mxcsr())
	b.Mov(x86.Byte, operand(ir.FPLive()), imm(0))
	b.Bind(done)
}

// MayRefuse reports whether an instruction can meet a number that it has to hand back.
func (b *Backend) MayRefuse(in *thumb.Inst) bool {
	class := in.Op.Class()
	return class == thumb.ClassFloatArithmetic || class == thumb.ClassFloatCompare || class == thumb.ClassFloatToInteger && b.flushesToZero
}

// refuseSubnormal goes to a label if a word holds a subnormal number, or, with orLeast, the least normal one.
func (b *Backend) refuseSubnormal(word x86.Reg, orLeast bool, refused label.Label) {
	limit := leastNormal<<1 - 1
	if orLeast {
		limit++
	}
	b.Lea(x86.Dword, x86.CX, x86.Mem(word, -1).Indexed(word, 0)) // this drops the sign, and makes zero the greatest
	b.Op(x86.Cmp, x86.Dword, cx(), imm(limit))
	b.JumpIf(x86.B, refused)
}

// checkOperands refuses an instruction if flush-to-zero mode would change any of its operands.
func (b *Backend) checkOperands(in *thumb.Inst, refused label.Label) {
	operands := [...]thumb.SReg{in.Sn, in.Sm, thumb.NoSReg}
	switch in.Op {
	case thumb.VCMP, thumb.VCMPE, thumb.VMLA, thumb.VMLS, thumb.VNMLA, thumb.VNMLS, thumb.VFMA, thumb.VFMS, thumb.VFNMA, thumb.VFNMS:
		operands[2] = in.Sd
	default:
	}
	for _, s := range operands {
		if s != thumb.NoSReg && b.notSubnormal>>s&1 == 0 {
			b.Mov(x86.Dword, ax(), single(s))
			b.refuseSubnormal(x86.AX, false, refused)
			b.notSubnormal |= 1 << s
		}
	}
}

// overwriteSingle notes a write to a place, which may be one of the guest's floating-point registers.
func (b *Backend) overwriteSingle(place ir.Operand) {
	if s := uint64(place.Value-ir.Single(0).Value) / 4; place.InMemory() && !place.Indexed {
		b.notSubnormal &^= 1 << s
	}
}

func (b *Backend) float(in *thumb.Inst, refused label.Label) {
	if b.flushesToZero && b.MayRefuse(in) {
		b.checkOperands(in, refused)
	}
	switch in.Op.Class() {
	case thumb.ClassFloatArithmetic:
		b.floatArithmetic(in, refused)
		b.notSubnormal |= 1 << in.Sd
	case thumb.ClassFloatCompare:
		b.floatCompare(in, refused)
	case thumb.ClassFloatToInteger:
		b.toInteger(in)
		b.notSubnormal &^= 1 << in.Sd
	case thumb.ClassFloatFromInteger:
		b.fromInteger(in)
		b.notSubnormal |= 1 << in.Sd
	default:
		b.floatFlags()
	}
}

// floatArithmetic computes in X0.
func (b *Backend) floatArithmetic(in *thumb.Inst, refused label.Label) {
	rounded := func() {
		b.MovdFrom(ax(), x86.X0)
		if b.flushesToZero {
			b.refuseSubnormal(x86.AX, true, refused)
			return
		}
		b.Lea(x86.Dword, x86.CX, x86.Mem(x86.AX, 0).Indexed(x86.AX, 0))
		b.Op(x86.Cmp, x86.Dword, cx(), imm(leastNormal<<1))
		b.JumpIf(x86.E, refused)
	}
	switch op := in.Op; {
	case op == thumb.VSQRT:
		b.SSE(x86.Movss, x86.X0, single(in.Sm))
		b.SSE(x86.Sqrtss, x86.X0, x86.R(x86.X0))
	case op.Is(thumb.Fused):
		b.SSE(x86.Movss, x86.X0, single(in.Sd))
		b.SSE(x86.Movss, x86.X1, single(in.Sn))
		b.FMA(fusedForm(op), x86.X0, x86.X1, single(in.Sm))
		rounded()
	default:
		b.SSE(x86.Movss, x86.X0, single(in.Sn))
		switch op {
		case thumb.VADD:
			b.SSE(x86.Addss, x86.X0, single(in.Sm))
		case thumb.VSUB:
			b.SSE(x86.Subss, x86.X0, single(in.Sm))
		case thumb.VDIV:
			b.SSE(x86.Divss, x86.X0, single(in.Sm))
			rounded()
		default:
			b.SSE(x86.Mulss, x86.X0, single(in.Sm))
			rounded()
			b.afterProduct(in)
		}
	}
	switch in.Op {
	case thumb.VADD, thumb.VSUB, thumb.VMLA, thumb.VMLS, thumb.VNMLA, thumb.VNMLS: // these end with a sum
		if b.flushesToZero {
			rounded()
		}
	default:
	}
	b.SSE(x86.Ucomiss, x86.X0, x86.R(x86.X0))
	b.JumpIf(x86.P, refused)
	b.MovdFrom(single(in.Sd), x86.X0)
}

// fusedForm returns the host's fused multiply-add with the same signs as op. The
// names differ: Arm's N negates the accumulator as well, and x86's only the product.
func fusedForm(op thumb.Op) x86.FMA {
	return [...]x86.FMA{thumb.VFMA: x86.Fmadd, thumb.VFMS: x86.Fnmadd, thumb.VFNMA: x86.Fnmsub, thumb.VFNMS: x86.Fmsub}[op]
}

// afterProduct negates and accumulates a rounded product, which is in X0 and EAX.
func (b *Backend) afterProduct(in *thumb.Inst) {
	if in.Op == thumb.VNMUL || in.Op == thumb.VMLS || in.Op == thumb.VNMLA {
		b.Op(x86.Xor, x86.Dword, ax(), imm(-signBit))
		b.SSE(x86.Movd, x86.X0, ax())
	}
	switch in.Op {
	case thumb.VMLA, thumb.VMLS:
		b.SSE(x86.Addss, x86.X0, single(in.Sd))
	case thumb.VNMLA, thumb.VNMLS:
		b.SSE(x86.Subss, x86.X0, single(in.Sd))
	default:
	}
}

func (b *Backend) floatCompare(in *thumb.Inst, refused label.Label) {
	const greater, equal, less = 0b0010 << 28, 0b0110 << 28, uint32(0b1000 << 28) // NZCV
	other := x86.R(x86.X1)
	if in.Sm == thumb.NoSReg {
		b.SSE(x86.Xorps, x86.X1, other)
	} else {
		other = single(in.Sm)
	}
	b.SSE(x86.Movss, x86.X0, single(in.Sd))
	b.SSE(x86.Ucomiss, x86.X0, other)
	b.JumpIf(x86.P, refused)
	b.Mov(x86.Dword, ax(), imm(greater))
	b.Mov(x86.Dword, cx(), imm(equal))
	b.Cmov(x86.E, x86.Dword, x86.AX, cx())
	b.Mov(x86.Dword, cx(), imm(less))
	b.Cmov(x86.B, x86.Dword, x86.AX, cx())
	b.Mov(x86.Dword, cx(), fpscr())
	b.Op(x86.And, x86.Dword, cx(), imm(1<<28-1))
	b.Op(x86.Or, x86.Dword, cx(), ax())
	b.Mov(x86.Dword, fpscr(), cx())
}

// floatFlags spreads the top four bits of FPSCR over the four bytes from N on.
func (b *Backend) floatFlags() {
	b.Mov(x86.Dword, ax(), fpscr())
	b.Shift(x86.Shr, x86.Dword, x86.AX, 28)
	b.Multiply(x86.Dword, x86.AX, imm(0x08040201))
	b.Shift(x86.Shr, x86.Dword, x86.AX, 3)
	b.Op(x86.And, x86.Dword, ax(), imm(0x01010101))
	b.Mov(x86.Dword, flagField(ir.N), ax())
}

// scale multiplies X0 by a power of two.
func (b *Backend) scale(exponent int) {
	if exponent != 0 {
		b.Mov(x86.Dword, ax(), imm(math.Float32bits(float32(math.Ldexp(1, exponent)))))
		b.SSE(x86.Movd, x86.X1, ax())
		b.SSE(x86.Mulss, x86.X0, x86.R(x86.X1))
	}
}

func (b *Backend) toInteger(in *thumb.Inst) {
	_, fraction := ir.FixedPoint(in)
	b.SSE(x86.Movss, x86.X0, single(in.Sm))
	b.scale(int(fraction))
	if in.Op == thumb.VCVTRToS32 || in.Op == thumb.VCVTRToU32 {
		b.SSE(x86.Cvtss2si, x86.AX, x86.R(x86.X0))
	} else {
		b.SSE(x86.Cvttss2si, x86.AX, x86.R(x86.X0))
	}
	b.Mov(x86.Dword, single(in.Sd), ax())
}

func (b *Backend) fromInteger(in *thumb.Inst) {
	width, fraction := ir.FixedPoint(in)
	b.extract(x86.Qword, x86.AX, single(in.Sm), 0, width, in.Op.Is(thumb.SignedInteger))
	b.SSE(x86.Xorps, x86.X0, x86.R(x86.X0))
	b.SSE(x86.Cvtsi2ss, x86.X0, ax())
	b.scale(-int(fraction))
	b.MovdFrom(single(in.Sd), x86.X0)
}
