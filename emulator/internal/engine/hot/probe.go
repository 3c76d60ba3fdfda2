package hot

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// check lowers a guard, or a probe as a guess that it finds what it wants.
func (l *lowering) check(s *step) {
	switch s.Kind {
	case shared.GuardStack:
		l.Branch(ir.Word, l.Guest(thumb.SP), ir.Below, ir.Field(unsafe.Offsetof(layout.StackFloor)), l.exit(pause, s.id))
		if s.Flags&shared.FlagCeiling != 0 {
			l.operand(t1, thumb.SP, thumb.NoReg, 0, s.Arg)
			l.Branch(ir.Word, t1, ir.Above, ir.Field(unsafe.Offsetof(layout.StackCeiling)), l.exit(pause, s.id))
		}
	case shared.GuardFetch:
		for _, addr := range [...]uint32{s.Addr, s.Addr + uint32(s.LastByte)} {
			if page := addr >> shared.PageBits; l.fetched != page+1 {
				l.fetched = page + 1
				l.require(shared.OffsetOf(l.t.s, &l.t.s.Fetches[page]), true)
			}
		}
	case shared.ProbeFlags, shared.ProbeZero:
		if s.guessed {
			l.branchWhen(s, s.comparison, s.Want == 0, l.exit(toOtherGuess, s.id))
		} else {
			l.evaluate(s.in.Cond, s.comparison)
			l.Put(ir.Inst{Op: ir.Store1If, Dst: ir.Field(unsafe.Offsetof(layout.Passed))})
		}
	case shared.GuardAttention:
		l.passHooks(s)
	case shared.GuardFP:
		l.startFloat()
	case shared.ProbeAccess:
		if s.ProbesDevice() {
			l.guessDevice(s)
		} else {
			l.guessAccess(s)
		}
	case shared.ProbeDivide:
		l.guessQuotient(s)
	case shared.ProbeLine, shared.ProbeDataLine:
		l.guessLine(s)
	default:
	}
}

// operand computes base + index<<shift + offset into a temporary. It may use T2.
func (l *lowering) operand(dst ir.Operand, base, index thumb.Reg, shift uint8, offset uint32) {
	sum := ir.Inst{Op: ir.Sum, Size: ir.Word, Dst: dst, A: dst, Shift: shift}
	if base == thumb.NoReg {
		l.Move(ir.Word, dst, ir.Imm(offset))
		if index == thumb.NoReg {
			return
		}
	} else {
		sum.A, sum.Imm = l.InRegister(l.Guest(base), dst), int32(offset)
	}
	if index != thumb.NoReg {
		sum.B = l.InRegister(l.Guest(index), t2)
	}
	l.Put(sum)
}

// guessQuotient measures a division as graph.Quotient does, into T1.
func (l *lowering) guessQuotient(s *step) {
	dividend, divisor := l.Guest(s.Base), l.Guest(s.Index)
	l.Branch(ir.Word, divisor, ir.Equal, ir.Imm(0), l.refusal())
	if s.Flags&shared.FlagSigned != 0 {
		l.Unary(ir.Negate, ir.Word, t0, dividend)
		l.Compare(ir.Word, t0, ir.Less, ir.Imm(0))
		l.Select(true, ir.Word, t0, dividend)
		l.Binary(ir.ShiftRightSigned, ir.Word, t2, divisor, ir.Imm(31))
		l.Binary(ir.Xor, ir.Word, t1, divisor, t2)
		l.Update(ir.And, ir.Word, t2, t0)
		l.Update(ir.ShiftRight, ir.Word, t2, ir.Imm(31))
		l.Update(ir.Sub, ir.Word, t0, t2)
		dividend, divisor = t0, t1
	}
	l.Unary(ir.LeadingZeros, ir.Word, t1, divisor)
	l.Unary(ir.LeadingZeros, ir.Word, t2, dividend)
	l.Update(ir.Sub, ir.Word, t1, t2)
	l.Move(ir.Word, t2, ir.Imm(-4))
	l.Compare(ir.Word, t1, ir.Less, ir.Imm(0))
	l.Select(true, ir.Word, t1, t2)
	l.Update(ir.Add, ir.Word, t1, ir.Imm(8))
	l.Update(ir.ShiftRight, ir.Word, t1, ir.Imm(2))
	l.Compare(ir.Word, dividend, ir.Equal, ir.Imm(0))
	l.Select(true, ir.Word, t1, dividend)

	wrong := l.exit(toOtherGuess, s.id)
	if s.byQuotient == 0 {
		l.Branch(ir.Word, t1, ir.NotEqual, ir.Imm(s.Want), wrong)
		return
	}
	l.Update(ir.Multiply, ir.Word, t1, ir.Imm(quotientBits))
	l.Move(ir.Long, t2, ir.LongImm(s.byQuotient))
	l.Update(ir.ShiftRight, ir.Long, t2, t1)
	l.Update(ir.And, ir.Word, t2, ir.Imm(1<<quotientBits-1))
	l.Branch(ir.Word, t2, ir.Equal, ir.Imm(0), wrong)
	l.Update(ir.ShiftLeft, ir.Long, t2, ir.Imm(ir.CountBits))
	l.Update(ir.Sub, ir.Long, budget, t2)
}
