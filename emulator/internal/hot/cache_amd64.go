package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/hot/x86"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// Code that outgrows a flash cache misses every dozen instructions, so translated
// code brings lines in itself.

func caches(offset uintptr) x86.Operand { return field(unsafe.Offsetof(layout.Caches) + offset) }

func slotOf() x86.Operand { return caches(unsafe.Offsetof(layout.Caches.Slots)) }
func lineIn() x86.Operand { return caches(unsafe.Offsetof(layout.Caches.Lines)) }
func usedAt() x86.Operand { return caches(unsafe.Offsetof(layout.Caches.Used)) }

// guessLine lowers a probe for a cache line. It leaves AX alone.
func (l *lowering) guessLine(s *step) {
	wrong := l.exit(toOtherGuess, s.id)
	if s.fork != 0 {
		wrong = l.exit(toForking, s.fork)
	}
	slot := slotOf().Plus(int32(s.Arg))
	if s.Kind == shared.ProbeDataLine {
		l.operand(x86.CX, s.Base, s.Index, s.Shift, s.Arg)
		l.Shift(x86.Shr, x86.Dword, x86.CX, s.LastByte)
		l.Op(x86.And, x86.Dword, cx(), imm(shared.MaxLines-1))
		l.Op(x86.Or, x86.Dword, cx(), imm(shared.MaxLines))
		slot = slotOf().Indexed(x86.CX, 0)
	}
	l.Extend(x86.Dword, x86.DX, x86.Byte, slot, false)
	if l.Test(x86.Dword, dx(), dx()); s.Want != 0 {
		l.JumpIf(x86.E, wrong)
	} else {
		if l.JumpIf(x86.NE, wrong); s.Kind == shared.ProbeLine {
			l.Mov(x86.Dword, cx(), imm(s.Arg))
		}
		l.Call(l.admitter(s.Kind))
	}
	clock := caches(unsafe.Offsetof(layout.Caches.Clock))
	l.Mov(x86.Dword, cx(), clock)
	l.Op(x86.Add, x86.Dword, cx(), imm(shared.Slots))
	l.Mov(x86.Dword, clock, cx())
	l.Op(x86.Or, x86.Dword, cx(), dx())
	l.Mov(x86.Dword, usedAt().Indexed(x86.DX, 2), cx())
}

// admitter returns the batch's routine that gives the line in CX the least
// recently used slot of its set, and leaves that slot in DX.
func (l *lowering) admitter(kind shared.Kind) x86.Label {
	label, ok := l.admitters[kind]
	if ok {
		return label
	}
	label = l.Label()
	l.admitters[kind] = label
	l.stubs = append(l.stubs, func() {
		l.Bind(label)
		l.SSE(x86.Movd, x86.X1, ax())
		l.leastUsed(l.t.graph.CacheOf(kind))
		l.Extend(x86.Dword, x86.DX, x86.Byte, ax(), false)
		l.Mov(x86.Dword, ax(), lineIn().Indexed(x86.DX, 2))
		l.Mov(x86.Byte, slotOf().Indexed(x86.AX, 0), imm(0))
		l.Mov(x86.Byte, slotOf().Indexed(x86.CX, 0), dx())
		l.Mov(x86.Dword, lineIn().Indexed(x86.DX, 2), cx())
		l.MovdFrom(ax(), x86.X1)
		l.Ret()
	})
	return label
}

// leastUsed leaves in AX the least of Caches.Used in the set of the line in CX.
func (l *lowering) leastUsed(c graph.Cache) {
	const lanes = 4
	l.Mov(x86.Dword, dx(), cx())
	l.Op(x86.And, x86.Dword, dx(), imm(int(c.Sets)-1))
	l.Multiply(x86.Dword, x86.DX, imm(int(c.Ways)))
	way := func(i uint16) x86.Operand { return usedAt().Plus(4*(int32(c.First)+int32(i))).Indexed(x86.DX, 2) }
	if c.Ways%lanes != 0 {
		l.Mov(x86.Dword, ax(), way(0))
		for i := uint16(1); i < c.Ways; i++ {
			l.Op(x86.Cmp, x86.Dword, ax(), way(i))
			l.Cmov(x86.A, x86.Dword, x86.AX, way(i))
		}
		return
	}
	l.SSE(x86.Movups, x86.X0, way(0))
	for i := uint16(lanes); i < c.Ways; i += lanes {
		l.Pminud(x86.X0, way(i))
	}
	for _, order := range [...]uint8{0b01_00_11_10, 0b10_11_00_01} { // swap pairs, then neighbours
		l.Pshufd(x86.X2, x86.X0, order)
		l.Pminud(x86.X0, x86.R(x86.X2))
	}
	l.MovdFrom(ax(), x86.X0)
}
