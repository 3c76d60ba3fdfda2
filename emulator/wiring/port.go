package wiring

// A Port is the far end of a serial port.
type Port struct {
	name      string
	pending   []byte
	sent      func()
	listeners listeners[func(byte)]
}

// AddPort gives the chip a serial port. sent is called when there are new bytes
// for [Port.Receive].
func (w *Wiring) AddPort(sent func(), name string, aliases ...string) *Port {
	return w.ports.add(&Port{name: name, sent: sent}, name, aliases)
}

// Port finds a serial port by the name of its peripheral, in any letter case.
func (w *Wiring) Port(name string) (*Port, error) { return w.ports.find("serial port", name) }

// Ports returns every serial port, in the chip's order.
func (w *Wiring) Ports() []*Port { return w.ports.items }

// Name returns the name of the port's peripheral.
func (p *Port) Name() string { return p.name }

// Send queues bytes for the firmware. They arrive at the port's baud rate, and
// wait while it cannot receive.
func (p *Port) Send(data []byte) {
	p.pending = append(p.pending, data...)
	p.sent()
}

// OnTransmit calls f with each byte that the firmware sends.
func (p *Port) OnTransmit(f func(byte)) (remove func()) { return p.listeners.add(f) }

// Watched reports whether anything listens to what the firmware sends.
func (p *Port) Watched() bool { return len(p.listeners) > 0 }

// Transmit is the chip's side of [Port.OnTransmit].
func (p *Port) Transmit(b byte) {
	for _, f := range p.listeners {
		(*f)(b)
	}
}

// Receive is the chip's side of [Port.Send].
func (p *Port) Receive() (b byte, ok bool) {
	if len(p.pending) == 0 {
		return 0, false
	}
	b, p.pending = p.pending[0], p.pending[1:]
	return b, true
}
