package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/hot/x86"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// Code that outgrows a flash cache misses every few instructions, so translated
// code brings lines in itself. This file follows the methods of shared.Cache.

// The clocks of the two caches live in XMM registers, beside a minus one.
const (
	minusOneReg x86.Reg = 5
	clockRegs   x86.Reg = 6
)

// A cache is one of State.Caches, by its index.
type cache int

func (c cache) field(offset uintptr) x86.Operand {
	return field(unsafe.Offsetof(layout.Caches) + uintptr(c)*unsafe.Sizeof(layout.Caches[0]) + offset)
}

func (c cache) clock() x86.Operand { return c.field(unsafe.Offsetof(layout.Caches[0].Clock)) }
func (c cache) floor() x86.Operand { return c.field(unsafe.Offsetof(layout.Caches[0].Floor)) }
func (c cache) last() x86.Operand  { return c.field(unsafe.Offsetof(layout.Caches[0].Last)) }
func (c cache) log() x86.Operand   { return c.field(unsafe.Offsetof(layout.Caches[0].Log)) }
func (c cache) used() x86.Operand  { return c.field(unsafe.Offsetof(layout.Caches[0].Used)) }
func (c cache) reg() x86.Reg       { return clockRegs + x86.Reg(c) }

func emitLoadClocks(a *x86.Asm) {
	a.SSE(x86.Pcmpeqd, minusOneReg, x86.R(minusOneReg))
	for c := range cache(len(layout.Caches)) {
		a.SSE(x86.Movq, c.reg(), c.clock())
	}
}

func emitSaveClocks(a *x86.Asm) {
	for c := range cache(len(layout.Caches)) {
		a.MovqFrom(c.clock(), c.reg())
	}
}

// guessLine lowers a probe for a cache line. It leaves AX alone.
func (l *lowering) guessLine(s *step) {
	c := cache(s.Cache())
	mask := l.t.s.Caches[c].SetMask
	line, used, set := imm(s.Arg), c.used().Plus(8*int32(s.Arg)), 8*int32(s.Arg&mask)
	if s.Kind == shared.ProbeDataLine { // which has one set
		l.operand(x86.CX, s.Base, s.Index, s.Shift, s.Arg)
		l.Shift(x86.Shr, x86.Dword, x86.CX, s.LastByte)
		l.Op(x86.And, x86.Dword, cx(), imm(shared.MaxLines-1))
		line, used = cx(), c.used().Indexed(x86.CX, 3)
	}
	l.Mov(x86.Qword, dx(), used)
	l.Op(x86.Cmp, x86.Qword, dx(), c.floor().Plus(set))
	hit, wrong := s.Want != 0, x86.AE
	if hit {
		wrong = x86.B
	}
	l.JumpIf(wrong, l.exit(toOtherGuess, s.id))

	if mask != 0 {
		l.Mov(x86.Qword, cx(), c.last().Plus(set))
		if hit {
			l.Op(x86.Cmp, x86.Qword, cx(), dx())
			l.Cmov(x86.E, x86.Qword, x86.CX, c.floor().Plus(set))
		}
		l.Mov(x86.Qword, c.floor().Plus(set), cx())
		l.MovqFrom(c.last().Plus(set), c.reg())
	} else {
		l.MovdFrom(dx(), c.reg())
		l.Extend(x86.Dword, x86.DX, x86.Word, dx(), false)
		l.Mov(x86.Dword, c.log().Indexed(x86.DX, 2), line)
	}
	l.MovqFrom(used, c.reg())
	l.SSE(x86.Psubq, c.reg(), x86.R(minusOneReg))
	if mask == 0 && !hit {
		l.evict(c)
	}
}

func (l *lowering) evict(c cache) {
	again := l.Label()
	l.Mov(x86.Qword, dx(), c.floor())
	l.Bind(again)
	l.Extend(x86.Dword, x86.CX, x86.Word, dx(), false)
	l.Mov(x86.Dword, cx(), c.log().Indexed(x86.CX, 2))
	l.Op(x86.Cmp, x86.Qword, dx(), c.used().Indexed(x86.CX, 3))
	l.Lea(x86.Qword, x86.DX, x86.Mem(x86.DX, 1))
	l.JumpIf(x86.NE, again)
	l.Mov(x86.Qword, c.floor(), dx())
}
