// Package profile counts every cycle that the core is awake by instruction, call
// stack and task, and writes the counts for pprof. Nothing is sampled.
//
// It never looks at the firmware's stack. It follows the calls and returns in the
// machine's trail of instructions, so it needs no unwind tables.
package profile

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/event"
	"github.com/embsim/embsim/firmware"
)

// A Profiler follows one machine.
type Profiler struct {
	m     *emulator.Machine
	image *firmware.Image

	pieces []piece
	first  []pieceID // of each segment, or 0 if it has not been cut up yet
	tree   tree
	counts counts

	// now is nil between an exception's return and what follows it.
	now       *thread
	resumeSP  uint32
	suspended []*thread
	spare     []*thread

	label  label
	labels []event.Context

	// Every cycle before accounted has been counted, or was spent asleep.
	accounted uint64
	asleep    bool
}

// New starts to profile a machine that has yet to run. Pass it every event.
func New(m *emulator.Machine, image *firmware.Image) *Profiler {
	p := &Profiler{m: m, image: image, pieces: pseudoPieces(), tree: newTree(), now: new(thread), labels: make([]event.Context, 1)}
	m.Follow(p.follow)
	return p
}

// follow is the hot path: it runs for every few instructions of the firmware.
func (p *Profiler) follow(trail []emulator.SegmentID) {
	if p.now == nil {
		p.resume()
	}
	t, cycles := p.now, uint64(0)
	for _, segment := range trail {
		if int(segment) >= len(p.first) || p.first[segment] == 0 {
			p.cut(segment)
		}
		for id := p.first[segment]; ; id++ {
			piece := &p.pieces[id]
			if t.jumped != sequential {
				if top := len(t.calls) - 1; top >= 0 && t.calls[top].returnTo == piece.pc {
					t.node, t.calls = t.calls[top].node, t.calls[:top]
				} else if t.jumped == returns {
					p.returnElsewhere(t, piece.pc)
				}
				t.jumped = sequential
			}
			c := piece.last
			if key := keyOf(t.node, p.label, id); c.key != key {
				c = p.counts.find(key)
				piece.last = c
			}
			c.times++
			cycles += uint64(piece.cycles)
			if piece.exit == calls {
				if c.callee == 0 {
					c.callee = p.tree.callee(t.node, piece.returnTo, p.counts.full())
				}
				t.call(c.callee, piece.returnTo)
			} else {
				t.jumped = piece.exit
			}
			if piece.final {
				break
			}
		}
	}
	p.accounted += cycles
}

// Record enters an event.
func (p *Profiler) Record(e *event.Event) {
	switch e.Kind {
	case event.PollBegin, event.PollEnd:
		p.label = p.labelOf(e.In)
	case event.Enter:
		p.fill(stalled, e.Cycle)
		p.suspend()
		p.label = p.labelOf(e.In)
		p.fill(exceptionEntry, p.m.Cycles())
	case event.Return:
		p.fill(exceptionReturn, e.Cycle)
		p.retire()
		p.label, p.resumeSP = p.labelOf(e.In), p.m.Registers().R[cpu.SP]
	case event.Sleep:
		p.fill(stalled, e.Cycle)
		p.asleep = true
	case event.Resume:
		p.accounted, p.asleep = e.Cycle, false
	case event.Reset:
		p.fill(stalled, e.Cycle)
		p.now, p.suspended, p.label = new(thread), nil, 0
	case event.Claim, event.Spawn, event.Wake, event.Exit, event.Log, event.Pin:
	}
}

// fill gives the cycles that no instruction has taken to a piece that stands for them.
func (p *Profiler) fill(pseudo pieceID, until uint64) {
	if until <= p.accounted {
		return
	}
	p.counts.find(keyOf(root, p.label, pseudo)).times += until - p.accounted
	p.accounted = until
}

// A label numbers a context: exceptions by their own number, and then the tasks.
type label uint32

const (
	labelBits = 16
	firstTask = 512 // the IPSR has nine bits
)

func (p *Profiler) labelOf(in event.Context) label {
	l := label(in.Exception)
	if in.Task != nil && firstTask+in.Task.Index < 1<<labelBits {
		l = label(firstTask + in.Task.Index)
	}
	for len(p.labels) <= int(l) {
		p.labels = append(p.labels, event.Context{})
	}
	p.labels[l] = in
	return l
}
