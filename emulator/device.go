package emulator

import (
	"fmt"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
)

// A Device is a block of memory-mapped registers. Time is settled before each
// access, so a device reads its clocks and needs no ticking. An access is
// aligned to its size, which is 1, 2 or 4.
type Device interface {
	Read(offset uint32, size uint8) uint32
	Write(offset uint32, size uint8, value uint32)

	// Reset is called at power-on and at every later reset.
	Reset(ResetCause)
}

// A SteadyDevice says which of its registers change only through a write or an
// event. Firmware that polls one of them with no event to come is stuck. A loop
// that reads any other register of a device is never taken to be stuck.
type SteadyDevice interface {
	Device
	// Steady also promises that reading the register again changes nothing.
	Steady(offset uint32) bool
}

// A CountingDevice has registers that show a counter. Firmware that waits for one of them
// to reach a value is skipped to the last lap of its loop.
type CountingDevice interface {
	Device

	// Ramp returns the present course of the counter that a register shows, if it is one that counts. For a register
	// whose reads give the count, into is the same offset. For one to which a write of 1 only captures the count, into is where it is put.
	Ramp(offset uint32) (ramp clock.Ramp, into uint32, ok bool)
}

// A Peripheral is a device at its place on the bus.
type Peripheral struct {
	Range
	Device Device

	// Waits is the number of wait states that the bus adds to each access.
	Waits uint8
}

func (p *Peripheral) steady(addr uint32) bool {
	device, ok := p.Device.(SteadyDevice)
	return ok && device.Steady(addr-p.Base)
}

// A Line is an interrupt input of the core.
type Line struct {
	m *Machine
	e cpu.Exception
}

// IRQ returns the line of external interrupt n. Asking for one that the chip lacks makes
// [New] fail, or stops the run.
func (m *Machine) IRQ(n int) Line {
	if n < 0 || n >= m.board.IRQs {
		m.Stop(fmt.Errorf("there is no interrupt %d: the chip has 0 to %d", n, m.board.IRQs-1))
		n = 0 // the caller gets a line that is safe to drive until then
	}
	m.wired[cpu.IRQ(n)] = true
	return Line{m, cpu.IRQ(n)}
}

// Wired reports whether any device has taken the line of an interrupt.
func (m *Machine) Wired(e cpu.Exception) bool { return int(e) < len(m.wired) && m.wired[e] }

// NMI returns the line of the non-maskable interrupt.
func (m *Machine) NMI() Line { return Line{m, cpu.NMI} }

// Set drives the line. While it is high, its interrupt becomes pending again
// whenever the handler returns; the NMI only heeds the rising edge.
func (l Line) Set(high bool) {
	l.m.core.SetLine(l.e, high)
	if !high {
		l.m.calm(l.e)
	}
}

// Pulse makes the interrupt pending once.
func (l Line) Pulse() { l.m.core.Pend(l.e) }

// Effect returns that of an event which does no more than raise the line and
// change its device's registers.
func (l Line) Effect() clock.Effect { return clock.Effect(l.e) }

// SignalEvent sets the event register, as the core's RXEV input does.
func (m *Machine) SignalEvent() { m.s.Event = true }
