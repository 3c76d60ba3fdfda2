package emulator

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// An outcome says what became of an instruction that the machine set out to execute.
type outcome uint8

const (
	// abandoned means that the instruction did not execute. It faulted, a hook moved
	// the PC or stopped the run, or it must be tried again.
	abandoned outcome = iota
	// completed means that the instruction executed, or that its condition failed.
	completed
)

// execute runs instructions until the next event, or until one needs Go.
func (m *Machine) execute() {
	if m.core.Reconfigured {
		m.reconfigure()
	}
	if m.graph.Full() {
		m.makeRoom()
	}
	if m.Cycles() >= m.spin.nextSample {
		m.sample()
	}
	m.checkStack()
	if m.cause != nil {
		return
	}
	var last outcome
	if code := m.translation(); code != 0 {
		last = m.runHot(code)
	} else {
		last = m.step(m.head())
	}
	if last == abandoned {
		return
	}
	// The stack is checked now if a guard has found the SP at a new low. Other changes
	// of the SP can wait for the check before the next instruction, except at the return
	// from a handler: it may have popped too much, and the next instruction may use the other stack.
	if m.s.Nodes[m.s.At].Kind == shared.GuardStack || m.stacks.checkPushes && m.core.Returning() {
		m.examineStack()
	}
	if m.core.Returning() && m.s.Nodes[m.s.At].Flags&shared.FlagMayReturn != 0 {
		m.returnFromException()
	} else if m.spin.trial != nil {
		m.continueTrial()
	}
}

// stepping reports whether instructions must run one at a time.
func (m *Machine) stepping() bool {
	return m.journal != nil || m.wait.recording || m.mode.CountsEvents || len(m.hooks.instruction) != 0
}

// step calls the hooks of the instruction at the PC, whose first node is head, and
// then performs it.
func (m *Machine) step(head shared.NodeID) outcome {
	if in := m.graph.Instr(head); in != nil && in.Attention == nil {
		return m.perform(head)
	}
	if m.callHooks(m.graph.Instr(head)) == diverted {
		return abandoned
	}
	return m.perform(m.head()) // looked up again, since a hook may have flushed the graph
}

// perform executes the instruction at the PC, whose hooks have been called. It gives
// an ordinary one to the engine, which goes on from there unless the machine is stepping.
func (m *Machine) perform(head shared.NodeID) outcome {
	in := m.graph.Instr(head)
	if !m.executable(in) {
		return abandoned
	}
	facts := m.graph.Observe(in)
	if facts.Passed && in.FP() && !m.s.FPReady && !m.prepareFP() {
		return abandoned
	}
	if m.wait.recording && !m.rehearsing() {
		m.record(in, facts)
	}
	single := m.stepping()
	id := m.graph.Resolve(head, &facts)
	leaf := m.graph.Leaf(id)

	var result outcome
	switch {
	case !facts.Passed, in.Manual, !facts.Plain, single && in.Access.Count != 0:
		if facts.Passed && in.OneRegister {
			m.noteDevice(facts.Addr, facts.Access)
		}
		result = m.interpretCounted(id, facts.Addr)
	case single:
		result = m.runEngine(m.stepper, id, 0)
	default:
		return m.runCold(id)
	}
	if single && result == completed {
		m.retired(leaf, facts)
	}
	return result
}

// interpretCounted executes the instruction of a Retire node in Go, and counts it.
func (m *Machine) interpretCounted(id shared.NodeID, addr uint32) outcome {
	leaf := m.graph.Leaf(id)
	m.begin(id)
	result := m.interpret(leaf, addr)
	if result == abandoned {
		m.uncount(leaf)
	}
	return result
}

// begin precedes an instruction that Go executes, given its Retire node. The instruction
// is counted beforehand, since it may flush the graph.
func (m *Machine) begin(id shared.NodeID) {
	m.s.At = m.s.Nodes[id].Next
	if m.s.Counting {
		m.graph.Count(id)
	}
}

// uncount takes that count back for an instruction that has been abandoned.
func (m *Machine) uncount(leaf *graph.Leaf) {
	if m.s.Counting {
		m.graph.AddOutcomes(m.graph.AppendOutcomes(nil, leaf), -1)
	}
}

// position returns where the core is in the timing graph.
func (m *Machine) position() shared.Position {
	return shared.Position{Addr: m.s.R[cpu.PC], Context: m.pipeline | uint32(m.s.IT)}
}

// head returns the first node of the present position.
func (m *Machine) head() shared.NodeID {
	if m.graph.Full() {
		m.makeRoom()
	}
	m.s.R[cpu.PC] &^= 1
	return m.graph.Head(m.position())
}

// executable reports whether the instruction at the PC can be fetched, and raises
// the fault if it cannot.
func (m *Machine) executable(in *graph.Instr) bool {
	pc := m.s.R[cpu.PC]
	m.mem.Touch(pc)
	switch {
	case in != nil && m.s.Thumb && !m.mode.MPU:
		return true
	case !m.core.MayExecute(pc), in != nil && !m.core.MayExecute(pc+uint32(in.Size)-2):
		m.fault(cpu.Fault{Cause: cpu.IACCVIOL, Addr: pc})
	case !m.s.Thumb:
		m.fault(cpu.Fault{Cause: cpu.INVSTATE})
	case in == nil:
		m.fault(cpu.Fault{Cause: cpu.IBUSERR, Addr: pc})
	default:
		return true
	}
	return false
}

func (m *Machine) fault(f cpu.Fault) {
	if !m.refusedInRehearsal("a fault") {
		m.core.Raise(f)
	}
}

// prepareFP does what the core does before its first floating-point instruction in a
// context, such as lazy stacking. It reports whether the instruction can go ahead at once.
func (m *Machine) prepareFP() bool {
	if m.refusedInRehearsal("a new floating-point context") {
		return false
	}
	if m.core.PrepareFP() {
		m.pay(timing.LazyStacking)
		return false
	}
	return m.s.FPReady
}

// retired reports a completed instruction to the rehearsal, or else to the event
// counters and the instruction hooks.
func (m *Machine) retired(leaf *graph.Leaf, facts graph.Facts) {
	executed := Executed{Instruction: Instruction{&leaf.Instr.Inst}, Passed: facts.Passed, Data: facts.Addr, Cost: leaf.Cost}
	if m.rehearsing() {
		m.journal.rehearsal.last, m.journal.rehearsal.facts = executed, facts
		return
	}
	if t := m.spin.trial; t != nil && m.s.Counting {
		t.lap = m.graph.AppendOutcomes(t.lap, leaf)
	}
	if d := &m.wait; d.recording && m.s.Counting {
		d.outcomes = m.graph.AppendOutcomes(d.outcomes, leaf)
	}
	m.core.Count(leaf.Cost.After)
	m.hooks.instruction.call(executed)
}
