// Package amd64 selects x86-64 instructions for the translator's IR. The processor needs FMA and LZCNT.
package amd64

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/amd64/x86"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A Backend implements [ir.Backend]. The zero value is ready to use.
type Backend struct {
	x86.Asm

	// The offsets of two of the shared routines.
	leave, startFloat int32

	// cond is the host's condition that stands for the IR's.
	cond x86.Cond
	host hostFlags

	// flushesToZero is Setup.FlushToZero. With it, notSubnormal has a bit for each
	// floating-point register that has been checked since the last label.
	flushesToZero bool
	notSubnormal  uint32
}

// Host registers with a fixed use.
const (
	// stateReg points this far into the state, since a displacement of one byte is signed.
	stateReg  = x86.BX
	stateBias = 128

	// minusOne is the XMM register that holds -1, by which the counters are stepped.
	minusOne x86.Reg = 5
)

// inRegisters is r0 to r7, r12 and the SP.
const inRegisters thumb.RegSet = 0xFF | 1<<12 | 1<<thumb.SP

// hostReg returns the host register of one of the IR's. The counters are in XMM registers.
func hostReg(r ir.Reg) x86.Reg { return hostRegs[r] }

var hostRegs = [ir.NumRegs]x86.Reg{
	x86.SI, x86.DI, x86.BP, x86.R8, x86.R9, x86.R10, x86.R11, x86.R12, 12: x86.R13, thumb.SP: x86.R14,
	ir.T0: x86.AX, ir.T1: x86.CX, ir.T2: x86.DX, ir.Budget: x86.R15, ir.Counter0: 6, ir.Counter1: 7,
}

// Traits describes x86-64, which has too few registers for all of the guest's.
func (*Backend) Traits() ir.Traits { return ir.Traits{InRegisters: inRegisters, FarOffsets: true} }

// operand translates an operand of the IR.
func operand(o ir.Operand) x86.Operand {
	switch {
	case o.Kind == ir.Register:
		return x86.R(hostReg(o.Reg))
	case o.Kind != ir.Memory:
		return x86.Imm(int32(o.Value))
	case o.Indexed:
		return x86.Mem(stateReg, int32(o.Value)-stateBias).Indexed(hostReg(o.Reg), o.Shift)
	}
	return x86.Mem(stateReg, int32(o.Value)-stateBias)
}

// guest returns where a core register lives.
func guest(r thumb.Reg) x86.Operand {
	if inRegisters.Has(r) {
		return x86.R(hostReg(ir.Reg(r)))
	}
	return operand(ir.Saved(r))
}

// The temporaries and the budget, as operands.
func ax() x86.Operand     { return x86.R(x86.AX) }
func cx() x86.Operand     { return x86.R(x86.CX) }
func dx() x86.Operand     { return x86.R(x86.DX) }
func budget() x86.Operand { return x86.R(hostReg(ir.Budget)) }

func imm[T ~uint8 | ~uint32 | ~int | ~int32](v T) x86.Operand { return x86.Imm(int32(v)) }

// Prepare emits the shared routines. The gate takes the state in RBX and the code to run in RAX,
// and returns the number of the exit in EAX. It may change every register but RSP.
func (b *Backend) Prepare(setup ir.Setup) (leave int32) {
	b.Begin(0)
	b.flushesToZero = setup.FlushToZero
	eachHostRegister := func(f func(host, saved x86.Operand)) {
		for r := range thumb.PC {
			if inRegisters.Has(r) {
				f(guest(r), operand(ir.Saved(r)))
			}
		}
	}

	b.Op(x86.Add, x86.Qword, x86.R(stateReg), imm(stateBias))
	eachHostRegister(func(host, saved x86.Operand) { b.Mov(x86.Dword, host, saved) })
	b.Mov(x86.Qword, budget(), operand(ir.Left()))
	b.SSE(x86.Pcmpeqd, minusOne, x86.R(minusOne))
	for i, place := range setup.Counters {
		b.SSE(x86.Movd, hostReg(ir.Counter0+ir.Reg(i)), operand(place))
	}
	b.JumpVia(ax())

	b.leave = b.Here()
	eachHostRegister(func(host, saved x86.Operand) { b.Mov(x86.Dword, saved, host) })
	b.Mov(x86.Qword, operand(ir.Left()), budget())
	for i, place := range setup.Counters {
		b.MovdFrom(operand(place), hostReg(ir.Counter0+ir.Reg(i)))
	}
	b.emitEndFloat()
	b.Ret()

	b.startFloat = b.Here()
	b.emitStartFloat()
	return b.leave
}

