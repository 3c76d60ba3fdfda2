package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// passHooks lowers a GuardAttention that is gated.
func (l *lowering) passHooks(s *step) {
	in, refused := s.in, l.refusal()
	armed, gates := ir.Field(unsafe.Offsetof(layout.Armed)), ir.Imm(in.Attention.Gates)
	switch {
	case in.Attention.DeferredStores != nil:
	case in.Attention.Late != 0:
		l.Branch(ir.Byte, armed, ir.Overlaps, gates, refused)
		l.note(ir.Imm(in.Attention.Late), ir.Imm(0), refused)
		return
	default:
		passed := l.Label()
		l.Branch(ir.Byte, armed, ir.Disjoint, gates, passed)
		l.usePermit(in.Addr, refused)
		l.Bind(passed)
		return
	}
	l.Branch(ir.Word, l.Guest(in.Rt), ir.Equal, ir.Imm(0), refused)
	l.BranchOn(ir.Field(unsafe.Offsetof(layout.Exclusive)), false, refused)
	deferred := l.Label()
	for _, e := range in.Attention.DeferredStores {
		l.Move(ir.Word, t0, ir.Imm(e.Late))
		l.Branch(ir.Word, l.Guest(in.Rn), ir.Equal, ir.Imm(e.Addr-in.Access.Offset), deferred)
	}
	l.Jump(refused)
	l.Bind(deferred)
	l.note(t0, l.Guest(in.Rt), refused)
}

// usePermit uses the next of State.Permits, or goes to refused if that is not good for the break at pc.
func (l *lowering) usePermit(pc uint32, refused label.Label) {
	var permit shared.Permit
	field := func(offset uintptr) ir.Operand { return ir.Field(unsafe.Offsetof(layout.Permits) + offset) }
	left, next := field(unsafe.Offsetof(layout.Permits.Left)), field(unsafe.Offsetof(layout.Permits.List)-unsafe.Sizeof(permit)).Index(t1, 0)
	l.Branch(ir.Word, left, ir.Equal, ir.Imm(0), refused)
	l.Branch(ir.Word, field(unsafe.Offsetof(layout.Permits.PC)), ir.NotEqual, ir.Imm(pc), refused)
	l.Branch(ir.Word, field(unsafe.Offsetof(layout.Permits.SP)), ir.NotEqual, l.Guest(thumb.SP), refused)
	l.Binary(ir.Multiply, ir.Word, t1, left, ir.Imm(int(unsafe.Sizeof(permit))))
	l.Move(ir.Word, t0, next.Plus(int32(unsafe.Offsetof(permit.Place))))
	for i := range int32(len(permit.Words)) {
		l.Binary(ir.Add, ir.Word, t2, t0, field(unsafe.Offsetof(layout.Permits.Offsets)).Plus(4*i))
		l.Move(ir.Word, t2, ir.Field(shared.GuestOffset).Index(t2, 0))
		l.Branch(ir.Word, t2, ir.NotEqual, next.Plus(int32(unsafe.Offsetof(permit.Words))+4*i), refused)
	}
	l.Update(ir.Sub, ir.Word, left, ir.Imm(1))
}

// note adds to State.Notes, or goes to full.
func (l *lowering) note(hook, value ir.Operand, full label.Label) {
	length := ir.Field(unsafe.Offsetof(layout.NotesLen))
	l.Branch(ir.Word, length, ir.NotBelow, ir.Imm(shared.MaxNotes), full)
	l.record(l.retired)
	l.retired = nil

	var note shared.Note
	part := func(offset uintptr) ir.Operand { return ir.Field(unsafe.Offsetof(layout.Notes)+offset).Index(t1, 0) }
	l.Binary(ir.Multiply, ir.Word, t1, length, ir.Imm(int(unsafe.Sizeof(note))))
	l.Update(ir.Add, ir.Word, length, ir.Imm(1))
	l.Offset(ir.Long, t2, budget, l.refund)
	l.Move(ir.Long, part(unsafe.Offsetof(note.Left)), t2)
	l.Copy(part(unsafe.Offsetof(note.Hook)), hook, t2)
	l.Copy(part(unsafe.Offsetof(note.SP)), l.Guest(thumb.SP), t2)
	l.Copy(part(unsafe.Offsetof(note.Value)), value, t2)
	if l.t.s.Following {
		l.Copy(part(unsafe.Offsetof(note.TrailLen)), ir.Field(unsafe.Offsetof(layout.TrailLen)), t2)
	}
}
