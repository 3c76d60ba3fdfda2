// Package interpreter is an engine in Go alone, for any host. It walks the timing
// graph as Unicorn's hook does, and executes each instruction with package semantics.
package interpreter

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/engine"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/semantics"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// An Engine implements [engine.Engine]. It keeps nothing of its own: what
// it knows of the code is in the graph.
type Engine struct {
	mem    *memory.Map
	graph  *graph.Graph
	config engine.Config
}

// New returns an engine that executes from mem.
func New(mem *memory.Map, g *graph.Graph, config engine.Config) *Engine {
	return &Engine{mem: mem, graph: g, config: config}
}

// Refuses reports false, since the interpreter executes every ordinary instruction.
func (*Engine) Refuses(*thumb.Inst) bool { return false }

// ReadAhead returns the size of a halfword, since the interpreter reads no code before it runs.
func (*Engine) ReadAhead() uint32 { return 2 }

// Invalidate does nothing.
func (*Engine) Invalidate(addr, size uint32) {}

// Release does nothing.
func (*Engine) Release() {}

// Run executes the instruction at the PC, whose Retire node is leaf, and goes on
// until the budget is spent or an instruction needs the machine. It never fails.
func (e *Engine) Run(leaf shared.NodeID) error {
	for ; leaf != 0; leaf = e.config.Resolve() {
		if e.follow(leaf) == finished {
			break
		}
	}
	return nil
}

// A halt is why the interpreter cannot go on by itself.
type halt uint8

const (
	finished  halt = iota // the machine must take over
	undecided             // the graph has no way for the next instruction, or a guard has failed
)

// follow executes the instruction of a Retire node, and then as many as the graph knows the way
// through. The PC and the IT state are not kept up meanwhile, since each node holds them.
func (e *Engine) follow(id shared.NodeID) halt {
	s, g := e.mem.State, e.graph
	r := &s.Registers
	var data []byte // from the address that the instruction accesses
	if leaf := g.Leaf(id); leaf.Facts.Passed && leaf.Instr.Access.Count != 0 {
		data = e.mem.From(semantics.Address(&leaf.Instr.Inst, r))
	}
	for n := node(s, id); ; {
		if n.Flags&shared.FlagSkipped == 0 {
			in := g.InstrOf(id)
			in.Execute(&in.Inst, r, data)
		}
		s.Left -= int64(n.Arg)
		s.Instructions++
		if s.Following {
			g.AppendTrail(uint32(id))
		}
		if s.Counting {
			g.Count(id)
		}

		id = n.Next
		if n = node(s, id); s.Left <= 0 {
			return e.stopAt(id, finished)
		}
		switch n.Kind {
		case shared.GuardStack:
			if !stackIsKnown(s, n) {
				return e.stopAt(id, finished)
			}
			id = n.Next
		case shared.Dispatch:
			if !r.Thumb {
				return e.stopAt(id, finished)
			}
			// The target may lie in no memory, as an EXC_RETURN does. The machine then needs the Dispatch node.
			target := shared.Position{Addr: r.R[cpu.PC], Context: n.Context}
			jump := &s.Jumps[s.Slot(target)]
			if jump.Position != target || node(s, jump.Node).Kind == shared.Unknown {
				return e.stopAt(id, undecided)
			}
			id = jump.Node
		}
		n = node(s, id)
		if n.Heat++; n.Heat > e.config.HotAfter {
			return e.stopAt(id, finished)
		}
		if n.Kind != shared.Retire {
			head := id
			if id, data = e.walk(id); id == 0 {
				return e.stopAt(head, undecided)
			}
			n = node(s, id)
		}
	}
}

// stopAt brings the PC and the IT state up to date. A branch has set the PC of a Dispatch node.
func (e *Engine) stopAt(id shared.NodeID, why halt) halt {
	s := e.mem.State
	at := node(s, id)
	s.At, s.IT = id, uint8(at.IT())
	if at.Kind != shared.Dispatch {
		s.R[cpu.PC] = at.Addr
	}
	return why
}

func node(s *shared.State, id shared.NodeID) *shared.Node { return &s.Nodes[id] }

// stackIsKnown reports whether the SP passes a [shared.GuardStack].
func stackIsKnown(s *shared.State, guard *shared.Node) bool {
	sp := s.R[cpu.SP]
	above := guard.Flags&shared.FlagCeiling != 0 && sp+guard.Arg > s.StackCeiling
	return sp >= s.StackFloor && sp%4 == 0 && !above
}
