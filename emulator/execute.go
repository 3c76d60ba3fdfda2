package emulator

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/hot"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// execute runs instructions until the next event, or until one needs Go.
func (m *Machine) execute() {
	if m.core.Reconfigured {
		m.reconfigure()
	}
	if m.Cycles() >= m.spin.nextSample {
		m.sample()
	}
	if m.checkStack(); m.cause != nil {
		return
	}
	if !m.runHot() && !m.step() {
		return
	}
	if m.checkStack(); m.core.Returning() {
		m.returnFromException()
	} else if m.spin.trial != nil {
		m.continueTrial()
	}
}

// runHot runs translated code, if there is any for the PC. It reports false if
// there is none, or if that ends at an instruction that step must deal with.
func (m *Machine) runHot() bool {
	if m.hot == nil || m.stepping() || !m.s.Thumb {
		return false
	}
	code := m.hot.Lookup(m.position())
	return code != 0 && !m.runTranslated(code)
}

func (m *Machine) runTranslated(code hot.Code) (handedBack bool) {
	budget := m.budget()
	m.s.Left = budget
	context, handedBack := m.hot.Run(code)
	m.pipeline = context &^ 0xFF
	m.time.Advance(uint64(budget - m.s.Left))
	return handedBack
}

// stepping reports whether instructions must run one at a time.
func (m *Machine) stepping() bool {
	return m.journal != nil || m.mode.CountsEvents || len(m.hooks.instruction) != 0
}

// step deals with the instruction at the PC, and lets an engine go on from there
// if it is an ordinary one. It reports whether that instruction completed.
func (m *Machine) step() bool {
	head, in := m.fetch()
	if in == nil || in.Attention != nil {
		if !m.attend(in) {
			return false
		}
		head, in = m.fetch() // the hooks may have changed anything
	}
	if !m.executable(in) {
		return false
	}
	facts := m.graph.Observe(in)
	if facts.Passed && in.FP() && !m.s.FPReady && !m.prepareFP() {
		return false
	}
	single := m.stepping()
	id := m.graph.Resolve(head, &facts)
	leaf := m.graph.Leaf(id)

	var completed bool
	switch {
	case !facts.Passed, in.Manual, !facts.Plain, single && in.Access.Count != 0:
		completed = m.interpret(leaf, facts.Addr)
	case single:
		completed = m.runUnicorn(id, 0)
	default:
		return m.runResolved(head, id) || m.runUnicorn(id, m.budget())
	}
	if single && completed {
		m.retired(leaf, facts)
	}
	return completed
}

func (m *Machine) position() shared.Position {
	return shared.Position{Addr: m.s.R[cpu.PC], Context: m.pipeline | uint32(m.s.IT)}
}

func (m *Machine) fetch() (shared.NodeID, *graph.Instr) {
	if m.graph.Full() {
		m.graph.Flush()
	}
	m.s.R[cpu.PC] &^= 1
	head := m.graph.Head(m.position())
	return head, m.graph.Instr(head)
}

// executable raises a fault if the instruction at the PC cannot be fetched.
func (m *Machine) executable(in *graph.Instr) bool {
	pc := m.s.R[cpu.PC]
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

// prepareFP reports whether the instruction can go ahead at once.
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

// budget returns the cycles until the run loop must look round again.
func (m *Machine) budget() int64 {
	now := m.Cycles()
	return int64(max(min(m.time.Next(), m.spin.nextSample), now) - now)
}

// runResolved runs translated code from an instruction that it had handed back,
// as it does at a cache miss. It reports whether that got any further.
func (m *Machine) runResolved(head, leaf shared.NodeID) bool {
	if m.hot == nil {
		return false
	}
	before := m.s.Instructions
	if code := m.hot.Resolved(head, leaf); code != 0 {
		m.runTranslated(code)
	}
	return m.s.Instructions != before
}

func (m *Machine) runUnicorn(leaf shared.NodeID, budget int64) bool {
	m.s.Left = budget
	if err := m.unicorn.Run(leaf); err != nil {
		m.Stop(err)
		return false
	}
	m.pipeline = m.s.Nodes[m.s.At].Context &^ 0xFF
	m.spend(uint64(budget - m.s.Left))
	return true
}

// spend lets the cycles of instructions pass.
func (m *Machine) spend(cycles uint64) {
	if !m.rehearsing() {
		m.time.Advance(cycles)
	}
}

// resolve is called from inside Unicorn for what its hook cannot decide: an
// instruction or an outcome not seen before, a cache miss, or a failed guard.
func (m *Machine) resolve() shared.NodeID {
	if m.graph.Full() {
		return 0
	}
	at := &m.s.Nodes[m.s.At]
	head := m.graph.Head(shared.Position{Addr: m.s.R[cpu.PC], Context: at.Context})
	in := m.graph.Instr(head)
	if in == nil || in.Attention != nil || m.mode.MPU && m.mem.Plain(&m.s.Fetch, in.Addr, uint32(in.Size)) == nil {
		return 0
	}
	facts := m.graph.Observe(in)
	if facts.Passed && (in.Manual || !facts.Plain || in.FP() && !m.s.FPReady) {
		return 0
	}
	return m.graph.Resolve(head, &facts)
}

// retired tells those who follow single instructions that one has completed.
func (m *Machine) retired(leaf *graph.Leaf, facts graph.Facts) {
	executed := Executed{Instruction: Instruction{&leaf.Instr.Inst}, Passed: facts.Passed, Data: facts.Addr, Cost: leaf.Cost}
	if m.rehearsing() {
		m.journal.rehearsal.record(executed, facts)
		return
	}
	m.core.Count(&leaf.Cost)
	m.hooks.instruction.call(executed)
}

// checkStack tells the hooks if the stack in use has reached a new low.
func (m *Machine) checkStack() {
	floor := &m.stackFloor[m.s.Control/cpu.SPSEL&1]
	// The low bits of the SP are always 0, which Unicorn does not know.
	if m.s.R[cpu.SP] &^= 3; m.s.R[cpu.SP] < *floor {
		*floor = m.s.R[cpu.SP]
		m.hooks.stackLow.call(struct{}{})
	}
	m.s.StackFloor = *floor
}
