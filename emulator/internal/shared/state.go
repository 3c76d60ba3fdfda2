// Package shared lays out the memory that Go, the Unicorn hook and translated
// code all work on: the registers, the cycle budget, the page tables, the
// timing graph and the guest's own bytes. It holds no rules of timing.
//
// engine/unicorn/shared.h mirrors these types, and the compiler compares the two.
package shared

import (
	"unsafe"

	"github.com/embsim/embsim/emulator/cpu"
)

// Sizes of the tables in [State].
const (
	PageBits  = 8
	PageSize  = 1 << PageBits
	JumpSlots = 1 << 18
	MaxNodes  = 1 << 23
	MaxLinks  = 1 << 21
	MaxTrail  = 1 << 16
	MaxNotes  = 1 << 6
)

// State is the machine as the engines see it. It lies in an [Arena], as do the
// tables that it points to, whose pages cost nothing until they are touched.
//
// A field that snapshots leave out is a cache, or means something only while an engine runs. The
// exception is Caches, which a restore gives the same lines in the same order, but in other cells.
type State struct {
	cpu.Registers

	// StackFloor is the lowest SP that an engine may reach without stopping for the
	// machine to check the stack.
	StackFloor uint32

	// FPReady says that a floating-point instruction can run with no fault, no
	// lazy stacking and no new context.
	FPReady bool

	// Pending says that an enabled exception is pending, so the core may have to take
	// it as soon as a mask is lifted.
	Pending bool

	// MayMask says that translated code may use PRIMASK and BASEPRI.
	MayMask bool

	// SoftBudget says that the budget does not end at a deadline, but only keeps a log
	// from filling. Translated code may then stop before a block that it does not cover.
	SoftBudget bool `snapshot:"-"`

	// Passed is where translated code notes the outcome of a condition.
	Passed bool `snapshot:"-"`

	// FPLive says that translated code has the host's floating-point unit in the
	// guest's mode.
	FPLive bool `snapshot:"-"`

	// Armed holds the gates whose hooks translated code must stop for.
	Armed Gates

	// While Following, each engine adds to Trail what it has executed.
	Following bool
	TrailLen  uint32

	// Translated code reaches the fields up to here, and the start of this one,
	// with the shortest of the host's instructions.
	Caches Caches `snapshot:"-"`

	// Left is the number of cycles until the machine must look at its events.
	// An engine starts no instruction once it is 0 or less.
	Left         int64 `snapshot:"-"`
	Instructions uint64

	// At is the node that an engine stopped at.
	At NodeID `snapshot:"-"`

	HostFP uint32 `snapshot:"-"` // room for the control register of the host's floating-point unit

	NotesLen uint32

	// StackCeiling is the highest SP that needs no check of the stack.
	StackCeiling uint32

	// SlotMask is one less than the number of entries of Jumps and of Targets that are in use. It grows with
	// the program, so that a small one touches few of the host's pages.
	SlotMask uint32 `snapshot:"-"`

	// While Counting, each engine adds to Tally what it executes. A rehearsal clears it for its own time.
	Counting bool

	_ [19]byte // so that no entry of the tables lies in two of the host's cache lines

	Trail [MaxTrail]uint32 `snapshot:"-"`

	// Jumps caches the node of a position, for indirect branches.
	Jumps [JumpSlots]Jump `snapshot:"-"`

	// Nodes moves when it grows, which it never does while an engine runs.
	Nodes []Node `snapshot:"-"`

	// Loads, Stores and Fetches hold, for each page, the window that an engine may
	// use for that kind of access, or 0 if it must leave the access to Go.
	Loads, Stores, Fetches PageTable `snapshot:"-"`

	// Tally is nil unless the machine counts instructions. The graph collects it for a snapshot.
	Tally *Tally `snapshot:"-"`

	// Kept is where translated code keeps the operands of an instruction whose flags it may have to work out later.
	Kept [3][2]uint32 `snapshot:"-"`

	// Targets caches the translated code of a position, for indirect branches.
	Targets [JumpSlots]Target `snapshot:"-"`

	// Links holds where each exit of translated code goes, so that joining two
	// translations changes no code.
	Links [MaxLinks]uintptr `snapshot:"-"`

	// Notes records the hooks that translated code has skipped, for the machine to call later.
	Notes [MaxNotes]Note `snapshot:"-"`

	Masking Masking

	Permits Permits

	// Devices caches the pages that are known to hold registers of a device, as [DeviceEntry] says.
	Devices [DeviceSlots]uint32 `snapshot:"-"`

	Steady SteadyRegister `snapshot:"-"`

	// Withheld holds, for loads and for stores in each window, a range around the bytes
	// whose accesses Go must see. Their whole pages are left out of the page table, but
	// an access outside the range is to plain memory all the same.
	Withheld [2][MaxWindows]Extent `snapshot:"-"`
}

var _ = [1]struct{}{}[unsafe.Offsetof(State{}.Trail)%64] // fails to compile if the padding is wrong

// Gates is a set of the gates by which translated code may pass a [GuardAttention].
type Gates uint8

// A Note records the state at the moment when translated code skipped a hook.
type Note struct {
	Left     int64  // in the translator's own units
	Hook     uint32 // as graph.Attention numbers them
	SP       uint32
	Value    uint32 // of a store-exclusive
	TrailLen uint32
}

// A SteadyRegister is a register of a device that holds a value until the next event, and that reading does
// not change. Translated code takes that value in place of a read. It is valid for one run.
type SteadyRegister struct {
	Addr, Value uint32
	Size        uint8 // of the reads; 0 if there is no such register
}

// Sizes of State.Devices.
const (
	DevicePageBits = 10
	DevicePageSize = 1 << DevicePageBits
	DeviceSlotBits = 8
	DeviceSlots    = 1 << DeviceSlotBits
)

// DeviceSlot returns the index in State.Devices for an address.
func DeviceSlot(addr uint32) uint32 { return addr >> DevicePageBits % DeviceSlots }

// DeviceEntry returns the entry of State.Devices for the page of an address, given what a [ProbeAccess] finds there.
func DeviceEntry(addr uint32, outcome uint8) uint32 {
	return addr&^(DevicePageSize-1) | uint32(outcome&^3)
}

// Masking times the stretches for which interrupts are masked.
type Masking struct {
	Timed bool

	// The present stretch began at this instruction and cycle.
	PC    uint32
	Since uint64

	Longest uint64

	// Deadline is the cycle at which State.Left will be 0.
	Deadline uint64
}

// A Target is an entry of [State.Targets]. A zero one matches no branch.
type Target struct {
	Addr uint32 // with the Thumb bit
	Tag  uint32 // the complement of the context
	Code uintptr
}

// An Extent is a range of offsets into a window. The zero value is empty.
type Extent struct{ Start, End uint32 }

// Include grows the extent to take in another.
func (e *Extent) Include(other Extent) {
	if e.End != 0 {
		other = Extent{min(e.Start, other.Start), max(e.End, other.End)}
	}
	*e = other
}

// MaxWindows is one more than the highest window ID.
const MaxWindows = 32

// A WindowID numbers the ranges of addresses at which memory appears, from 1.
type WindowID uint8

// A PageTable holds a window for each page, from address 0 to the end of the board's highest memory.
type PageTable []WindowID

// At returns the entry for the page of any address.
func (t PageTable) At(addr uint32) WindowID {
	if page := int(addr >> PageBits); page < len(t) {
		return t[page]
	}
	return 0
}
