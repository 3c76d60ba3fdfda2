// Package timing says how many cycles the Cortex-M4 takes. It is a pure
// function from a pipeline state, an instruction and a few run-time facts to a
// cost and the next state, so its callers memoise it. It reads no registers and
// no memory, and knows nothing of the engine that executes the instruction.
//
// Inside, it clocks the three stages and their buses one cycle at a time:
//
//	memory ──▶ fetch ──▶ queue ──▶ decode ──▶ execute ◀──▶ memory
//	             ▲      3 words      │           │
//	             └───── branches ────┴───────────┘
//
// An instruction's time is not settled when it starts, because its successor
// may overlap it or branch under it. So a [State] is the pipeline at the moment
// that an instruction enters the execute stage. [Model.Step] runs on from there
// until the next one does, and then looks ahead to see when that one would end
// if nothing followed. What was charged in advance is deducted from the next
// step, so the total is that of an unbroken simulation.
//
// docs/accuracy.md gives the evidence for each rule.
package timing

import (
	"fmt"

	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A Model is the configuration that costs depend on. When it changes, all that
// was memoised under it is void.
type Model struct {
	ACTLR uint32
	Flash Flash
}

// The bits of ACTLR that change costs (Cortex-M4 TRM, 4.2).
const (
	disableWriteBuffer  = 1 << 1 // DISDEFWBUF
	disableFolding      = 1 << 2 // DISFOLD
	disableOutOfOrderFP = 1 << 9 // DISOOFP
)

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

	// Arbitrated says that the chip's bus matrix does not stay connected to it,
	// so a transfer that does not directly follow another waits a cycle.
	Arbitrated bool
}

// State is what the pipeline carries from one instruction to the next. It holds
// no address. The zero value is the state after a reset, an exception or a jump
// made from outside: the pipeline has just been refilled, at no charge.
type State struct {
	running bool
	stages
	charged tally // what lies ahead and has been paid for
	refill  uint8 // the cycles of it that fetch a branch's target
}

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

// A Cost is the time that an instruction or an exception takes.
type Cost struct {
	Cycles uint32

	// AccessAt is how many of the cycles have passed when a peripheral sees the
	// instruction's first data access.
	AccessAt uint32

	// What the DWT's event counters gain before that access, and after it.
	Before, After Events

	// Stalls says why the cycles are more than the instruction's own.
	Stalls Stalls

	// Overlapped says that the instruction began before its predecessor ended.
	Overlapped bool
}

// Events are what the DWT's event counters gain, modulo 256. An instruction that
// overlaps its predecessor takes back a count that the latter was charged.
type Events struct{ CPI, LSU, Exc, Fold uint8 }

// Notes says in words what hid the instruction or held it up: "folded",
// "overlapped", and each stall with its cycles, as in "address 1".
func (c *Cost) Notes() []string {
	var notes []string
	if c.After.Fold != 0 {
		notes = append(notes, "folded")
	}
	if c.Overlapped {
		notes = append(notes, "overlapped")
	}
	for stall, cycles := range c.Stalls {
		if cycles != 0 {
			notes = append(notes, fmt.Sprint(Stall(stall), " ", cycles))
		}
	}
	return notes
}

// A tally counts cycles, and those of them that the DWT books to each counter.
type tally struct{ cycles, cpi, lsu int16 }

func (t tally) minus(u tally) tally { return tally{t.cycles - u.cycles, t.cpi - u.cpi, t.lsu - u.lsu} }

func (t tally) events() Events { return Events{CPI: uint8(t.cpi), LSU: uint8(t.lsu)} }

// Step returns the cost of one instruction, and the state after it.
func (m Model) Step(s State, in *thumb.Inst, f *Facts) (Cost, State) {
	if in.Op == thumb.IT && s.queue.foldable && m.ACTLR&disableFolding == 0 {
		s.fold()
		return Cost{After: Events{Fold: 1}}, s
	}
	if !s.running {
		s = refilled()
	}
	p := pipeline{Model: m, stages: s.stages, addr: in.Addr, code: f.Code, caches: f.Caches, paid: s.charged.cycles}
	op := m.describe(in, f)
	p.admit(&op)
	next, then := State{running: true, stages: p.stages}, p.tally

	p.lookAhead()
	p.tally.cycles = max(p.tally.cycles, s.charged.cycles)
	next.charged = p.tally.minus(then)
	next.refill = uint8(p.stalls[StallRefill])

	if p.access != made {
		p.accessAt = s.charged
	}
	before := p.accessAt.minus(s.charged)
	cost := Cost{
		Cycles: uint32(p.tally.cycles - s.charged.cycles), AccessAt: uint32(max(before.cycles, 0)),
		Before: before.events(), After: p.tally.minus(p.accessAt).events(),
		Stalls: p.stalls, Overlapped: p.overlapped,
	}
	if op.store && op.port.Bus == PrivateBus {
		cost.AccessAt = min(cost.AccessAt+1, cost.Cycles) // a register takes its new value as the data phase ends
	}
	return cost, next
}

// refillCycles is the time from the request for a word of zero-wait code to its
// execution: the address phase, the data phase and the decode stage.
const refillCycles = 3

// refilled returns the state of a jump whose refill has been paid for.
func refilled() State {
	return State{running: true, charged: tally{cycles: refillCycles, cpi: refillCycles}}
}
