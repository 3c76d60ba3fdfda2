// Package timing says how many cycles the Cortex-M4 takes. It is a pure
// function from a pipeline state, an instruction and a few run-time facts to a
// cost and the next state, so its callers memoise it. It reads no registers and
// no memory, and knows nothing of the engine that executes the instruction.
package timing

import "github.com/embsim/embsim/emulator/internal/thumb"

// A Model is the configuration that costs depend on. When it changes, all that
// was memoised under it is void.
type Model struct {
	ACTLR uint32
	Flash Flash
}

// Flash describes the memory system in front of a chip's flash. The zero value
// has no wait states and no caches.
type Flash struct {
	Waits        uint8
	LineBytes    uint8 // a power of two, at least 8 where there is a cache
	Prefetch     bool
	Instructions Cache
	Data         Cache
}

// A Cache holds Sets × Ways lines and evicts the least recently used of a set.
type Cache struct{ Sets, Ways uint16 }

// A Bus is one of the core's bus interfaces.
type Bus uint8

// The buses.
const (
	CodeBus    Bus = iota // below 0x20000000
	SystemBus             // SRAM and peripherals
	PrivateBus            // the system control space, DWT and ITM
)

// A Port is the far end of an access.
type Port struct {
	Bus   Bus
	Block uint8 // tells memories apart; 0 for a peripheral
	Flash bool  // it lies behind the model's Flash
	Waits uint8 // of a peripheral
}

// State is what the pipeline carries from one instruction to the next. The
// zero value is the state after a reset or a jump made from outside.
type State struct{}

// Facts are what only the run can tell about an instruction.
type Facts struct {
	Code Port // where the instruction lies

	// Passed says that the instruction's condition holds: it is not skipped in
	// its IT block, and a conditional branch, CBZ or CBNZ is taken.
	Passed bool

	Data     Port  // where the data access goes, if it makes one
	Misalign uint8 // the data address modulo the size of an item

	// Quotient measures a division: 0 if an operand is zero, 1 if the dividend
	// has fewer significant bits than the divisor, and otherwise 2 plus a
	// quarter of the difference.
	Quotient uint8

	Caches Caches
}

// Caches look up flash lines. A lookup marks the line as used, and brings it
// in if it was absent. They are asked only about a cache that the model has.
type Caches interface {
	// Instruction reports whether the line at addr was in the instruction cache.
	Instruction(addr uint32) bool
	// Data reports whether the line that lies offset bytes into this
	// instruction's data access was in the data cache.
	Data(offset uint8) bool
}

// A Cost is the time that an instruction or an exception takes.
type Cost struct {
	Cycles uint32

	// AccessAt is how many of the cycles have passed when a peripheral sees the
	// instruction's first data access.
	AccessAt uint32

	// What the DWT's event counters gain.
	CPI, LSU, Exc, Fold uint8
}

// A Transition is a part of exception handling that takes time.
type Transition uint8

// The transitions.
const (
	Entry        Transition = iota
	EntryFP                 // with the floating-point registers
	Return                  // after the instruction that asked for it
	ReturnFP                // with the floating-point registers
	TailChain               // instead of a return and an entry
	LazyStacking            // the deferred push of the floating-point registers
	Wake                    // from WFI or WFE
)

// Exception returns the cost of a transition, and the state after it. The stack
// and the vector table lie behind the given ports.
func (Model) Exception(s State, t Transition, stack, vectors Port) (Cost, State) {
	cycles := [...]uint8{Entry: 12, EntryFP: 29, Return: 10, ReturnFP: 27, TailChain: 6, LazyStacking: 17, Wake: 0}[t]
	return Cost{Cycles: uint32(cycles), Exc: cycles}, s
}

// Step returns the cost of one instruction, and the state after it.
func (Model) Step(s State, in *thumb.Inst, f *Facts) (Cost, State) {
	cycles := uint32(1)
	if !f.Passed {
		return Cost{Cycles: cycles}, s
	}
	cycles += uint32(in.Access.Count)
	switch in.Op {
	case thumb.SDIV, thumb.UDIV:
		cycles = 2 + uint32(f.Quotient+f.Quotient/2)
	case thumb.VDIV, thumb.VSQRT:
		cycles = 14
	}
	if in.Writes().Has(thumb.PC) {
		cycles += 2
	}
	return Cost{Cycles: cycles}, s
}
