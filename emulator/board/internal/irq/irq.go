// Package irq lets several peripherals share one interrupt input of the core. It
// knows nothing of why they interrupt.
package irq

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
	"github.com/embsim/embsim/emulator/clock"
)

// A Gate is an OR gate: its line is high while any of its sources is.
type Gate struct {
	line    emulator.Line
	sources int
	raised  uint32 // a bit for each source
}

// NewGate returns a gate that drives line, and has no sources yet.
func NewGate(line emulator.Line) *Gate { return &Gate{line: line} }

// A Source is one input of a [Gate].
type Source struct {
	gate *Gate
	bit  uint32
}

// NewSource adds an input, which is low. A gate has up to 32.
func (g *Gate) NewSource() Source {
	s := Source{g, 1 << g.sources}
	g.sources++
	return s
}

// Set drives the input.
func (s Source) Set(high bool) {
	g := s.gate
	g.raised = g.raised&^s.bit | apb.Bits(high, s.bit)
	g.line.Set(g.raised != 0)
}

// Effect returns that of an event which sets a flag, given whether the flag interrupts.
func (s Source) Effect(enabled bool) clock.Effect {
	if enabled {
		return s.gate.line.Effect()
	}
	return clock.Quiet
}
