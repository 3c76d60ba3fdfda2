// Package hot translates code that runs often into host code, with its cycle
// costs built in. It compiles the timing graph, so it has no rules of its own.
//
// Translated code changes only registers, RAM and counters. Before anything that
// it is not sure of, it hands back to the machine with exact state: a
// peripheral, a fault, an instruction that it lacks, a guess that fails, a
// deadline. It never calls Go, and returns when its budget of cycles is spent.
//
// plan.go chooses blocks, and a [lowering] turns them into the IR of package ir. All of that is the
// same on any host. Packages amd64 and arm64 select the host's instructions for the IR.
package hot

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/engine/hot/ir"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// MaxBudget is the most cycles that one run may be given.
const MaxBudget = 1 << 20

// CyclesLeft returns what State.Left would have been, from the budget in a note.
func CyclesLeft(budget int64) int64 { return (budget + (1<<ir.CountBits - 1)) >> ir.CountBits }

// linkPatience is how often an exit is taken before its target is translated. If that
// cannot be done, the next try comes after retryPatience times more.
const linkPatience, retryPatience = 4, 16

// Code is translated code: an offset into the buffer. The zero value is none.
type Code int32

// A variant is one of the ways to translate from a node.
type variant uint8

const (
	// whole runs a block only if the budget covers all of it.
	whole variant = iota
	// mispredicted is like whole, but is entered after a wrong guess at a cache line. It
	// starts with the outcome that its node names, even if the other one is likelier.
	mispredicted
	// careful checks the budget before each instruction, to stop exactly at a deadline.
	careful
)

// A key names a block.
type key struct {
	node    shared.NodeID
	variant variant

	// flagsIn holds the flags that the previous block has left pending.
	flagsIn replay

	// lap, if it is not 0, numbers the lines of code that the previous block has just used. See [lowering.repeatsLap].
	lap uint32
}

// A Translator holds the translations of one machine.
type Translator struct {
	s         *shared.State
	mem       *memory.Map
	graph     *graph.Graph
	threshold uint32

	// priorityMask has the bits of BASEPRI that the chip implements.
	priorityMask uint8

	planned  block
	lowering lowering // kept so that its storage is reused
	buffer   buffer
	builder  *ir.Builder
	leave    Code // the routine that returns to Go
	index    index
	epoch    uint16 // changes whenever translations are dropped
	slotMask uint32 // under which the entries of State.Targets were placed
	exits    []exit
	open     memory.Open // the state of the page tables that the translations assume

	// flushesToZero says that the firmware has used flush-to-zero mode, so translations must allow for it.
	flushesToZero bool

	laps      map[string]uint32 // the numbers that lists of lines have been given
	stretches [][]*graph.Leaf   // what each of Tally.Stretches counts

	// err is the host's refusal of executable memory. The engine then runs alone.
	err error
}

// New returns a translator of code that has run more than threshold times.
// [Available] must be true.
func New(mem *memory.Map, g *graph.Graph, threshold uint32, priorityBits int) *Translator {
	t := &Translator{
		s: mem.State, mem: mem, graph: g, builder: ir.NewBuilder(newBackend()),
		laps: map[string]uint32{}, threshold: threshold, priorityMask: ^(0xFF >> priorityBits),
	}
	t.index.clear()
	return t
}

// Close frees the translations.
func (t *Translator) Close() error { return t.buffer.close() }

// Flush forgets every translation.
func (t *Translator) Flush() {
	t.Collect()
	t.epoch++
	t.stretches = nil
	if len(t.exits) != 0 {
		t.exits = t.exits[:0]
		t.index.clear()
		clear(t.laps)
		clear(t.s.Targets[:t.s.SlotMask+1])
		t.buffer.empty()
	}
}

// Lookup returns the code for a position. If the position is not hot yet, it
// counts the visit and returns 0.
func (t *Translator) Lookup(pos shared.Position) Code {
	if flushes := t.s.FPSCR&flushToZero != 0; t.open != t.mem.Open || flushes && !t.flushesToZero {
		t.Flush()
		t.open, t.flushesToZero = t.mem.Open, t.flushesToZero || flushes
	}
	if t.slotMask != t.s.SlotMask { // the entries are placed under one mask, so that Translator.Forget finds them
		clear(t.s.Targets[:t.slotMask+1])
		t.slotMask = t.s.SlotMask
	}
	target := &t.s.Targets[t.s.Slot(pos)]
	if target.Addr == pos.Addr|1 && target.Tag == ^pos.Context {
		return t.buffer.codeAt(target.Code)
	}
	head := t.graph.Head(pos)
	if n := &t.s.Nodes[head]; n.Heat <= t.threshold {
		n.Heat++
		return 0
	}
	code := t.code(key{node: head})
	if code != 0 && t.slotMask == t.s.SlotMask {
		*target = shared.Target{Addr: pos.Addr | 1, Tag: ^pos.Context, Code: t.buffer.address(code)}
	}
	return code
}

// Past returns code that goes on from a GuardAttention whose hooks have been called.
func (t *Translator) Past(guard shared.NodeID) Code {
	if t.open != t.mem.Open {
		return 0
	}
	return t.code(key{node: t.s.Nodes[guard].Next})
}

// code returns the code of a key, which it translates if it can, or else 0.
func (t *Translator) code(k key) Code {
	if code := t.index.code(k); code != 0 {
		return code
	}
	if t.err != nil || !t.translatable(k.node) && !t.hasUngatedHook(k.node) {
		return 0
	}
	if t.nearlyFull() {
		t.Flush()
	}
	if t.err = t.translate(k); t.err != nil {
		t.Flush()
	}
	return t.index.code(k)
}

