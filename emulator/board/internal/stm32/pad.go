package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/internal/stm32data"
)

// A padID is the number of a pin, with sixteen to a port. PA5 is pa + 5.
type padID uint8

const (
	pa padID = padsPerPort * iota
	pb
	pc
	pd
	pe

	noPad padID = 0xFF

	padsPerPort = 16
	maxPorts    = 11
)

func padOf(pin stm32data.Pin) padID { return padID(pin.Port*padsPerPort + pin.Number) }

// An alternate is a pin and the number of one of its functions.
type alternate struct {
	pad padID
	af  uint8
}

// A pinMux knows the pads of a chip, and the signals that each can be switched to.
type pinMux struct {
	pads    [maxPorts * padsPerPort]*pad
	signals map[alternate][]*signal
}

func newPinMux() *pinMux { return &pinMux{signals: map[alternate][]*signal{}} }

// offer makes a signal the alternate function of a pin.
func (x *pinMux) offer(s *signal, a alternate) {
	s.choices = append(s.choices, a)
	x.signals[a] = append(x.signals[a], s)
}

// pad returns nil if the chip lacks the port.
func (x *pinMux) pad(id padID) *pad {
	if int(id) >= len(x.pads) {
		return nil
	}
	return x.pads[id]
}

// A pad is the chip's side of a pin. Its state is in the registers of its port.
type pad struct {
	port *gpio
	n    int
	pin  *wiring.Pin

	claims []*claim // of the peripherals that can take the pad from its port
}

// claim returns the first that is in use, or nil.
func (p *pad) claim() *claim {
	for _, c := range p.claims {
		if c.use != unclaimed {
			return c
		}
	}
	return nil
}

// isolated reports whether the pad is cut off from the chip, because its supply is not yet known to be there.
func (p *pad) isolated() bool { return p.port.isolated>>p.n&1 != 0 }

func (p *pad) mode() uint32 { return element(p.port.moder, p.n, 2) }

func (p *pad) openDrain() bool { return element(p.port.otyper, p.n, 1) != 0 }

// digitalInput returns the pin, or nil if the pad is nil or in analog mode, which turns
// its Schmitt trigger off (RM0090, 8.3.12).
func (p *pad) digitalInput() *wiring.Pin {
	if p == nil || p.mode() == modeAnalog || p.isolated() {
		return nil
	}
	return p.pin
}

// route connects the pad to the signals that its registers choose.
func (p *pad) route() {
	const perRegister = padsPerPort / 2
	g := p.port
	var signals []*signal
	if p.mode() == modeAlternate {
		af := element(g.afr[p.n/perRegister], p.n%perRegister, 4)
		signals = g.mux.signals[alternate{pad: g.first + padID(p.n), af: uint8(af)}]
	}
	old := g.routed[p.n]
	if slices.Equal(signals, old) {
		return
	}
	g.routed[p.n] = signals
	p.pin.SetWaveform(nil)
	for _, s := range old {
		s.detach(p)
	}
	if len(signals) > 0 && signals[0].waveform != nil {
		signals[0].waveform() // so that no stale level reaches the pin
		p.pin.SetWaveform(signals[0].waveform)
	}
	for _, s := range signals {
		s.attach(p)
	}
	for _, s := range slices.Concat(old, signals) {
		if s.rerouted != nil {
			s.rerouted()
		}
	}
}

// apply gives the pin the drive and the pull that the registers and the signal ask for.
func (p *pad) apply() {
	g, drive := p.port, wiring.Floating
	pull := [...]wiring.Level{wiring.Floating, wiring.High, wiring.Low, wiring.Floating}[element(g.pupdr, p.n, 2)]
	switch mode := p.mode(); {
	case mode == modeOutput:
		drive = wiring.LevelOf(element(g.odr, p.n, 1) != 0)
	case mode == modeAnalog:
		pull = wiring.Floating
	case len(g.routed[p.n]) > 0:
		drive = g.routed[p.n][0].level
	}
	if p.openDrain() && drive == wiring.High {
		drive = wiring.Floating
	}
	switch c := p.claim(); {
	case p.isolated():
		p.pin.Output(wiring.Floating, wiring.Floating)
	case c == nil, c.use == analogOutput && drive != wiring.Floating:
		p.pin.Output(drive, pull)
	case c.use == analogOutput:
		p.pin.OutputVoltage(c.volts)
	default:
		p.pin.Output(c.drive, c.pull)
	}
}
