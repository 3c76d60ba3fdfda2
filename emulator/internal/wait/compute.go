package wait

import (
	"math"
	"math/bits"

	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// The numbers of the flags in state.flags.
const overflowBit, carryBit, zeroBit, negativeBit = 0, 1, 2, 3

// A result is what is known of an instruction's results.
type result struct {
	value
	high            Range // of a long multiplication
	carry, overflow Range
}

func anything() Range { return Range{0, math.MaxUint32} }

func (r Range) exact() bool { return r.Low == r.High }

func (r Range) sign() Range { return Range{r.Low >> 31, r.High >> 31} }

func (r Range) not() Range { return Range{^r.High, ^r.Low} }

// loose returns the low bits that may differ within the range. Those above them are the same throughout.
func (r Range) loose() uint32 { return uint32(uint64(1)<<bits.Len32(r.Low^r.High) - 1) }

func (r *result) flag(bit int) Range {
	switch bit {
	case negativeBit:
		return r.sign()
	case zeroBit:
		return Range{1 - min(r.High, 1), 1 - min(r.Low, 1)}
	case carryBit:
		return r.carry
	default:
		return r.overflow
	}
}

// split returns the ranges of the two words of the numbers from low to high.
func split(low, high uint64) (lowWord, highWord Range) {
	if lowWord = (Range{uint32(low), uint32(high)}); low>>32 != high>>32 {
		lowWord = anything()
	}
	return lowWord, Range{uint32(low >> 32), uint32(high >> 32)}
}

// add is the manual's AddWithCarry().
func (r *result) add(a, b, carry Range) {
	r.Range, r.carry = split(uint64(a.Low)+uint64(b.Low)+uint64(carry.Low), uint64(a.High)+uint64(b.High)+uint64(carry.High))
	if x, y, sum := a.sign(), b.sign(), r.sign(); x.exact() && y.exact() && sum.exact() {
		overflows := (x.Low ^ sum.Low) & (y.Low ^ sum.Low)
		r.overflow = Range{overflows, overflows}
	}
}

func multiply(a, b Range) (lowWord, highWord Range) {
	return split(uint64(a.Low)*uint64(b.Low), uint64(a.High)*uint64(b.High))
}

func and(a, b Range) Range {
	if a.exact() {
		a, b = b, a
	}
	if b.exact() && b.Low&a.loose() == a.loose() { // it keeps every bit that differs
		return Range{a.Low & b.Low, a.High & b.Low}
	}
	return Range{a.Low &^ a.loose() & (b.Low &^ b.loose()), (a.Low | a.loose()) & (b.Low | b.loose())}
}

func or(a, b Range) Range { return and(a.not(), b.not()).not() }

func xor(a, b Range) Range {
	if a.exact() {
		a, b = b, a
	}
	if b.exact() && b.Low&a.loose() == 0 {
		return Range{a.Low ^ b.Low, a.High ^ b.Low}
	}
	loose := a.loose() | b.loose()
	return Range{(a.Low ^ b.Low) &^ loose, (a.Low ^ b.Low) | loose}
}

func shift(a Range, kind thumb.Shift, amount uint32) Range {
	switch {
	case kind == thumb.ShiftRRX:
	case amount == 0:
		return a
	case kind == thumb.ShiftLSL && amount < 32:
		shifted, _ := split(uint64(a.Low)<<amount, uint64(a.High)<<amount)
		return shifted
	case kind == thumb.ShiftLSR:
		return Range{a.Low >> amount, a.High >> amount}
	case kind == thumb.ShiftASR && a.sign().exact():
		return Range{uint32(int32(a.Low) >> amount), uint32(int32(a.High) >> amount)}
	case kind == thumb.ShiftROR && a.exact():
		rotated := bits.RotateLeft32(a.Low, -int(amount))
		return Range{rotated, rotated}
	}
	return anything()
}

// field extracts some bits, and extends them.
func field(a Range, lsb, width uint8, signed bool) Range {
	mask := uint32(uint64(1)<<width - 1)
	a = and(shift(a, thumb.ShiftLSR, uint32(lsb)), Range{mask, mask})
	if signed {
		return shift(shift(a, thumb.ShiftLSL, uint32(32-width)), thumb.ShiftASR, uint32(32-width))
	}
	return a
}

// compute narrows down the results of an instruction that has a varying operand. It reports
// false if the instruction's cost, or anything but its registers and condition flags, may vary.
func (s *state) compute(step *Step, r *result) bool {
	n, m := s.register(step, step.Rn).Range, s.register(step, step.Rm).Range
	r.high = anything()
	switch step.Op.Class() {
	case thumb.ClassData:
		second := Range{step.Imm, step.Imm}
		if step.Rm != thumb.NoReg {
			second = shift(m, step.Shift, uint32(step.Amount))
		}
		r.combine(step.Op, n, second, s.flag(step, carryBit).Range)
	case thumb.ClassShift:
		if kind := [...]thumb.Shift{thumb.LSL: thumb.ShiftLSL, thumb.LSR: thumb.ShiftLSR, thumb.ASR: thumb.ShiftASR, thumb.ROR: thumb.ShiftROR}; m.exact() {
			r.Range = shift(n, kind[step.Op], m.Low&0xFF)
		}
	case thumb.ClassBitField, thumb.ClassUnary, thumb.ClassConstant:
		r.extract(step.Inst, n, m)
	case thumb.ClassMultiply:
		if step.Op == thumb.MUL || step.Op == thumb.UMULL {
			r.Range, r.high = multiply(n, m)
		} else if product, _ := multiply(n, m); step.Op == thumb.MLA {
			r.add(product, s.register(step, step.Ra).Range, Range{})
		}
	case thumb.ClassDivide: // a longer quotient takes longer
		if step.Op != thumb.UDIV || !m.exact() || m.Low == 0 || graph.Quotient(n.Low, m.Low, false) != graph.Quotient(n.High, m.Low, false) {
			return false
		}
		r.Range = Range{n.Low / m.Low, n.High / m.Low}
	default:
		return false
	}
	return true
}

// combine works out a data-processing instruction.
func (r *result) combine(op thumb.Op, first, second, carry Range) {
	switch op {
	case thumb.MOV:
		r.Range = second
	case thumb.MVN:
		r.Range = second.not()
	case thumb.AND, thumb.TST:
		r.Range = and(first, second)
	case thumb.BIC:
		r.Range = and(first, second.not())
	case thumb.ORR:
		r.Range = or(first, second)
	case thumb.ORN:
		r.Range = or(first, second.not())
	case thumb.EOR, thumb.TEQ:
		r.Range = xor(first, second)
	case thumb.ADD, thumb.CMN:
		r.add(first, second, Range{})
	case thumb.ADC:
		r.add(first, second, carry)
	case thumb.SUB, thumb.CMP:
		r.add(first, second.not(), Range{1, 1})
	case thumb.SBC:
		r.add(first, second.not(), carry)
	case thumb.RSB:
		r.add(second, first.not(), Range{1, 1})
	default:
	}
}

// extract works out the instructions that take a field out of a register.
func (r *result) extract(in *thumb.Inst, n, m Range) {
	switch in.Op {
	case thumb.UBFX, thumb.SBFX:
		r.Range = field(n, in.Lsb, in.Width, in.Op == thumb.SBFX)
	case thumb.UXTB, thumb.SXTB:
		r.Range = field(shift(m, thumb.ShiftROR, uint32(in.Amount)), 0, 8, in.Op == thumb.SXTB)
	case thumb.UXTH, thumb.SXTH:
		r.Range = field(shift(m, thumb.ShiftROR, uint32(in.Amount)), 0, 16, in.Op == thumb.SXTH)
	default:
	}
}
