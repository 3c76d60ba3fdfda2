package stm32

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/finding"
)

// A gate stands between the bus and a peripheral. While the peripheral has no clock or
// is held in reset, its registers read as 0 and ignore writes, and a finding says so.
type gate struct {
	*slot
	peripheral  peripheral
	closedReads *closedReads // shared by all the gates of a chip
}

func newGate(p peripheral, reads *closedReads) *gate {
	return &gate{slot: p.ownSlot(), peripheral: p, closedReads: reads}
}

// closedReads counts the reads in a row of one register of a closed peripheral.
type closedReads struct {
	addr  uint32
	count int
}

// pollReads is how many reads of one register, with no other access between them, show
// that firmware waits for it. A single read means little: a handler that two peripherals
// share looks at both, and so does code that clears a bit before it turns the clock on.
const pollReads = 3

// A pinSampler is a peripheral with a register that gives the levels of pins. Even a single
// read of that register is a mistake while the peripheral is closed.
type pinSampler interface{ samplesPins(offset uint32) bool }

// An alwaysListening peripheral responds to its inputs even while it has no clock.
type alwaysListening interface{ listensWithoutClock() }

// Read implements [emulator.Device].
func (g *gate) Read(offset uint32, size uint8) uint32 {
	if g.closed() {
		g.readWhileClosed(offset)
		return 0
	}
	g.closedReads.count = 0
	return g.peripheral.Read(offset, size)
}

// Write implements [emulator.Device].
func (g *gate) Write(offset uint32, size uint8, value uint32) {
	g.closedReads.count = 0
	switch {
	case !g.closed():
		g.peripheral.Write(offset, size, value)
	case value != 0: // drivers clear the registers of what they are not using
		g.reportClosed("is written", "the write is ignored")
	}
}

// Reset implements [emulator.Device].
func (g *gate) Reset(cause emulator.ResetCause) { g.peripheral.Reset(cause) }

// Steady implements [emulator.SteadyDevice].
func (g *gate) Steady(offset uint32) bool { return g.closed() || g.peripheral.Steady(offset) }

// Ramp implements [emulator.CountingDevice].
func (g *gate) Ramp(offset uint32) (ramp clock.Ramp, into uint32, ok bool) {
	ramp, into, ok = g.Block.Ramp(offset)
	return ramp, into, ok && !g.closed()
}

// Armed implements [emulator.ListeningDevice].
func (g *gate) Armed() []emulator.Armed {
	_, always := g.peripheral.(alwaysListening)
	if listening, ok := g.peripheral.(emulator.ListeningDevice); ok && (always || !g.closed()) {
		return listening.Armed()
	}
	return nil
}

func (g *gate) readWhileClosed(offset uint32) {
	reads := g.closedReads
	if reads.addr != g.Base+offset {
		*reads = closedReads{addr: g.Base + offset}
	}
	reads.count++
	g.m.ReadCounts()
	if sampler, ok := g.peripheral.(pinSampler); reads.count >= pollReads || ok && sampler.samplesPins(offset) {
		g.reportClosed("is read", "it reads as 0")
	}
}

// reportClosed reports an access that has no effect. The outcome says what that means.
func (g *gate) reportClosed(what, outcome string) {
	switch g.access {
	case clockOff:
		g.report(finding.ClockOff, 0, what+" while its clock is off, so "+outcome, fmt.Sprintf("set %sEN in RCC_%vENR first", g.Name, g.at.bus))
	case heldInReset:
		g.report(finding.ClockOff, 0, what+" while it is held in reset, so "+outcome, fmt.Sprintf("clear its bit in RCC_%vRSTR first", g.at.bus))
	}
}
