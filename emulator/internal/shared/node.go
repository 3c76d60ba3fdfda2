package shared

import "github.com/embsim/embsim/emulator/internal/thumb"

// A Position is a place in the program together with all that the cost of the
// instruction there depends on beforehand.
type Position struct {
	Addr uint32
	// Context is the IT state in the low byte, under the number of a pipeline state.
	Context uint32
}

// IT returns the position's IT state.
func (p Position) IT() thumb.ITState { return thumb.ITState(p.Context) }

// Pipeline returns the position's context as it would be outside an IT block.
func (p Position) Pipeline() uint32 { return p.Context &^ 0xFF }

// Slot returns a position's index in [State.Jumps] and in [State.Targets].
func (s *State) Slot(p Position) uint32 { return (p.Addr>>1 ^ p.Context>>3) & s.SlotMask % JumpSlots }

// A Jump is an entry of [State.Jumps].
type Jump struct {
	Position
	Node NodeID
	_    uint32
}

// A NodeID is an index into [State.Nodes]. Node 0 is always [Unknown].
type NodeID uint32

// A Node is one step in working out what an instruction costs. The nodes of one
// position form a decision tree: guards, then probes, then a [Retire].
//
// A guard goes on to Next, or hands the instruction back to Go. A probe finds a
// run-time fact. If that is Want it goes on to Next, and otherwise tries Alt,
// which is the same probe wanting another outcome.
type Node struct {
	Position

	Kind Kind
	Want uint8

	// An operand is Base + Index<<Shift + Arg, where an absent register is 0.
	Base, Index thumb.Reg
	Shift       uint8

	AlignMask uint8 // the size of an item, less one
	LastByte  uint8 // the distance from the first byte accessed to the last
	Flags     Flags

	Arg       uint32
	Next, Alt NodeID

	// Heat counts the times that the engine has come to the position.
	Heat uint32
}

// LooksUpLine reports whether the node is a probe of a flash cache.
func (n *Node) LooksUpLine() bool { return n.Kind == ProbeLine || n.Kind == ProbeDataLine }

// ProbesDevice reports whether the node is a [ProbeAccess] that expects something other than memory.
func (n *Node) ProbesDevice() bool {
	window, _ := SplitAccessOutcome(n.Want)
	return n.Kind == ProbeAccess && window >= MaxWindows
}

// Cache returns the cache that a line probe asks.
func (n *Node) Cache() CacheID { return CacheID(n.Kind - ProbeLine) }

// A Kind is a kind of node.
type Kind uint8

// The kinds of node.
const (
	// Unknown is a position that Go has not looked at yet.
	Unknown Kind = iota
	// Dispatch follows an indirect branch. The position is at the new PC.
	Dispatch
	// Retire ends an instruction, which took Arg cycles. Next is the position after it.
	Retire

	// GuardAttention hands back: a hook wants to see this instruction. With FlagGated,
	// translated code may pass on the terms of the instruction's graph.Attention.
	GuardAttention
	// GuardManual hands back from the engine, which must not run this instruction.
	GuardManual
	// GuardFetch hands back unless the instruction's pages may be executed.
	GuardFetch
	// GuardFP hands back unless [State.FPReady].
	GuardFP
	// GuardStack precedes a position, and hands back if the SP is below
	// [State.StackFloor] or not a multiple of 4. With [FlagCeiling] it also does if the SP plus
	// Arg, which is what the instruction before it has pushed, is above [State.StackCeiling].
	GuardStack

	// ProbeFlags finds bit NZCV of Arg, which is a condition's truth table.
	ProbeFlags
	// ProbeZero finds whether the operand is 0.
	ProbeZero
	// ProbeAccess finds the window and misalignment of the operand, as
	// [AccessOutcome] packs them. It hands back an access that is not plain.
	ProbeAccess
	// ProbeDivide finds the timing.Facts.Quotient of Base by Index. It hands back
	// a division by zero.
	ProbeDivide
	// ProbeLine finds whether line Arg is in its cache, brings it in if not, and
	// marks it as used.
	ProbeLine
	// ProbeDataLine is ProbeLine for line operand>>LastByte of the data cache.
	ProbeDataLine
)

// Flags qualify a node.
type Flags uint8

// The flags.
const (
	FlagStore     Flags = 1 << iota // the access writes
	FlagAligned                     // the access must be aligned
	FlagSigned                      // the division is signed
	FlagLate                        // the instruction changes only the PC, which tells afterwards how it went
	FlagMayReturn                   // the branch before a Dispatch is one that can return from an exception
	FlagGated                       // the hooks need not always be called at once
	FlagCeiling                     // the guard of the stack looks at the ceiling too
	FlagAssigned                    // the instruction before that guard has set the SP from another register or from memory
)

// FlagSkipped marks a Retire node whose instruction has failed its condition. It shares its bit with a flag of probes.
const FlagSkipped = FlagSigned

// AccessOutcome packs what a [ProbeAccess] finds.
func AccessOutcome(w WindowID, misalign uint32) uint8 { return uint8(w)<<2 | uint8(misalign) }

// SplitAccessOutcome is the inverse of [AccessOutcome].
func SplitAccessOutcome(outcome uint8) (w WindowID, misalign uint8) {
	return WindowID(outcome >> 2), outcome & 3
}
