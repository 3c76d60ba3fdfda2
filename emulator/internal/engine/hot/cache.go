package hot

import (
	"encoding/binary"
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// Code that outgrows a flash cache misses every few instructions, so translated
// code brings lines in itself. This file follows shared.Caches.Use.

func caches(offset uintptr) ir.Operand { return ir.Field(unsafe.Offsetof(layout.Caches) + offset) }

func cells() ir.Operand { return caches(unsafe.Offsetof(layout.Caches.Cells)) }

// cell returns the cell whose number a register holds.
func cell(number ir.Operand) ir.Operand { return cells().Index(number, 2) }

func logBounds(id shared.CacheID) (start, end ir.Operand) {
	var log shared.Log
	at := unsafe.Offsetof(layout.Caches.Logs) + uintptr(id)*unsafe.Sizeof(log)
	return caches(at + unsafe.Offsetof(log.Start)), caches(at + unsafe.Offsetof(log.End))
}

// logEnd returns the counter that holds the end of a cache's log. If that were in memory,
// each lookup of a short loop would wait for the store of the previous one.
func logEnd(id shared.CacheID) ir.Operand { return ir.R(ir.Counter0 + ir.Reg(id)) }

// lapOf returns a number for the list of lines of code that a block uses, or 0 if it uses none or expects a miss.
func (t *Translator) lapOf(b *block) uint32 {
	var lines []byte
	for i := range b.steps {
		if s := &b.steps[i]; s.Kind == shared.ProbeLine && s.Want == 0 {
			return 0
		} else if s.Kind == shared.ProbeLine {
			lines = binary.LittleEndian.AppendUint32(lines, s.Arg)
		}
	}
	if lines != nil && t.laps[string(lines)] == 0 {
		t.laps[string(lines)] = uint32(len(t.laps)) + 1
	}
	return t.laps[string(lines)]
}

// repeatsLap reports whether a block uses the same lines of code as the one before it, as the laps of a short loop
// do. Then they are all present, and using them all again leaves the cache as it is. So the block need not look
// them up, and only an exit from the middle of it has to mark the lines that it has come past as used.
func (l *lowering) repeatsLap(b *block) bool { return b.lap != 0 && b.lap == l.t.lapOf(b) }

// markUsed marks lines of code as used, which are present. It leaves T0 alone.
func (l *lowering) markUsed(lines []uint32) {
	for _, line := range lines {
		l.Move(ir.Word, t1, ir.Imm(shared.CodeCache.Line(line)))
		l.use(shared.CodeCache, line, true)
	}
}

// guessLine lowers a probe for a cache line. It leaves T0 alone.
func (l *lowering) guessLine(s *step) {
	id, hit := s.Cache(), s.Want != 0
	if l.inLap && id == shared.CodeCache {
		l.unmarked = append(l.unmarked, s.Arg)
		return
	}
	switch wraps := l.t.mem.FlashSize()>>s.LastByte > shared.MaxLines; {
	case s.Kind == shared.ProbeLine:
		l.Move(ir.Word, t1, ir.Imm(id.Line(s.Arg)))
	case s.Base == thumb.NoReg && s.Index == thumb.NoReg:
		l.Move(ir.Word, t1, ir.Imm(id.Line(s.Arg>>s.LastByte%shared.MaxLines)))
	case !wraps:
		l.operand(t1, s.Base, s.Index, s.Shift, s.Arg+id.Line(0)<<s.LastByte)
		l.Update(ir.ShiftRight, ir.Word, t1, ir.Imm(s.LastByte))
	default:
		l.operand(t1, s.Base, s.Index, s.Shift, s.Arg)
		l.Extract(ir.Word, t1, t1, s.LastByte, shared.LineBits, false)
		l.Update(ir.Add, ir.Word, t1, ir.Imm(id.Line(0)))
	}
	wrong := ir.NotEqual
	if hit {
		wrong = ir.Equal
	}
	l.Branch(ir.Word, cell(t1), wrong, ir.Imm(0), l.exit(toOtherGuess, s.id))
	l.use(id, s.Arg, hit)
}

// use uses a line, whose cell is in T1.
func (l *lowering) use(id shared.CacheID, line uint32, hit bool) {
	if c := &l.t.s.Caches; c.Paired(id) {
		l.usePair(line&c.SetMask, hit)
	} else {
		l.useLog(id, hit)
	}
}

func (l *lowering) usePair(number uint32, hit bool) {
	var pair shared.Pair
	set := unsafe.Offsetof(layout.Caches.Sets) + uintptr(number)*unsafe.Sizeof(pair)
	newest, both := caches(set+unsafe.Offsetof(pair.Newest)), caches(set+unsafe.Offsetof(pair.Both))
	if !hit {
		l.Binary(ir.Xor, ir.Word, t2, newest, both)
		l.Move(ir.Word, cell(t2), ir.Imm(0))
		l.Move(ir.Byte, cell(t1), ir.Imm(1))
		l.Update(ir.Xor, ir.Word, t2, t1)
		l.Update(ir.Xor, ir.Word, both, t2)
	}
	l.Move(ir.Word, newest, t1)
}

func (l *lowering) useLog(id shared.CacheID, hit bool) {
	start, _ := logBounds(id)
	l.Move(ir.Word, t2, logEnd(id))
	l.Move(ir.Word, cell(t2), t1)
	l.Move(ir.Word, cell(t1), t2)
	l.Put(ir.Inst{Op: ir.Increment, Dst: logEnd(id)})
	if hit {
		return
	}
	again := l.Label()
	l.Move(ir.Word, t2, start)
	l.Bind(again)
	l.Move(ir.Word, t1, cell(t2))
	l.Compare(ir.Word, t2, ir.Equal, cell(t1))
	l.Offset(ir.Word, t2, t2, 1)
	l.JumpWhen(false, again)
	l.Move(ir.Word, start, t2)
	l.Move(ir.Word, cell(t1), ir.Imm(0))
}
