// Package thumb decodes the instruction set of the Cortex-M4F: ARMv7E-M with
// the FPv4-SP extension. It is the only decoder in embsim; timing, execution,
// translation and disassembly all read its [Inst].
//
// It knows encodings and nothing else: no cycles, no memory, no machine state.
// Section numbers refer to the ARMv7-M Architecture Reference Manual (DDI 0403).
package thumb

// An Inst is one decoded instruction. Encodings of one operation decode alike:
// implicit operands are filled in (the narrow ADDS r0, #1 has Rd and Rn both
// r0, PUSH has Rn SP and Writeback) and absent registers are [NoReg].
type Inst struct {
	Addr uint32 // where the instruction lies
	Bits uint32 // the encoding; a wide one has its first halfword on top
	Op   Op
	Size uint8   // 2 or 4 bytes
	IT   ITState // the IT state that it was decoded under
	Cond Cond    // from the IT state or a conditional branch, otherwise AL

	// SetFlags says that a data-processing instruction writes N and Z, and C
	// and V as its operation defines. It accounts for the IT state.
	SetFlags bool

	// Rd is the result, or the status of a store-exclusive. Rn and Rm are the
	// first and second operand, or an address's base and index. Ra is the
	// accumulator; long multiplies have RdLo in Rd and RdHi in Ra.
	Rd, Rn, Rm, Ra Reg

	// Rt and Rt2 are the core registers that a load, store or VMOV transfers.
	Rt, Rt2 Reg

	// Sd, Sn and Sm are single-precision operands. A transfer of doubles names
	// the first of the singles that they overlap.
	Sd, Sn, Sm SReg

	// Double says that a transfer was written in terms of doubles. It moves the
	// same words as the transfer of their singles.
	Double bool

	// Imm is the immediate, fully expanded: the second operand when Rm is
	// NoReg, an address's signed offset, the absolute target of a direct
	// branch or ADR, the bits of a floating-point constant, the SYSm of MRS
	// and MSR, or the low byte of IT, CPS, SVC and BKPT.
	Imm uint32

	// ImmCarry says that Imm is a rotated modified immediate, so a logical
	// operation that sets flags copies its bit 31 to C (A5.3.2).
	ImmCarry bool

	// Shift and Amount apply to Rm, or to Rn of SSAT and USAT. A shift by an
	// immediate is a MOV with these set. LSL, LSR, ASR and ROR as an Op shift
	// Rn by the register Rm. Extends hold their rotation here.
	Shift  Shift
	Amount uint8

	// Lsb and Width describe a bit field. Width is also the saturation width,
	// and the size of a fixed-point VCVT, whose fraction bits are in Imm.
	Lsb, Width uint8

	// Mask is the mask field of MSR.
	Mask uint8

	// List holds the core registers of LDM, STM, PUSH and POP, r0 in bit 0.
	List RegSet

	// Access describes the data transfer, if there is one.
	Access Access
}

// An Access is the data transfer of a load, a store or a table branch, in one
// form for all of them: Count items of Size bytes at ascending addresses from
//
//	Rn + (Rm << Amount) + Offset
//
// where an absent register counts as 0. A PC-relative access has Literal set,
// Rn NoReg and the PC folded into Offset. Preload hints transfer nothing.
type Access struct {
	Offset, Step uint32

	Count uint8 // 0 for an instruction that transfers nothing
	Size  uint8 // 1, 2 or 4

	// Writeback says that Rn becomes Rn + Step afterwards.
	Writeback bool

	Store        bool
	Signed       bool // the load sign-extends
	Literal      bool
	Aligned      bool // an unaligned address faults whatever CCR says (A3.2.1)
	Exclusive    bool
	Unprivileged bool // LDRT, STRT and their kin
}

// A Reg is a core register.
type Reg uint8

// The core registers with names of their own.
const (
	SP    Reg = 13
	LR    Reg = 14
	PC    Reg = 15
	NoReg Reg = 16
)

// A RegSet is a set of core registers, r0 in bit 0.
type RegSet uint16

// Has reports whether r is in the set. NoReg never is.
func (s RegSet) Has(r Reg) bool { return uint32(s)>>r&1 != 0 }

// An SReg is a single-precision register, s0 to s31.
type SReg uint8

// NoSReg marks an absent floating-point operand.
const NoSReg SReg = 32

// A Shift is a kind of shift applied to an operand. No shift is LSL by 0.
type Shift uint8

// The shifts. LSR and ASR go up to 32; RRX has an Amount of 1.
const (
	ShiftLSL Shift = iota
	ShiftLSR
	ShiftASR
	ShiftROR
	ShiftRRX
)

// A Cond is a condition code (A7.3).
type Cond uint8

// The condition codes, in the order of their encoding.
const (
	EQ Cond = iota
	NE
	CS
	CC
	MI
	PL
	VS
	VC
	HI
	LS
	GE
	LT
	GT
	LE
	AL
)

// Holds reports whether the condition passes under the flags in the top four
// bits of apsr.
func (c Cond) Holds(apsr uint32) bool {
	n, z, carry, v := apsr>>31&1 != 0, apsr>>30&1 != 0, apsr>>29&1 != 0, apsr>>28&1 != 0
	var holds bool
	switch c &^ 1 {
	case EQ:
		holds = z
	case CS:
		holds = carry
	case MI:
		holds = n
	case VS:
		holds = v
	case HI:
		holds = carry && !z
	case GE:
		holds = n == v
	case GT:
		holds = n == v && !z
	default:
		return true
	}
	return holds != (c&1 != 0)
}

// ITState is the architectural ITSTATE (A7.3.3). It is 0 outside an IT block.
type ITState uint8

// Active reports whether the next instruction is inside an IT block.
func (it ITState) Active() bool { return it&0xF != 0 }

// Last reports whether the next instruction is the last of its IT block.
func (it ITState) Last() bool { return it&0xF == 8 }

// Advance returns the state after one more instruction of the block.
func (it ITState) Advance() ITState {
	if it&7 == 0 {
		return 0
	}
	return it&0xE0 | it<<1&0x1F
}

// Wide reports whether a halfword begins a 32-bit instruction (A5.1).
func Wide(first uint16) bool { return first>>11 >= 0b11101 }
