package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// Translated code follows the tree of an access to a device as far as its Retire node. There it leaves
// the access to Go, unless it is a load from the register that Go has just found to be steady.

// accessesDevice reports whether the step executes a load or a store that does not go to memory.
func (s *step) accessesDevice() bool {
	if !s.executes() {
		return false
	}
	window, _ := shared.SplitAccessOutcome(s.leaf.Facts.Access)
	return window >= shared.MaxWindows
}

// guessDevice checks in State.Devices that an access is aligned, and goes to a device of the kind that is wanted.
func (l *lowering) guessDevice(s *step) {
	l.operand(t0, s.Base, s.Index, s.Shift, s.Arg)
	l.Extract(ir.Word, t1, t0, shared.DevicePageBits, shared.DeviceSlotBits, false)
	l.Update(ir.And, ir.Word, t0, ir.Imm(-shared.DevicePageSize|int(s.AlignMask)))
	l.Update(ir.Or, ir.Word, t0, ir.Imm(s.Want))
	l.Branch(ir.Word, t0, ir.NotEqual, ir.Field(unsafe.Offsetof(layout.Devices)).Index(t1, 2), l.exit(toOtherGuess, s.id))
}

// leaveForDevice leaves before the present instruction unless it reads the steady register, and returns the place of that.
// Careful code always leaves, since the event that changes the register may come before the read does.
func (l *lowering) leaveForDevice() ir.Operand {
	steady := func(offset uintptr) ir.Operand { return ir.Field(unsafe.Offsetof(layout.Steady) + offset) }
	in, leave := l.step.in, l.exit(atDevice, l.step.id)
	if in.Access.Store || l.block.variant == careful {
		l.Jump(leave)
	} else {
		l.Branch(ir.Byte, steady(unsafe.Offsetof(layout.Steady.Size)), ir.NotEqual, ir.Imm(in.Access.Size), leave)
		l.operand(t0, in.Rn, in.Rm, in.Amount, in.Access.Offset)
		l.Branch(ir.Word, t0, ir.NotEqual, steady(unsafe.Offsetof(layout.Steady.Addr)), leave)
	}
	return steady(unsafe.Offsetof(layout.Steady.Value))
}
