package emulator

import "github.com/embsim/embsim/emulator/wiring"

// outside is what surrounds the chip.
type outside struct {
	wiring wiring.Wiring
	typing *wiring.Port // the port that has the console's input

	terminal *wiring.Port // nil if every port prints
	unheard  func(*wiring.Port)
}

// Wiring returns the chip's pins, buses and serial ports.
func (m *Machine) Wiring() *wiring.Wiring { return &m.outside.wiring }

// A Console is the far end of a serial port.
type Console interface {
	// Transmit takes a byte that the firmware has sent.
	Transmit(b byte)

	// Receive gives the next byte for the firmware, if its state is InputReady.
	// A port asks only while it is able to receive.
	Receive() (byte, Input)
}

// Input is the state of a console's input.
type Input uint8

// The states of input.
const (
	InputReady Input = iota
	InputLater       // nothing now, but there may be: ask again after a while
	InputEnded
)

type unplugged struct{}

func (unplugged) Transmit(byte)          {}
func (unplugged) Receive() (byte, Input) { return 0, InputEnded }

// AddSerialPort adds a port to the wiring, and returns the chip's end of it.
//
// What any port transmits also goes to the machine's console, whose input goes
// to the first port that asks for some. A port's input can go on after
// [InputEnded]: resume is called when there is more.
func (m *Machine) AddSerialPort(resume func(), name string, aliases ...string) Console {
	return &serialPort{m, m.Wiring().AddPort(resume, name, aliases...)}
}

// SetTerminal gives the console, its input and its output, to one port alone.
// unheard, unless it is nil, is told when another sends a byte that nothing listens to.
func (m *Machine) SetTerminal(port *wiring.Port, unheard func(*wiring.Port)) {
	m.outside.terminal = port
	m.outside.typing = port
	m.outside.unheard = unheard
}

type serialPort struct {
	m    *Machine
	port *wiring.Port
}

func (p *serialPort) Transmit(b byte) {
	if o := &p.m.outside; o.terminal == nil || o.terminal == p.port {
		p.m.config.Console.Transmit(b)
	} else if o.unheard != nil && !p.port.Watched() {
		o.unheard(p.port)
	}
	p.port.Transmit(b)
}

func (p *serialPort) Receive() (byte, Input) {
	if p.m.outside.typing == nil {
		p.m.outside.typing = p.port
	}
	if b, ok := p.port.Receive(); ok {
		return b, InputReady
	}
	if p.m.outside.typing != p.port {
		return 0, InputEnded
	}
	return p.m.config.Console.Receive()
}

// OnDrain is for a port that holds output back until its time has come. f must
// transmit what the firmware has already handed over.
func (m *Machine) OnDrain(f func()) Hook { return m.hooks.drain.add(f) }

// Drain passes on the output that serial ports still hold, as a chip's DMA does
// after its core has halted. Call it when a run is over. It takes no virtual
// time, and if the run goes on, nothing is sent twice.
func (m *Machine) Drain() { m.hooks.drain.call() }
