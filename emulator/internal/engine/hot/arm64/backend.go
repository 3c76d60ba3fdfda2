// Package arm64 selects AArch64 instructions for the translator's IR. It uses only those of Armv8.0.
package arm64

import (
	"math/bits"

	"github.com/embsim/embsim/emulator/internal/engine/hot/arm64/a64"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A Backend implements [ir.Backend]. The zero value is ready to use.
type Backend struct {
	a64.Asm

	// The offsets of the shared routines. Each way out has one entry that first adds to the budget.
	link, refundAndLink, leave, refundAndLeave, startFloat int32

	anchors   []pinned // registers that point at an offset in the state
	constants []pinned
	computed  computed

	// cond is the host's condition that stands for the IR's.
	cond a64.Cond
	host hostFlags
}

// Host registers with a fixed use. The guest's r0 to r14 and the three temporaries are x0 to x17.
// Translated code leaves three alone: x18 is the operating system's, x28 holds the goroutine, and x29 is the frame pointer.
const (
	t0, t1, t2 = a64.Reg(ir.T0), a64.Reg(ir.T1), a64.Reg(ir.T2)

	// The back end's own temporaries. Addresses are computed in the first.
	addressReg a64.Reg = 19
	valueReg           = a64.LR

	budgetReg a64.Reg = 20
	stateReg  a64.Reg = 21
	flagsReg  a64.Reg = 22 // the guest's stored flags, as the host's NZCV register has them

	firstPinned, lastPinned a64.Reg = 23, 27
)

// Vector registers with a fixed use. v0 to v2 are temporaries.
const (
	returnVector a64.Reg = 4 // the address in Go to return to
	oneVector    a64.Reg = 5
	firstCounter a64.Reg = 6
)

// hostReg returns the host register of one of the IR's. The counters are in vector registers.
func hostReg(r ir.Reg) a64.Reg {
	switch {
	case r == ir.Budget:
		return budgetReg
	case r >= ir.Counter0:
		return firstCounter + a64.Reg(r-ir.Counter0)
	}
	return a64.Reg(r)
}

// Traits describes AArch64, which has room for all of the guest's registers but only short offsets.
func (*Backend) Traits() ir.Traits { return ir.Traits{InRegisters: ^thumb.PC.Set()} }

// Prepare emits the shared routines. The gate takes the state in x21 and the code to run in x15,
// and returns the number of the exit in w15.
func (b *Backend) Prepare(setup ir.Setup) (leave int32) {
	b.Begin(0)
	// The goroutine may have come to a processor that fetched this code before it was last written.
	b.Isb()
	b.FmovFrom(a64.X, returnVector, a64.LR)
	b.pin(setup)
	for r := range thumb.PC {
		b.access(a64.Load(4), a64.Reg(r), ir.Saved(r))
	}
	b.access(a64.Load(8), budgetReg, ir.Left())
	b.loadFlags()
	b.OneInEachWord(oneVector)
	for i, place := range setup.Counters {
		b.access(a64.LoadSingle, firstCounter+a64.Reg(i), place)
	}
	b.JumpVia(t0)

	b.refundAndLink, b.link = b.emitRefund()
	b.access(a64.Load(8), t1, ir.Links().Index(ir.R(ir.T0), 3))
	b.JumpVia(t1)

	b.refundAndLeave, b.leave = b.emitRefund()
	for r := range thumb.PC {
		b.access(a64.Store(4), a64.Reg(r), ir.Saved(r))
	}
	b.access(a64.Store(8), budgetReg, ir.Left())
	b.saveFlags()
	for i, place := range setup.Counters {
		b.access(a64.StoreSingle, firstCounter+a64.Reg(i), place)
	}
	b.emitEndFloat()
	b.FmovTo(a64.X, a64.LR, returnVector)
	b.Ret()

	b.startFloat = b.entry()
	b.emitStartFloat()
	return b.leave
}

// entry returns the offset of a place at which a routine is entered.
func (b *Backend) entry() int32 {
	b.Bind(b.Label())
	return b.Here()
}

// emitRefund emits the start of a way out, and returns its entries with and without a refund.
// Exits are half of all the code, so they leave the work to it. They pass the refund rotated,
// since its two fields then fit into one instruction.
func (b *Backend) emitRefund() (with, without int32) {
	with = b.entry()
	b.Shift(a64.Ror, a64.W, t1, t1, 32-ir.CountBits)
	b.AddSignedWord(budgetReg, budgetReg, t1)
	return with, b.entry()
}

func (b *Backend) exit(in *ir.Inst, withRefund, without int32) {
	b.MovImm(a64.W, t0, in.A.Value)
	if in.Imm == 0 {
		b.Jump(b.LabelAt(without))
		return
	}
	b.MovImm(a64.W, t1, int64(bits.RotateLeft32(uint32(in.Imm), -ir.CountBits)))
	b.Jump(b.LabelAt(withRefund))
}

// Emit adds the code for an instruction.
func (b *Backend) Emit(in *ir.Inst) {
	b.KeepInReach()
	switch in.Op {
	case ir.Compare:
		b.compare(in)
	case ir.Select:
		dst := hostReg(in.Dst.Reg)
		b.Csel(width(in.Size), dst, b.value(in.Size, in.A, valueReg), dst, b.when(in.When))
	case ir.Store1If:
		if in.Dst.InMemory() {
			b.Cset(valueReg, b.cond)
			b.access(a64.Store(1), valueReg, in.Dst)
		} else {
			b.Cset(hostReg(in.Dst.Reg), b.cond)
		}
	case ir.Bind:
		b.Bind(in.Label)
	case ir.Nop:
		b.Nop()
	case ir.Jump:
		b.Jump(in.Label)
	case ir.JumpWhen:
		b.JumpIf(b.when(in.When), in.Label)
	case ir.Branch:
		b.branch(in)
	case ir.JumpVia:
		b.JumpVia(b.value(ir.Long, in.A, valueReg))
	case ir.Pay:
		b.withConstant(a64.Subs, a64.X, budgetReg, budgetReg, int64(in.Imm))
		b.JumpIf(a64.LE, in.Label)
	case ir.Exit:
		b.exit(in, b.refundAndLink, b.link)
	case ir.Leave:
		b.exit(in, b.refundAndLeave, b.leave)
	case ir.Compute:
		b.compute(hostReg(in.Dst.Reg), in.A, in.B, in.Guest, in.Flags)
	case ir.ShiftByRegister:
		b.shiftByRegister(in.Guest, in.Flags)
	case ir.SetNZ:
		b.setNZ(hostReg(in.A.Reg), in.Flags)
	case ir.Evaluate:
		b.evaluate(in.GuestCond, in.Flags)
	case ir.StartFloat:
		b.Call(b.LabelAt(b.startFloat))
	case ir.Float:
		b.float(in.Guest)
	default:
		b.integer(in)
	}
}

// when returns the host's condition for the IR's, or for its opposite.
func (b *Backend) when(holds bool) a64.Cond {
	if holds {
		return b.cond
	}
	return b.cond.Not()
}

func (b *Backend) compare(in *ir.Inst) {
	b.cond = [...]a64.Cond{a64.EQ, a64.LO, a64.HI, a64.LT, a64.GT, a64.NE}[in.Cond/2]
	if in.Cond%2 != 0 {
		b.cond = b.cond.Not()
	}
	op := a64.Subs
	if in.Cond.TestsBits() {
		op = a64.Ands
	}
	b.binary(op, in.Size, a64.ZR, in.A, in.B)
}

func (b *Backend) branch(in *ir.Inst) {
	if in.B == ir.Imm(0) && (in.Cond == ir.Equal || in.Cond == ir.NotEqual) {
		b.JumpIfZero(width(in.Size), b.value(in.Size, in.A, valueReg), in.Cond == ir.Equal, in.Label)
		return
	}
	b.compare(in)
	b.JumpIf(b.cond, in.Label)
}
