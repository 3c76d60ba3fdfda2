package emulator

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/engine"
	"github.com/embsim/embsim/emulator/internal/engine/hot"
	"github.com/embsim/embsim/emulator/internal/engine/interpreter"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// An Engine chooses what executes instructions. All give identical results.
type Engine uint8

// The engines. The translator works where the host allows; elsewhere the others run alone.
const (
	EngineAuto        Engine = iota // Unicorn and the translator, or EnginePortable in a build without cgo
	EngineUnicorn                   // Unicorn alone, which a build without cgo lacks
	EnginePortable                  // the interpreter and the translator
	EngineInterpreter               // the interpreter alone
)

// available returns an error unless this build has the engine.
func (e Engine) available() error {
	switch {
	case e > EngineInterpreter:
		return fmt.Errorf("there is no engine %d", e)
	case e == EngineUnicorn && !hasUnicorn:
		return errors.New("this build of embsim has no Unicorn, which needs cgo; the other engines give the same results")
	}
	return nil
}

// hotAfter is how often the engine runs an instruction before it is translated.
// Translating it costs about as much as that many runs.
const hotAfter = 40

// startEngines makes the engines, the translator if there is to be one, and the
// timing graph that all follow. No other code knows which engines a machine has.
func (m *Machine) startEngines() {
	choice := m.config.Engine
	translates := (choice == EngineAuto || choice == EnginePortable) && hot.Available()
	config := engine.Config{HotAfter: engine.NeverHot, Resolve: m.resolve, WatchCode: m.watchCode}
	if translates {
		config.HotAfter = cmp.Or(m.config.hotAfter, hotAfter)
	}
	m.graph = graph.New(m.mem, graph.Machine{
		DSP: m.board.Core.DSP, FPU: m.board.Core.FPU, ReadAhead: func() uint32 { return m.engine.ReadAhead() },
		Attention: m.attention, Manual: m.executesInGo, Waits: m.bus.waits, Flushed: m.flushed, Forgot: m.forgot,
	})
	m.engine = interpreter.New(m.mem, m.graph, config)
	m.stepper = m.engine // entering Unicorn costs as much as a hundred instructions
	if hasUnicorn && (choice == EngineAuto || choice == EngineUnicorn) {
		m.engine = newUnicorn(m.mem, config)
	}
	if choice == EngineUnicorn {
		m.stepper = m.engine
	}
	if translates {
		m.hot = hot.New(m.mem, m.graph, config.HotAfter, m.board.PriorityBits)
	}
	m.mem.CodeChanged = func(page uint32) {
		m.graph.Forget(page)
		m.engine.Invalidate(page, shared.PageSize)
	}
}

// executesInGo reports whether an instruction must be kept from the engine.
func (m *Machine) executesInGo(in *thumb.Inst) bool {
	return !engine.Ordinary(in) || m.engine.Refuses(in)
}

// watchCode decodes the code at an address, since a change to decoded code is noticed.
func (m *Machine) watchCode(addr uint32) { m.Decode(addr) }

// flushed drops the translations, which refer to nodes that the graph has just dropped.
func (m *Machine) flushed() {
	if m.hot != nil {
		m.hot.Flush()
	}
}

// forgot drops the translations of a page whose nodes the graph has just dropped.
func (m *Machine) forgot(page uint32) {
	if m.hot != nil {
		m.hot.Forget(page)
	}
}

// makeRoom extends a full graph, or else drops all that is known of the code, to bound the memory that it takes.
func (m *Machine) makeRoom() {
	if !m.graph.Extend() {
		m.graph.Flush()
		m.engine.Release()
	}
}

// The stepper takes first visits to code, and the instructions between two runs of translated code. The engine takes over
// after familiarRun instructions in a row that were neither. A run that never has so many is spared the 3 ms that it takes to open Unicorn.
const (
	familiarRun = 10_000

	// largeProgram is the number of positions in the graph from which the stepper keeps all cold code. Unicorn translates
	// what it runs, and for so much code that takes longer than interpreting it until it is hot.
	largeProgram = 20_000

	// stepperSlice is the most cycles for which the stepper runs before the machine looks at that count again.
	stepperSlice = 1 << 14
)

func (m *Machine) isFamiliar() bool {
	return m.familiar >= cmp.Or(m.config.familiarRun, familiarRun) && m.graph.Positions() < largeProgram
}

// runCold runs instructions that have no translation, until the engine must stop.
func (m *Machine) runCold(leaf shared.NodeID) outcome {
	if m.engine == m.stepper || m.isFamiliar() {
		return m.runEngine(m.engine, leaf, m.allot())
	}
	before, positions := m.s.Instructions, m.graph.Positions()
	result := m.runEngine(m.stepper, leaf, min(m.allot(), stepperSlice))
	if m.familiar += m.s.Instructions - before; positions != m.graph.Positions() {
		m.familiar = 0
	}
	return result
}

// runEngine has an engine execute the instruction whose Retire node is leaf, and as
// many after it as the budget of cycles allows.
func (m *Machine) runEngine(e engine.Engine, leaf shared.NodeID, budget int64) outcome {
	m.s.Left = budget
	err := e.Run(leaf)
	if err != nil && m.config.Engine == EngineAuto && errors.Is(err, engine.ErrNoRoom) {
		m.engine = m.stepper // the interpreter, which gives the same results
		err = m.engine.Run(leaf)
	}
	if err != nil {
		m.Stop(err)
		return abandoned
	}
	m.settle(budget, trailOfNodes)
	return completed
}

// resolve is called from inside the engine for what the graph cannot decide yet: an
// instruction or an outcome not seen before, a cache miss, or a failed guard. It
// returns the instruction's Retire node, or 0 if the engine must stop before it.
func (m *Machine) resolve() shared.NodeID {
	if m.graph.Full() {
		return 0
	}
	head := m.s.At
	if at := &m.s.Nodes[head]; at.Kind == shared.Dispatch {
		head = m.graph.Head(shared.Position{Addr: m.s.R[cpu.PC], Context: at.Context})
	}
	if m.isFamiliar() && m.s.Nodes[head].Kind == shared.Unknown { // a first visit, which is for the stepper
		m.familiar = 0
		return 0
	}
	in := m.graph.Instr(head)
	if in == nil || in.Attention != nil || m.mem.Protected() && m.mem.Plain(m.s.Fetches, in.Addr, uint32(in.Size)) == nil {
		return 0
	}
	facts := m.graph.Observe(in)
	if facts.Passed && (in.Manual || !facts.Plain || in.FP() && !m.s.FPReady) {
		return 0
	}
	return m.graph.Resolve(head, &facts)
}