// nearlyFull reports whether there may be no room for another batch.
func (t *Translator) nearlyFull() bool {
	return t.buffer.nearlyFull() || len(t.exits) > shared.MaxLinks-maxBatchExits || len(t.stretches) > shared.MaxStretches-2*maxBatchExits
}

// translate translates the block of a key, and those that it is known to lead to.
func (t *Translator) translate(k key) error {
	if err := t.buffer.open(); err != nil {
		return err
	}
	if t.buffer.used == 0 {
		t.leave = Code(t.builder.Prepare(t.setup(k.node)))
	} else {
		t.builder.Begin(int32(t.buffer.used))
	}
	t.newLowering().batch(k)
	return t.buffer.append(t.builder.Code())
}

// setup tells the back end what translations use most, given the first node to be translated.
func (t *Translator) setup(first shared.NodeID) (setup ir.Setup) {
	setup.FlushToZero = t.flushesToZero
	for id := range setup.Counters {
		_, setup.Counters[id] = logBounds(shared.CacheID(id))
	}
	if c := &t.s.Caches; c.Logged() || c.Paired(shared.CodeCache) {
		setup.Places = append(setup.Places, cells())
	}
	const sram = 0x20000000 // where the architecture puts it, and most of a program's data is
	if ram := t.mem.Find(sram); ram != nil {
		setup.Constants = append(setup.Constants, -int32(ram.Base))
		setup.Places = append(setup.Places, bytesOf(ram), bytesOf(ram).Plus(-int32(ram.Base)))
	}
	setup.Places = append(setup.Places, bytesOf(t.mem.Window(t.graph.InstrOf(first).Window)), targets())
	return setup
}

// call enters translated code, and returns the number of the exit that it left by.
func (t *Translator) call(code Code) uint32 {
	s := t.s
	s.Left <<= ir.CountBits
	id := enter(t.buffer.address(0), t.buffer.address(code), s)
	s.Instructions += uint64(-s.Left & (1<<ir.CountBits - 1))
	s.Left = CyclesLeft(s.Left)
	return id
}

// A Stop says why translated code has stopped. The registers are exact, and State.At is a node of the position that comes next.
type Stop struct {
	Leaf   *graph.Leaf // for AtDevice
	exit   uint32
	epoch  uint16
	Reason Reason
}

// A Reason is the kind of a [Stop].
type Reason uint8

// The reasons.
const (
	Finished   Reason = iota // the budget is spent, or what comes next has no translation
	HandedBack               // Go must deal with the next instruction
	AtDevice                 // State.At is the Retire node of an access to a device, which Go must execute
)

// Run executes from code until the budget in State.Left is spent or Go is needed.
func (t *Translator) Run(code Code) Stop {
	s := t.s
	for {
		id := t.call(code)
		e := &t.exits[id]
		s.At = e.node
		if e.kind == indirect {
			s.Jump(s.R[cpu.PC])
			return Stop{}
		}
		at := &s.Nodes[e.node]
		s.R[cpu.PC], s.IT = at.Addr, uint8(at.IT())
		switch {
		case s.Left <= 0, e.kind == pause:
			return Stop{}
		case e.kind == atDevice:
			return Stop{t.graph.Leaf(e.node), id, t.epoch, AtDevice}
		case e.kind == softStop, e.kind == toCareful && s.SoftBudget:
			return handBackIf(t.graph.Begun(e.node))
		case e.kind == handBack:
			return Stop{Reason: HandedBack}
		}
		if code = t.follow(id); code == 0 {
			return handBackIf(at.Kind != shared.GuardStack)
		}
	}
}

func handBackIf(needed bool) Stop {
	if needed {
		return Stop{Reason: HandedBack}
	}
	return Stop{}
}

// After returns the code that follows the access of an [AtDevice] stop, or 0.
func (t *Translator) After(stop Stop) Code {
	switch {
	case stop.epoch != t.epoch, t.open != t.mem.Open: // the access has changed code, or what is watched
		return 0
	case t.s.Links[stop.exit] != t.buffer.address(t.leave):
		return t.buffer.codeAt(t.s.Links[stop.exit])
	}
	return t.follow(stop.exit)
}

// follow returns the code that an exit leads to, and links the two.
func (t *Translator) follow(id uint32) Code {
	e := &t.exits[id]
	e.taken++
	if e.kind != toCareful && e.taken < linkPatience {
		return 0
	}
	e.taken = -retryPatience // in case there is still nothing to link it to
	flushes := t.buffer.emptyings
	code := t.code(t.target(e.kind, e.node))
	if code != 0 && flushes == t.buffer.emptyings {
		t.exits[id].taken = 0
		t.s.Links[id] = t.buffer.address(code)
		t.index.linksTo[code] = append(t.index.linksTo[code], id)
	}
	return code
}

// target returns the block that an exit leads to. Its node is 0 if there is none yet.
func (t *Translator) target(kind exitKind, node shared.NodeID) key {
	switch {
	case kind == toCareful:
		return key{node: node, variant: careful}
	case kind == atDevice:
		return key{node: t.s.Nodes[node].Next}
	case kind != toOtherGuess:
		return key{node: node, variant: whole}
	case t.s.Nodes[node].LooksUpLine():
		return key{node: t.otherGuess(node), variant: mispredicted}
	}
	return key{node: t.otherGuess(node), variant: whole}
}
