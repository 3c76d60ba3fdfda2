package hot

import (
	"unsafe"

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
		l.JumpIf(x86.NE, wrong)
		l.admit(s)
	}
	clock := caches(unsafe.Offsetof(layout.Caches.Clock))
	l.Mov(x86.Dword, cx(), clock)
	l.Op(x86.Add, x86.Dword, cx(), imm(shared.Slots))
	l.Mov(x86.Dword, clock, cx())
	l.Op(x86.Or, x86.Dword, cx(), dx())
	l.Mov(x86.Dword, usedAt().Indexed(x86.DX, 2), cx())
}

// admit gives a probe's line the least recently used slot of its set, and leaves
// that slot in DX. A line of data is in CX.
func (l *lowering) admit(s *step) {
	c, line := l.t.graph.CacheOf(s.Kind), imm(s.Arg)
	set, slot := usedAt().Plus(4*int32(c.First)), slotOf().Plus(int32(s.Arg))
	if s.Kind == shared.ProbeLine {
		set = set.Plus(4 * int32(s.Arg%uint32(c.Sets)) * int32(c.Ways))
	} else {
		l.Mov(x86.Dword, dx(), cx())
		l.Op(x86.And, x86.Dword, dx(), imm(int(c.Sets)-1))
		l.Multiply(x86.Dword, x86.DX, imm(int(c.Ways)))
		line, set, slot = cx(), set.Indexed(x86.DX, 2), slotOf().Indexed(x86.CX, 0)
	}
	if l.addressed {
		l.SSE(x86.Movd, x86.X1, ax())
	}
	l.least(set, int32(c.Ways))
	l.Extend(x86.Dword, x86.DX, x86.Byte, ax(), false)
	l.Mov(x86.Dword, ax(), lineIn().Indexed(x86.DX, 2))
	l.Mov(x86.Byte, slot, dx())
	l.Mov(x86.Dword, lineIn().Indexed(x86.DX, 2), line)
	l.Mov(x86.Byte, slotOf().Indexed(x86.AX, 0), imm(0))
	if l.addressed {
		l.MovdFrom(ax(), x86.X1)
	}
}

// least leaves in AX the least of some words in memory.
func (l *lowering) least(words x86.Operand, count int32) {
	const lanes = 4
	if count%lanes != 0 {
		l.Mov(x86.Dword, ax(), words)
		for i := int32(1); i < count; i++ {
			l.Op(x86.Cmp, x86.Dword, ax(), words.Plus(4*i))
			l.Cmov(x86.A, x86.Dword, x86.AX, words.Plus(4*i))
		}
		return
	}
	l.SSE(x86.Movups, x86.X0, words)
	for i := int32(lanes); i < count; i += lanes {
		l.Pminud(x86.X0, words.Plus(4*i))
	}
	for _, order := range [...]uint8{0b01_00_11_10, 0b10_11_00_01} { // swap pairs, then neighbours
		l.Pshufd(x86.X2, x86.X0, order)
		l.Pminud(x86.X0, x86.R(x86.X2))
	}
	l.MovdFrom(ax(), x86.X0)
}
