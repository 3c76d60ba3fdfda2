// Package ir is the language between the translator and its back ends.
//
// It is a linear list of instructions for a small machine with fixed registers: those of the
// guest, three temporaries, the budget of cycles and two counters. Its memory is the one
// mapping of package shared. There is no register allocation and no pass over the list. A
// [Backend] receives one instruction at a time, and selects host instructions for it.
//
// Most instructions are plain integer operations. Those that depend on how the host computes
// condition flags or floating point carry a guest instruction instead.
//
// The rules for operands are those of the more restricted host, x86-64, which has no spare register.
package ir

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// An Op is the operation of an [Inst].
type Op uint8

// The integer operations. Dst is a register, unless the operation says otherwise. A Word result
// is zero-extended in its register. Only Move and Sum keep the condition that Compare has set.
const (
	// Move copies Size bytes from A to Dst. At most one of them is in memory.
	Move Op = iota

	// Extract copies Width bits of A, from bit Shift up, and extends them to Size. If the
	// field is a whole byte or halfword at bit 0, no more than that is read from memory.
	Extract

	// Insert replaces Width bits of the word Dst, from bit Shift up, with the low bits of A.
	// Dst may be in memory. It destroys T0.
	Insert

	// Sum computes A + B<<Shift + Imm. A and B are registers, B may be absent, and Shift is at most 3.
	Sum

	// These compute A op B. Dst may be in memory if it is also A, and B is not in memory.
	Add
	Sub
	And
	Or
	Xor

	// AddPair adds the Long in the temporary B to the two words Dst (low) and A (high), which
	// may be in memory. It destroys B and T2.
	AddPair

	// AddChecked computes the Word A + B, and sets the condition to whether that overflows as a signed number.
	AddChecked

	// Multiply computes A * B, and keeps the low Size bytes.
	Multiply

	// Divide computes A / B into T0, and destroys T2. B is not 0, and the quotient does not overflow.
	Divide

	// These shift A by B, which is a constant or T1, and less than the number of bits in Size.
	ShiftLeft
	ShiftRight
	ShiftRightSigned
	RotateRight

	// These take only A. ReverseBits destroys T1.
	Negate
	Invert
	LeadingZeros
	ReverseBytes
	ReverseBits

	// SumDifferences adds up the absolute differences between the four bytes of A and those of B.
	SumDifferences

	// Compare sets the condition to whether A Cond B holds. At most one of them is in memory.
	Compare

	// Select copies A to Dst if the condition is as When says.
	Select

	// Store1If writes 1 to the byte Dst, which may be in memory, if the condition holds, and otherwise 0.
	Store1If

	// Bind puts Label at the next instruction.
	Bind

	// Nop does nothing but take room.
	Nop

	// Jump goes to Label. It takes no more than [MaxJumpSize] bytes.
	Jump

	// JumpWhen goes to Label if the condition is as When says.
	JumpWhen

	// Branch goes to Label if A Cond B holds. It leaves no condition set.
	Branch

	// JumpVia goes to the host address that A holds.
	JumpVia

	// Pay subtracts Imm from the budget, and goes to Label unless some of it is left.
	Pay

	// Exit adds Imm to the budget, and goes where the entry of State.Links that A numbers points.
	// Leave does the same but always returns to Go. An exit that reaches Go reports its number.
	Exit
	Leave

	// Increment adds 1 to the counter Dst. A counter is otherwise only the A of a Move.
	Increment

	// Compute executes Guest, a data-processing instruction, with its result in Dst. A and B stand for
	// its Rn and Rm, and all three may be in memory. It stores Flags among the flags that it sets, and destroys T0 and T1.
	Compute

	// ShiftByRegister executes Guest, a shift by a register, and stores Flags. It destroys every temporary.
	ShiftByRegister

	// SetNZ makes the guest's N and Z those of the register A, and stores Flags among them.
	// With no Flags it emits nothing, and only says that the host's flags are no longer the guest's.
	SetNZ

	// Evaluate sets the condition to whether the guest's flags pass GuestCond. They must be stored,
	// unless [Backend.Holds] says otherwise. Of the flags that the last Compute has set, only Flags
	// are still the guest's. It destroys T0.
	Evaluate

	// StartFloat puts the host's floating-point unit in the mode that FPSCR asks for, and sets
	// State.FPLive. It does neither if the host has no such mode. It destroys T1 and T2.
	StartFloat

	// Float executes Guest, which is floating-point arithmetic, a comparison, a conversion whose
	// result is in range, or the copy of FPSCR's flags to the APSR. If [Backend.MayRefuse] says so,
	// it may instead go to Label with nothing changed. It destroys every temporary.
	Float
)

// MaxJumpSize is the size of a [Jump] on the host where it is largest.
const MaxJumpSize = 5

// An Inst is one instruction. Each [Op] says which fields it uses.
type Inst struct {
	Op   Op
	Size Size

	Signed       bool
	Shift, Width uint8

	Cond      Cond
	When      bool
	GuestCond thumb.Cond
	Flags     Flags

	Label label.Label
	Imm   int32

	Dst, A, B Operand
	Guest     *thumb.Inst
}

// A Size is the width of an operation, in bytes.
type Size uint8

// The sizes, by Arm's names. Arithmetic is on a Word or a Long, but for a Byte in memory
// as the destination of Or.
const (
	Byte Size = 1
	Half Size = 2
	Word Size = 4
	Long Size = 8
)

// A Cond is a relation between two values.
type Cond uint8

// The relations. Below and Above are unsigned, and Less and Greater are signed.
const (
	Equal Cond = iota
	NotEqual
	Below
	NotBelow
	Above
	NotAbove
	Less
	NotLess
	Greater
	NotGreater
	Overlaps // some bit is set in both
	Disjoint
)

// Not returns the opposite relation.
func (c Cond) Not() Cond { return c ^ 1 }

// TestsBits reports whether the relation is about A & B, and not about A - B.
func (c Cond) TestsBits() bool { return c == Overlaps || c == Disjoint }
