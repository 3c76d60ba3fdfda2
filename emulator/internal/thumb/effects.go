package thumb

import "math/bits"

// Set returns the set of r alone, which is empty for NoReg.
func (r Reg) Set() RegSet { return RegSet(uint32(1) << r) }

// transferred returns the core registers that a load, store or move transfers.
func (in *Inst) transferred() RegSet { return in.Rt.Set() | in.Rt2.Set() | in.List }

// sends reports whether the transferred registers are sources.
func (in *Inst) sends() bool { return in.Access.Store || in.Op == VMOVFromCore || in.Op == VMSR }

// Reads returns the core registers that the instruction reads if its condition
// passes. The PC counts only where it is an operand that Decode has not folded.
func (in *Inst) Reads() RegSet {
	s := in.Rn.Set() | in.Rm.Set()
	switch {
	case in.Op == SMULL || in.Op == UMULL:
	case in.Op == BFC || in.Op == BFI || in.Op.Is(LongResult):
		s |= in.Rd.Set() | in.Ra.Set()
	case in.sends():
		s |= in.transferred()
	default:
		s |= in.Ra.Set()
	}
	return s
}

// Writes returns the core registers that the instruction writes if its
// condition passes. Every branch writes the PC.
func (in *Inst) Writes() RegSet {
	s := in.Rd.Set()
	if !in.sends() {
		s |= in.transferred()
	}
	if in.Access.Writeback {
		s |= in.Rn.Set()
	}
	switch {
	case in.Op.Is(LongResult):
		s |= in.Ra.Set()
	case in.Op == BL || in.Op == BLX:
		s |= PC.Set() | LR.Set()
	case in.Op.Class() == ClassBranch:
		s |= PC.Set()
	}
	return s
}

// The condition flags, as bits of the number that the APSR's top four make.
const (
	FlagV uint8 = 1 << iota
	FlagC
	FlagZ
	FlagN
)

// FlagsRead returns the condition flags that are operands of the instruction. Those of its condition do not count.
func (in *Inst) FlagsRead() uint8 {
	keepsCarry := in.SetFlags && in.Op.Class() == ClassShift // if it shifts by 0
	if in.ReadsCarry() || keepsCarry {
		return FlagC
	}
	return 0
}

// FlagsWritten returns the condition flags that the instruction sets, unless it is an MSR.
func (in *Inst) FlagsWritten() uint8 {
	switch {
	case in.Op == VMRS && in.Rt == NoReg, in.SetFlags && in.Op.SetsAllFlags():
		return FlagN | FlagZ | FlagC | FlagV
	case !in.SetFlags:
		return 0
	case in.ImmCarry, in.Amount != 0, in.Op.Class() == ClassShift:
		return FlagN | FlagZ | FlagC
	}
	return FlagN | FlagZ
}

// Unpredictable reports whether the manual calls the instruction UNPREDICTABLE
// and it has no evident meaning. Those that have one, such as SP as an operand
// of a multiply or an LDM of one register, do not count.
func (in *Inst) Unpredictable() bool {
	return in.misplaced() || in.misusesPC() || in.conflicts() || in.outOfRange()
}

// misplaced reports whether the instruction may not stand where it does in an IT block.
func (in *Inst) misplaced() bool {
	switch {
	case !in.IT.Active():
		return false
	case in.Op == IT || in.Op == CBZ || in.Op == CBNZ:
		return true
	case in.Op == B && (in.Bits>>12 == 0b1101 || in.Size == 4 && in.Bits>>12&1 == 0):
		return true // the encodings with a condition of their own
	default:
		return in.Writes().Has(PC) && !in.IT.Last()
	}
}

func (in *Inst) misusesPC() bool {
	switch {
	case in.Size == 2:
		return in.Rm == PC && (in.Rn == PC || in.Op == BLX || in.Op == CMP) || in.Op == CMP && in.Rn == PC
	case in.Reads().Has(PC):
		return true
	case in.Op == LDR:
		return in.Rt == PC && in.Access.Unprivileged
	default:
		return in.Rd == PC || in.Ra == PC || in.Rt == PC || in.Rt2 == PC
	}
}

// conflicts reports whether one register has two roles that exclude each other.
func (in *Inst) conflicts() bool {
	switch {
	case in.Op.Is(LongResult):
		return in.Rd == in.Ra
	case in.Access.Exclusive && in.Access.Store:
		return in.Rd == in.Rn || in.Rd == in.Rt
	case in.sends():
		return false
	default:
		return in.Rt2 != NoReg && in.Rt == in.Rt2 || in.Access.Writeback && in.transferred().Has(in.Rn)
	}
}

// outOfRange reports whether a list, a count or a width is impossible.
func (in *Inst) outOfRange() bool {
	switch in.Op {
	case LDM, LDMDB, STM, STMDB, PUSH, POP:
		return in.List == 0 || in.List.Has(SP)
	case VLDM, VLDMDB, VSTM, VSTMDB, VPUSH, VPOP:
		return in.Access.Count == 0 || int(in.Sd)+int(in.Access.Count) > 32
	case VMOVToCore, VMOVFromCore:
		return in.Rt2 != NoReg && in.Sn == 31
	case VCVTToFixedS, VCVTToFixedU, VCVTFromFixedS, VCVTFromFixedU:
		return in.Imm > uint32(in.Width)
	case BFC, BFI, SBFX, UBFX:
		return in.Width == 0 || in.Lsb+in.Width > 32
	case MSR:
		return in.Mask == 0
	case IT:
		// "Always" has no opposite for an else slot to take.
		cond, mask := Cond(in.Imm>>4), in.Imm&0xF
		return cond > AL || cond == AL && mask&(mask-1) != 0
	default:
		return false
	}
}

// Transferred returns the core register that holds item i of a load or a store.
func (in *Inst) Transferred(i int) Reg {
	if in.List == 0 {
		return [...]Reg{in.Rt, in.Rt2}[i]
	}
	list := uint16(in.List)
	for range i {
		list &= list - 1
	}
	return Reg(bits.TrailingZeros16(list))
}

// Direct reports whether the instruction is a branch to the address in Imm.
func (in *Inst) Direct() bool { return in.Op == B || in.Op == BL || in.Op == CBZ || in.Op == CBNZ }

// TableBranch reports whether the instruction branches to the entry of a table that Rm selects.
// Besides TBB and TBH, GCC uses a load of the PC for that.
func (in *Inst) TableBranch() bool {
	return in.Op == TBB || in.Op == TBH || in.Op == LDR && in.Rt == PC && in.Rm != NoReg
}