// Emit adds the code for an instruction.
func (b *Backend) Emit(in *ir.Inst) {
	switch in.Op {
	case ir.Compare:
		b.compare(in)
	case ir.Select:
		b.Cmov(b.when(in.When), x86.Size(in.Size), hostReg(in.Dst.Reg), operand(in.A))
	case ir.Store1If:
		b.Set(b.cond, operand(in.Dst))
	case ir.Bind:
		b.Bind(in.Label)
		b.notSubnormal = 0
	case ir.Nop:
		b.Nop()
	case ir.Jump:
		b.Jump(in.Label)
	case ir.JumpWhen:
		b.JumpIf(b.when(in.When), in.Label)
	case ir.Branch:
		b.compare(in)
		b.JumpIf(b.cond, in.Label)
	case ir.JumpVia:
		b.JumpVia(operand(in.A))
	case ir.Pay:
		b.Op(x86.Sub, x86.Qword, budget(), imm(in.Imm))
		b.JumpIf(x86.LE, in.Label)
	case ir.Exit, ir.Leave:
		b.exit(in)
	case ir.Compute:
		b.compute(operand(in.Dst), operand(in.A), operand(in.B), in.Guest, in.Flags)
	case ir.ShiftByRegister:
		b.shiftByRegister(in.Guest, in.Flags)
	case ir.SetNZ:
		b.setNZ(operand(in.A), in.Flags)
	case ir.Evaluate:
		b.host.holds &= in.Flags
		b.cond = b.condition(in.GuestCond)
	case ir.StartFloat:
		b.Call(b.LabelAt(b.startFloat))
	case ir.Float:
		b.float(in.Guest, in.Label)
	default:
		b.integer(in)
	}
}

// when returns the host's condition for the IR's, or for its opposite.
func (b *Backend) when(holds bool) x86.Cond {
	if holds {
		return b.cond
	}
	return b.cond.Not()
}

func (b *Backend) compare(in *ir.Inst) {
	b.cond = [...]x86.Cond{x86.E, x86.B, x86.A, x86.L, x86.G, x86.NE}[in.Cond/2]
	if in.Cond%2 != 0 {
		b.cond = b.cond.Not()
	}
	size, x, y := x86.Size(in.Size), operand(in.A), operand(in.B)
	switch {
	case in.Cond.TestsBits() && in.B.Kind == ir.Constant && uint64(in.B.Value) < 1<<8:
		b.Test(x86.Byte, x, y)
	case in.Cond.TestsBits():
		b.Test(size, x, y)
	case in.A.Kind == ir.Register && in.B == ir.Imm(0):
		b.Test(size, x, x)
	default:
		b.Op(x86.Cmp, size, x, y)
	}
}

func (b *Backend) exit(in *ir.Inst) {
	if in.Imm != 0 {
		b.Op(x86.Add, x86.Qword, budget(), imm(in.Imm))
	}
	b.Mov(x86.Dword, ax(), operand(in.A))
	if in.Op == ir.Exit {
		b.JumpVia(operand(ir.Links().Plus(8 * int32(in.A.Value))))
	} else {
		b.Jump(b.LabelAt(b.leave))
	}
}
