package timing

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

// The parts of a transition at zero wait states (Cortex-M4 TRM, 3.9.2; Arm's
// article ka16366). Entry is 12 cycles, a return 10 and a tail-chain 6.
const (
	recogniseCycles = 3
	pushCycles      = 9 // eight words
	popCycles       = 10
	vectorCycles    = 6 // the read of the vector, and the fetch of the handler
	floatCycles     = 17
)

// Exception returns the cost of a transition, and the state after it. The stack
// and the vector table lie behind the given ports. A handler in slow memory pays
// for that itself, like the target of a branch.
func (m Model) Exception(s State, t Transition, stack, vectors Port) (Cost, State) {
	frame, vector := oneIf(stack.Arbitrated), uint8(vectorCycles)
	if vectors.Flash && m.Flash.Instructions.Ways == 0 {
		vector += m.Flash.Waits
	}
	if t == EntryFP || t == ReturnFP || t == LazyStacking {
		frame += floatCycles
	}

	var cycles, refund uint8
	switch t {
	case Entry, EntryFP:
		// The push and the vector fetch run side by side, unless they need one bus.
		cycles = recogniseCycles + max(pushCycles+frame, vector)
		if stack.Bus == SystemBus && vectors.Bus == SystemBus {
			cycles = recogniseCycles + pushCycles + frame + vector
		}
	case Return, ReturnFP:
		cycles, refund = popCycles+frame, s.refill
	case TailChain:
		cycles, refund = vector, s.refill
	case LazyStacking:
		cycles = frame
	case Wake:
		return Cost{}, s
	}

	// The branch that asks for a return was charged a refill that never happens.
	refund = min(refund, cycles)
	cost := Cost{Cycles: uint32(cycles - refund), After: Events{Exc: cycles}}
	if s.execute.jumps && s.execute.usesLSU {
		cost.After.LSU = -refund
	} else {
		cost.After.CPI = -refund
	}
	return cost, State{}
}
