package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// transfer lowers a load, a store or a table branch, whose address is known to
// be good. It leaves a branch's target in T0.
func (l *lowering) transfer(in *graph.Instr) {
	a, size := &in.Access, ir.Size(in.Access.Size)
	monitor := unsafe.Offsetof(layout.Exclusive)
	if a.Exclusive && a.Store {
		l.require(monitor, true)
	}
	place := l.place()
	if in.Op == thumb.TBB || in.Op == thumb.TBH {
		l.Load(size, t0, place, false)
		l.Put(ir.Inst{Op: ir.Sum, Size: ir.Word, Dst: t0, A: t0, B: t0, Imm: int32(in.Addr + 4 | 1)})
		return
	}

	for i := range int(a.Count) {
		item, at := t0, place.Plus(int32(i)*int32(size)) // the PC is last, and T0 free by then
		if in.FP() {
			item = ir.Single(in.Sd + thumb.SReg(i))
		} else if r := in.Transferred(i); r != thumb.PC {
			item = l.Guest(r)
		}
		switch {
		case a.Store:
			l.Move(size, at, l.InRegister(item, t2))
		case item.InMemory():
			l.Load(size, t2, at, a.Signed)
			l.Move(ir.Word, item, t2)
		default:
			l.Load(size, item, at, a.Signed)
		}
	}

	if a.Writeback {
		base := l.InRegister(l.Guest(in.Rn), t2)
		l.Offset(ir.Word, base, base, int32(a.Step))
		l.Move(ir.Word, l.Guest(in.Rn), base)
	}
	if a.Exclusive && a.Store {
		l.Move(ir.Byte, ir.Field(monitor), ir.Imm(0))
		l.Move(ir.Word, l.Guest(in.Rd), ir.Imm(0))
	} else if a.Exclusive {
		l.Move(ir.Byte, ir.Field(monitor), ir.Imm(1))
	}
}

// place returns where the present instruction accesses memory. Its probe has worked that
// out, unless the block began after the probe or had no need of it.
func (l *lowering) place() ir.Operand {
	if l.step.accessesDevice() {
		return l.leaveForDevice()
	}
	if l.address.InMemory() {
		return l.address
	}
	id, _ := shared.SplitAccessOutcome(l.step.leaf.Facts.Access)
	w := l.t.mem.Window(id)
	if place, ok := l.byBase(w); ok {
		return place
	}
	return l.offsetInWindow(w)
}
