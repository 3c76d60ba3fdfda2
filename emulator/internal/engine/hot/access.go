package hot

import (
	"math/bits"
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// bytesOf returns the place of a window's first byte.
func bytesOf(w *memory.Window) ir.Operand { return ir.Field(shared.GuestOffset + uintptr(w.Offset)) }

// offsetInWindow computes into T0 how far into its window the present instruction's
// access lies, and returns the place of the access.
func (l *lowering) offsetInWindow(w *memory.Window) ir.Operand {
	in := l.step.in
	l.operand(t0, in.Rn, in.Rm, in.Amount, in.Access.Offset-w.Base)
	return bytesOf(w).Index(t0, 0)
}

// byBase returns the place of the present instruction's access as one that only its base register
// indexes, if there is such a place. Going by that register saves a cycle in a chain of loads.
func (l *lowering) byBase(w *memory.Window) (place ir.Operand, ok bool) {
	// The host's 64-bit sum is the guest's 32-bit one unless that wraps, which only reaches
	// the lowest and the highest page. The window's base must also fit into a signed offset.
	const maxOffset = 1 << 12
	in := l.step.in
	overwritten := in.Access.Count > 1 && !in.Access.Writeback && in.Written.Has(in.Rn)
	if in.Rn == thumb.NoReg || in.Rm != thumb.NoReg || overwritten || w.Base < maxOffset || w.Base > 1<<31-maxOffset {
		return ir.Operand{}, false
	}
	base := l.Guest(in.Rn)
	return bytesOf(w).Plus(int32(in.Access.Offset-w.Base)).Index(base, 0), !base.InMemory()
}

// guessAccess checks that the access lies within the window that is wanted,
// which is what keeps every guest address inside the guest's own memory.
func (l *lowering) guessAccess(s *step) {
	id, misalign := shared.SplitAccessOutcome(s.Want)
	w, store := l.t.mem.Window(id), s.Flags&shared.FlagStore != 0
	size, open := uint32(len(w.Bytes)), l.t.open.Has(id, store)
	if addr := s.Arg - w.Base; s.Base == thumb.NoReg && s.Index == thumb.NoReg && open && addr < size-uint32(s.LastByte) {
		l.address = bytesOf(w).Plus(int32(addr))
		return
	}

	place, byBase := l.byBase(w)
	oneAlignedItem := misalign == 0 && s.LastByte == s.AlignMask
	switch {
	case s.proved:
		l.address = l.offsetInWindow(w)
	case bits.OnesCount32(size) == 1 && oneAlignedItem && s.reach == reach{}:
		l.address = l.offsetInWindow(w)
		l.Branch(ir.Word, t0, ir.Overlaps, ir.Imm(-size|uint32(s.AlignMask)), l.exit(toOtherGuess, s.id))
	default:
		l.checkReach(s, w, !byBase || !l.FarOffsets() || !open)
	}
	if byBase && l.FarOffsets() {
		l.address = place
	}
	if !open {
		l.checkPages(s, w, oneAlignedItem)
	}
}

// checkReach checks an access, with its reach and its misalignment, in one comparison: the bits that must be 0
// are rotated to the top. If the offset in the window is needed, it is left in T0, as by offsetInWindow.
func (l *lowering) checkReach(s *step, w *memory.Window, needsOffset bool) {
	_, misalign := shared.SplitAccessOutcome(s.Want)
	before := (s.reach.before+int32(s.AlignMask))&^int32(s.AlignMask) + int32(misalign)
	span, shift := uint32(before+s.reach.after)+uint32(s.LastByte), bits.Len8(s.AlignMask)
	first := t0
	if needsOffset {
		l.address = l.offsetInWindow(w)
	} else {
		l.operand(t0, s.Base, s.Index, s.Shift, s.Arg-w.Base-uint32(before))
	}
	if needsOffset && before != 0 {
		first = t1
		l.Offset(ir.Word, t1, t0, -before)
	}
	if shift != 0 {
		l.Binary(ir.RotateRight, ir.Word, t1, first, ir.Imm(shift))
		first = t1
	}
	l.Branch(ir.Word, first, ir.Above, ir.Imm((uint32(len(w.Bytes))-1-span)>>shift), l.exit(toOtherGuess, s.id))
}

// pagesOf returns the place of a window's first entry in the page table for loads or for stores.
func (l *lowering) pagesOf(w *memory.Window, store bool) ir.Operand {
	table := l.t.s.Loads
	if store {
		table = l.t.s.Stores
	}
	return ir.Field(shared.OffsetOf(l.t.s, &table[w.Base>>shared.PageBits]))
}

// checkPages hands back an access that Go must see. An access that only shares a page
// with such bytes goes on: a task's storage may lie beside the watched index of an RTT buffer.
func (l *lowering) checkPages(s *step, w *memory.Window, onePage bool) {
	store, lastByte := s.Flags&shared.FlagStore != 0, int32(s.LastByte)
	withheld := unsafe.Offsetof(layout.Withheld) + uintptr(w.ID)*unsafe.Sizeof(shared.Extent{})
	if store {
		withheld += unsafe.Sizeof(layout.Withheld[0])
	}
	plain, refused := l.Label(), l.refusal()
	missing := l.detour(func() {
		l.Branch(ir.Word, t0, ir.NotBelow, ir.Field(withheld+unsafe.Offsetof(shared.Extent{}.End)), plain)
		l.Offset(ir.Word, t1, t0, lastByte)
		l.Branch(ir.Word, t1, ir.Below, ir.Field(withheld+unsafe.Offsetof(shared.Extent{}.Start)), plain)
		l.Jump(refused)
	})
	check := func(offset ir.Operand) {
		l.Binary(ir.ShiftRight, ir.Word, t1, offset, ir.Imm(shared.PageBits))
		l.BranchOn(l.pagesOf(w, store).Index(t1, 0), false, missing)
	}
	check(t0)
	if !onePage {
		l.Offset(ir.Word, t1, t0, lastByte)
		check(t1)
	}
	l.Bind(plain)
}
