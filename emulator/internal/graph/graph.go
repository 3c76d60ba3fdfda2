// Package graph memoises the timing model. It decodes instructions as the run
// reaches them and grows, in shared memory, one decision tree for each address
// and pipeline state: which run-time facts to find, and what each combination
// costs. The engine walks these trees and the translator compiles them,
// so neither holds a rule of its own.
//
// It reads registers but executes nothing.
package graph

import (
	"iter"
	"slices"

	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// A Machine is what the graph must know of the machine around it.
type Machine struct {
	DSP, FPU bool

	// Attention returns the hooks that must see an instruction before it runs,
	// or nil. The answer holds until the graph is flushed.
	Attention func(*thumb.Inst) *Attention

	// ReadAhead returns the size of the pages within which the engine reads code before
	// it runs. It is a power of two.
	ReadAhead func() uint32

	// Manual reports whether the engine must not run an instruction.
	Manual func(*thumb.Inst) bool

	// Waits returns the wait states of the peripheral at addr.
	Waits func(addr uint32) uint8

	// Flushed is called when all node IDs have become void.
	Flushed func()

	// Forgot is called for each page whose trees [Graph.Forget] has dropped.
	Forgot func(page uint32)
}

// Attention describes the hooks that must be called before an instruction.
type Attention struct {
	Hooks func()

	// Gates, unless it is empty, lets translated code skip the hooks while none of
	// these gates is armed. If Late is not 0, the code then leaves a note, from which
	// the machine later calls the deferred hook with that number.
	Gates shared.Gates
	Late  uint32

	// DeferredStores lets translated code skip the hooks of a store-exclusive, if it
	// stores any word but 0 at one of these addresses. The code leaves a note instead.
	DeferredStores []DeferredStore
}

// A DeferredStore is an address, and the number of the deferred hook for stores to it.
type DeferredStore struct{ Addr, Late uint32 }

// A Mode is the part of the core's configuration that is built into the nodes.
type Mode struct {
	Model         timing.Model
	UnalignedTrap bool
	CheckFetch    bool
	CheckPushes   bool // a push that starts above the stack's ceiling is handed back
}

// A Leaf describes a Retire node.
type Leaf struct {
	Instr *Instr
	Facts Facts // without the address, which differs from run to run
	Cost  timing.Cost
	Next  shared.Position // after an indirect branch, only the context is known

	// Cached says that the cost depends on what is in a flash cache.
	Cached bool

	alone uint32 // its segment, once that has been asked for
}

// A note is what Go keeps beside a node.
type note struct {
	instr  *Instr
	head   shared.NodeID
	parent shared.NodeID // the node whose Next is this one or an alternative to it
	leaf   *Leaf
}

// A Graph is the timing graph of one machine.
type Graph struct {
	// Frozen makes every cache lookup a hit that changes nothing.
	Frozen bool

	mem     *memory.Map
	machine Machine
	mode    Mode

	generation uint32
	dispatches map[shared.Node]shared.NodeID
	contents

	// Pipeline states keep their numbers across flushes.
	states   []timing.State
	stateIDs map[timing.State]uint32

	transitions [][]transition // by state

	segments segments
	tally    tally
	record   *record // nil unless one is being kept
	builder  builder
}

// contents is what a flush drops.
type contents struct {
	notes  slab[note] // one for each node in use
	heads  slab[headLink]
	instrs slab[Instr]
	leaves slab[Leaf]

	pages          map[uint32]*codePage // by number
	lastPage       *codePage
	lastPageNumber uint32

	// forgotten counts the instructions and heads that Forget has dropped, and blank the instructions that are halfwords of zero.
	forgotten, blank uint32
}

func emptyContents() contents {
	c := contents{pages: map[uint32]*codePage{}}
	c.notes.add() // for node 0
	return c
}

// New returns an empty graph over mem.
func New(mem *memory.Map, machine Machine) *Graph {
	g := &Graph{
		mem: mem, machine: machine, contents: emptyContents(),
		dispatches: map[shared.Node]shared.NodeID{}, stateIDs: map[timing.State]uint32{},
	}
	g.builder.g = g
	g.Context(timing.State{})
	return g
}

// Mode returns the mode that the graph is built for.
func (g *Graph) Mode() Mode { return g.mode }

// SetMode flushes the graph if mode differs from the present one.
func (g *Graph) SetMode(mode Mode) {
	if mode == g.mode {
		return
	}
	old := g.mode.Model.Flash
	g.mode, g.transitions = mode, nil
	if fresh := mode.Model.Flash; geometries(old) != geometries(fresh) || old.LineBytes != fresh.LineBytes {
		g.EmptyCaches()
	}
	g.Flush()
}

// Flush forgets every instruction and node.
func (g *Graph) Flush() {
	g.generation++
	if g.notes.length == 1 && g.instrs.length == 0 {
		return
	}
	if g.Counting() {
		g.releaseCounters()
	}
	g.contents = emptyContents()
	clear(g.dispatches)
	clear(g.mem.Jumps[:g.mem.SlotMask+1])
	g.machine.Flushed()
}

// Generation counts the calls of [Graph.Flush] and [Graph.Forget]. While it stays the same, so do the code that
// has been decoded and the hooks on it.
func (g *Graph) Generation() uint32 { return g.generation }

// maxGrowth is more nodes than one instruction can add.
const maxGrowth = 1024

// Limits on the instructions that the graph holds before it starts afresh.
const (
	// maxInstrs is more than the 2 MiB of flash in the largest chips can hold.
	maxInstrs = 1 << 21

	// maxUseless bounds what firmware costs that has run off into zeroed memory, or that rewrites its
	// code for ever. The second may also waste as many instructions as it uses, so that its time stays linear.
	maxUseless = 100_000
)

// Full reports whether the graph must be extended or flushed before it grows any more.
func (g *Graph) Full() bool {
	return int(g.notes.length) > len(g.mem.Nodes)-maxGrowth || g.atLimit()
}

func (g *Graph) atLimit() bool {
	return g.instrs.length > maxInstrs || g.blank > maxUseless || g.forgotten > max(maxUseless, g.instrs.length/2) || g.tally.full()
}

// Extend makes room in a full graph, and reports whether it could: the graph
// has its limits, and so has the host's memory. No engine may be running.
func (g *Graph) Extend() bool {
	return !g.atLimit() && len(g.mem.Nodes) < shared.MaxNodes && g.mem.GrowNodes() == nil
}

// Context returns the context of a pipeline state outside an IT block.
func (g *Graph) Context(s timing.State) uint32 {
	id, ok := g.stateIDs[s]
	if !ok {
		id = uint32(len(g.states))
		g.states, g.stateIDs[s] = append(g.states, s), id
	}
	return id << 8
}

func (g *Graph) state(context uint32) timing.State { return g.states[context>>8] }

// Head returns the first node of a position.
func (g *Graph) Head(pos shared.Position) shared.NodeID {
	jump := &g.mem.Jumps[g.mem.Slot(pos)]
	if jump.Addr != pos.Addr || jump.Context != pos.Context || jump.Node == 0 {
		*jump = shared.Jump{Position: pos, Node: g.head(pos)}
	}
	return jump.Node
}

func (g *Graph) add(n shared.Node) shared.NodeID {
	id := shared.NodeID(g.notes.length)
	g.notes.add()
	g.mem.Nodes[id] = n
	return id
}

func (g *Graph) note(id shared.NodeID) *note { return g.notes.at(uint32(id)) }

// Leaf describes a Retire node.
func (g *Graph) Leaf(id shared.NodeID) *Leaf { return g.note(id).leaf }

// Resolve returns the Retire node that the facts lead to from a head, and grows
// the tree if they are new. It passes every guard. It uses the flash caches as
// the instruction does, so it must be called just once for each execution.
func (g *Graph) Resolve(head shared.NodeID, f *Facts) shared.NodeID {
	nodes := g.mem.Nodes
	hits, asked := g.builder.hits[:g.builder.begun], 0
	g.builder.begun = 0
	for id := head; ; {
		n := &nodes[id]
		var outcome uint8
		switch n.Kind {
		case shared.Retire:
			return id
		case shared.Unknown:
			return g.builder.grow(head, f, hits)
		case shared.ProbeFlags:
			outcome = outcomeOf(f.Passed)
		case shared.ProbeZero:
			outcome = outcomeOf(f.Passed == (g.note(head).instr.Op == thumb.CBZ))
		case shared.ProbeAccess:
			outcome = f.Access
		case shared.ProbeDivide:
			outcome = f.Quotient
		case shared.ProbeLine, shared.ProbeDataLine:
			if asked == len(hits) {
				hits = append(hits, outcomeOf(g.lookUp(n, g.note(head).instr, f)))
			}
			outcome = hits[asked]
			asked++
		default: // a guard
		}
		for n.Want != outcome {
			if n.Alt == 0 {
				return g.builder.grow(head, f, hits)
			}
			n = &nodes[n.Alt]
		}
		id = n.Next
	}
}

// Resume tells the next [Graph.Resolve] that an engine has come as far as a node
// of the tree, and has made the cache lookups above it.
func (g *Graph) Resume(at shared.NodeID) {
	hits := g.builder.hits[:0]
	for n := range g.above(at) {
		if n.LooksUpLine() {
			hits = append(hits, n.Want)
		}
	}
	slices.Reverse(hits)
	g.builder.begun = len(hits)
}

// Begun reports whether the way to a node has had an effect, so that its instruction
// cannot begin again: it has passed hooks, or brought a line into a cache.
func (g *Graph) Begun(at shared.NodeID) bool {
	for n := range g.above(at) {
		if n.Kind == shared.GuardAttention || n.LooksUpLine() && n.Want == 0 {
			return true
		}
	}
	return false
}

// above yields the nodes on the way to one, the nearest first.
func (g *Graph) above(at shared.NodeID) iter.Seq[*shared.Node] {
	return func(yield func(*shared.Node) bool) {
		for id := g.note(at).parent; id != 0 && yield(&g.mem.Nodes[id]); {
			id = g.note(id).parent
		}
	}
}

// FirstGuess returns the first of a node's alternatives, which may be the node itself.
func (g *Graph) FirstGuess(id shared.NodeID) shared.NodeID {
	if parent := g.note(id).parent; parent != 0 {
		return g.mem.Nodes[parent].Next
	}
	return g.HeadOf(id)
}

// Suppose is [Graph.Resolve] for an execution that does not happen.
func (g *Graph) Suppose(head shared.NodeID, f *Facts) shared.NodeID {
	frozen := g.Frozen
	defer func() { g.Frozen = frozen }()
	g.Frozen = true
	return g.Resolve(head, f)
}

func outcomeOf(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
