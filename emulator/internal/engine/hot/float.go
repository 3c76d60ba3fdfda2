package hot

import (
	"math"
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

const (
	signBit      = 1 << 31
	roundingMode = 3 << 22 // in FPSCR
	flushToZero  = 1 << 24
)

// startFloat precedes the first floating-point instruction of a block.
func (l *lowering) startFloat() {
	if l.floatStarted {
		return
	}
	l.floatStarted = true
	done, refused := l.Label(), l.refusal()
	l.BranchOn(ir.FPLive(), false, l.detour(func() {
		l.BranchOn(ir.Field(unsafe.Offsetof(layout.FPReady)), false, refused)
		l.Put(ir.Inst{Op: ir.StartFloat})
		l.BranchOn(ir.FPLive(), false, refused)
		l.Jump(done)
	}))
	l.Bind(done)
}

func floatLowerer(in *graph.Instr) func(*lowering, *graph.Instr) {
	switch class := in.Op.Class(); {
	case class == thumb.ClassFloatMove:
		return (*lowering).floatMove
	case class == thumb.ClassFloatToInteger:
		return (*lowering).toInteger
	case class == thumb.ClassFloatFromInteger:
		return (*lowering).fromInteger
	case class == thumb.ClassFloatArithmetic, class == thumb.ClassFloatCompare, in.Op == thumb.VMRS && in.Rt == thumb.NoReg:
		return (*lowering).float
	}
	return nil
}

// float leaves an instruction to the back end.
func (l *lowering) float(in *graph.Instr) {
	op := ir.Inst{Op: ir.Float, Guest: &in.Inst}
	if l.MayRefuse(&in.Inst) {
		op.Label = l.refusal()
	}
	l.Put(op)
}

func (l *lowering) floatMove(in *graph.Instr) {
	switch {
	case in.Op == thumb.VMOVToCore, in.Op == thumb.VMOVFromCore:
		for i, r := range [...]thumb.Reg{in.Rt, in.Rt2} {
			if s := ir.Single(in.Sn + thumb.SReg(i)); r != thumb.NoReg && in.Op == thumb.VMOVToCore {
				l.Copy(l.Guest(r), s, t0)
			} else if r != thumb.NoReg {
				l.Copy(s, l.Guest(r), t0)
			}
		}
	case in.Sm == thumb.NoSReg:
		l.Move(ir.Word, ir.Single(in.Sd), ir.Imm(in.Imm))
	case in.Op == thumb.VABS:
		l.Binary(ir.And, ir.Word, t0, ir.Single(in.Sm), ir.Imm(signBit-1))
		l.Move(ir.Word, ir.Single(in.Sd), t0)
	case in.Op == thumb.VNEG:
		l.Binary(ir.Xor, ir.Word, t0, ir.Single(in.Sm), ir.Imm(-signBit))
		l.Move(ir.Word, ir.Single(in.Sd), t0)
	default:
		l.Copy(ir.Single(in.Sd), ir.Single(in.Sm), t0)
	}
}

// toInteger hands back what would saturate. The bits of positive numbers are in the order
// of their values, and those of a NaN or a negative number come after them all.
func (l *lowering) toInteger(in *graph.Instr) {
	width, fraction := ir.FixedPoint(&in.Inst)
	magnitude := ir.Single(in.Sm)
	if in.Op.Is(thumb.SignedInteger) {
		l.Binary(ir.And, ir.Word, t0, magnitude, ir.Imm(signBit-1))
		magnitude = t0
		width--
	}
	limit := math.Float32bits(float32(math.Ldexp(1, int(width)-int(fraction))))
	l.Branch(ir.Word, magnitude, ir.NotBelow, ir.Imm(limit), l.refusal())
	l.float(in)
}

// fromInteger hands back a conversion from fixed point, which always rounds to nearest, in any other mode.
func (l *lowering) fromInteger(in *graph.Instr) {
	if in.Op.Is(thumb.FixedPoint) {
		l.Branch(ir.Word, ir.FPSCR(), ir.Overlaps, ir.Imm(roundingMode), l.refusal())
	}
	l.float(in)
}
