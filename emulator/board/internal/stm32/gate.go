package stm32

import (
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/finding"
	"github.com/embsim/embsim/internal/stm32data"
)

// A gate stands between the bus and a peripheral. While the peripheral has no clock or
// is held in reset, its registers read as 0 and ignore writes, and a finding says so.
type gate struct {
	*slot
	peripheral  peripheral
	closedReads *closedReads // shared by all the gates of a chip

	// owner is the peripheral whose clock it has, which is nearly always itself.
	owner *stm32data.Peripheral

	// These are the owner's bits in the RCC. One that it lacks never closes the gate.
	enable, enableInSleep, reset bitField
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
	if g.closed() && (!g.readsWithoutClock || g.access != clockOff) {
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
	case g.part.family == &f3 && g.owner != g.at && strings.HasPrefix(g.Name, "ADC"):
		// embassy-stm32 chooses the ADCs' clock in this way at every start. An ADC that then has none says so when it is used.
	case g.access == heldInReset && g.Name == "HSEM":
		// A driver that holds a semaphore while it changes the RCC frees it in this way, and the reset has done just that.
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
		g.report(finding.ClockOff, 0, what+" while its clock is off, so "+outcome, "set "+inRCC(g.owner.Enable())+" first")
	case heldInReset:
		g.report(finding.ClockOff, 0, what+" while it is held in reset, so "+outcome, "clear "+inRCC(g.owner.Reset())+" first")
	}
}

// inRCC turns the name of a field, such as APB1ENR.TIM2EN, into words.
func inRCC(name string) string {
	register, field, _ := strings.Cut(name, ".")
	return field + " in RCC_" + register
}

func (g *gate) stopsInSleep() bool { return g.enableInSleep.exists() && !g.enableInSleep.isSet() }

// goesOnIn reports whether the peripheral works in one of the Stop modes. Few have power in Stop 2.
func (g *gate) goesOnIn(mode powerMode) bool {
	return g.runsInStop != nil && g.runsInStop() && !g.stopsInSleep() && (mode == stopped || g.worksInStop2())
}

func (g *gate) worksInStop2() bool { return g.Name == "LPUART1" || g.Name == "LPTIM1" }
