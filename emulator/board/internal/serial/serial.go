// Package serial is the wire side of a UART: how long a frame takes, and how
// bytes pass to and from the console. It knows no chip's registers.
//
// Firmware sees transfers take their real time, yet no byte is lost. The console
// gets each byte as soon as it is written, even into a full buffer, so output
// survives an early exit and keeps its order with semihosting's. Input waits
// until there is room for it, as it would under flow control.
package serial

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// A Wire is what the two directions of a port share.
type Wire struct {
	Console emulator.Console
	Clock   *clock.Clock
	// Frame returns the ticks that one character takes at the present settings.
	Frame func() uint64
}

// A Transmitter is a shift register with a buffer in front of it.
type Transmitter struct {
	wire    Wire
	shifted *clock.Event
	waiting int
	pausing bool // an idle frame is to go next
	moved   func()
}

// NewTransmitter returns an idle transmitter, which calls moved each time that a
// byte leaves the buffer for the shift register.
func NewTransmitter(wire Wire, moved func()) *Transmitter {
	t := &Transmitter{wire: wire, moved: moved}
	t.shifted = wire.Clock.NewEvent(clock.Anything, t.shift)
	return t
}

// Send writes to a buffer of depth bytes, and reports whether there was room.
func (t *Transmitter) Send(b byte, depth int) bool {
	t.wire.Console.Transmit(b)
	if t.waiting >= depth {
		return false
	}
	t.waiting++
	if !t.Busy() {
		t.shift()
	}
	return true
}

// SendIdle keeps the line idle for a frame, after any that is on the wire.
func (t *Transmitter) SendIdle() {
	t.pausing = true
	if !t.Busy() {
		t.shift()
	}
}

func (t *Transmitter) shift() {
	switch {
	case t.pausing:
		t.pausing = false
		t.shifted.After(t.wire.Frame())
	case t.waiting > 0:
		t.waiting--
		t.shifted.After(t.wire.Frame())
		t.moved()
	}
}

// Waiting returns the number of bytes in the buffer.
func (t *Transmitter) Waiting() int { return t.waiting }

// Busy reports whether a frame is on the wire.
func (t *Transmitter) Busy() bool { return t.shifted.Scheduled() }

// Reset empties the transmitter.
func (t *Transmitter) Reset() {
	t.waiting, t.pausing = 0, false
	t.shifted.Cancel()
}

// pollHz is how often a receiver asks a console that has nothing yet.
const pollHz = 1000

// A Receiver takes bytes from the console, one a frame.
type Receiver struct {
	wire    Wire
	arrival *clock.Event
	due     uint64 // when the next frame ends, if it follows the last without a gap
	ended   bool
	arrived func(byte)
}

// NewReceiver returns a receiver that is not listening. It calls arrived with
// each byte, which has the given effect.
func NewReceiver(wire Wire, effect clock.Effect, arrived func(byte)) *Receiver {
	r := &Receiver{wire: wire, arrived: arrived}
	r.arrival = wire.Clock.NewEvent(effect, r.receive)
	return r
}

// Resume lets a receiver whose input had ended listen again, as a port from
// [emulator.Machine.AddSerialPort] may ask. [Receiver.Listen] must follow.
func (r *Receiver) Resume() { r.ended = false }

// SetEffect changes the effect of an arrival, as turning on DMA does.
func (r *Receiver) SetEffect(effect clock.Effect) { r.arrival.Effect = effect }

// Listen says whether the port is enabled and has room. It holds for one byte.
func (r *Receiver) Listen(able bool) {
	switch {
	case !able || r.ended:
		r.arrival.Cancel()
	case r.arrival.Scheduled():
	case r.due > r.wire.Clock.Now():
		r.arrival.At(r.due)
	default:
		r.arrival.After(r.wire.Frame())
	}
}

func (r *Receiver) receive() {
	switch b, input := r.wire.Console.Receive(); input {
	case emulator.InputReady:
		r.due = r.wire.Clock.Now() + r.wire.Frame()
		r.arrived(b)
	case emulator.InputLater:
		r.arrival.After(max(r.wire.Frame(), r.wire.Clock.Hz()/pollHz))
	case emulator.InputEnded:
		r.ended = true
	}
}

// FirstIsTerminal gives the console to m's first port alone, as QEMU does. What
// the others send to nobody is reported, so that output never vanishes silently.
// bases holds the address of each port.
func FirstIsTerminal(m *emulator.Machine, bases []uint32) {
	ports := m.Wiring().Ports()
	m.SetTerminal(ports[0], func(port *wiring.Port) {
		m.ReportUnmodelled("the far end of "+port.Name(), bases[slices.Index(ports, port)], true)
	})
}
