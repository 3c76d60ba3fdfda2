package wiring

import (
	"slices"

	"github.com/embsim/embsim/emulator/clock"
)

// Supply is the voltage of a high level.
const Supply = 3.3

// A Level is the state of a pin, or what one side does to it.
type Level uint8

// The levels.
const (
	Floating Level = iota // neither driven nor pulled; a chip reads it as low
	Low
	High
)

// LevelOf returns High or Low.
func LevelOf(high bool) Level {
	if high {
		return High
	}
	return Low
}

func (l Level) String() string { return [...]string{"floating", "low", "high"}[l] }

// A Pin is a wire between the chip and the outside. Its level is what the chip
// drives, or else what the outside drives, or else a pull. A [Contact] joins it to others.
type Pin struct {
	name string
	rail bool

	output, pull, outside Level
	volts                 float64 // of the outside
	level                 Level
	analog                bool // the chip drives outputVolts, and not a logic level
	outputVolts           float64
	driven                uint64 // how often the outside has driven it

	boardPull Level
	contacts  []*Contact // those that are closed
	fromNet   netState   // while there are any

	listeners listeners[pinListener]
	told      Level // the level that the listeners were last given
	meters    listeners[func(volts float64)]
	metered   float64 // the voltage that the meters were last given
	waveform  func()
	updating  bool
}

type pinListener struct {
	effect  clock.Effect
	changed func(Level)
}

// AddPin gives the chip a pin, which floats.
func (w *Wiring) AddPin(name string, aliases ...string) *Pin {
	return w.pins.add(&Pin{name: name}, name, aliases)
}

// NewWire returns a pin that has no name and does not lead out of the chip. It is for
// a signal from one peripheral to another.
func (w *Wiring) NewWire() *Pin {
	wire := new(Pin)
	w.wires = append(w.wires, wire)
	return wire
}

// Pin finds a pin by the chip's name for it or by Embassy's, in any letter case.
func (w *Wiring) Pin(name string) (*Pin, error) { return w.pins.find("pin", name) }

// Pins returns every pin, in the chip's order.
func (w *Wiring) Pins() []*Pin { return w.pins.items }

// Name returns the chip's name for the pin.
func (p *Pin) Name() string { return p.name }

// Level returns the present level.
func (p *Pin) Level() Level {
	if p.waveform != nil || p.contacts != nil { // this test lets the compiler inline the usual case
		p.update()
	}
	return p.level
}

// Voltage returns what an ADC measures. A floating pin is at 0 V.
func (p *Pin) Voltage() float64 {
	p.update()
	return p.voltage()
}

func (p *Pin) voltage() float64 {
	if p.Joined() {
		return p.fromNet.volts
	}
	return p.ownVoltage()
}

// ownVoltage returns the voltage of the pin's own source.
func (p *Pin) ownVoltage() float64 {
	switch _, level := p.source(); {
	case p.analog:
		return p.outputVolts
	case p.output == Floating && p.outside != Floating:
		return p.volts
	case level == High:
		return Supply
	}
	return 0
}

// Drive drives the pin from the outside. Floating releases it.
func (p *Pin) Drive(level Level) {
	p.outside, p.volts = level, 0
	p.driven++
	if level == High {
		p.volts = Supply
	}
	p.resolve()
}

// DriveVoltage holds the pin at a voltage from the outside. As a digital input,
// it is high above half the supply.
func (p *Pin) DriveVoltage(volts float64) {
	p.outside, p.volts = LevelOf(volts > Supply/2), volts
	p.driven++
	p.resolve()
}

// Output is the chip's side: what its driver does, and what its resistor does.
func (p *Pin) Output(drive, pull Level) {
	if drive == p.output && pull == p.pull && !p.analog {
		return
	}
	p.output, p.pull, p.analog = drive, pull, false
	p.resolve()
}

// OutputVoltage is [Pin.Output] for an analog output, such as a DAC's. The level is high above half the supply.
func (p *Pin) OutputVoltage(volts float64) {
	p.output, p.analog, p.outputVolts = LevelOf(volts > Supply/2), true, volts
	p.resolve()
}

// Outside returns what the outside drives the pin to, directly or through a contact.
func (p *Pin) Outside() Level {
	if p.Joined() && p.fromNet.outside != Floating {
		return p.fromNet.outside
	}
	return p.outside
}

// DrivenByChip reports whether the chip's driver sets the level, so that the outside cannot.
func (p *Pin) DrivenByChip() bool { return p.output != Floating }

func (p *Pin) resolve() {
	if p.Joined() {
		p.resolveNet()
		return
	}
	_, p.level = p.source()
	p.notify()
}

func (p *Pin) notify() {
	if level := p.level; level != p.told {
		p.told = level
		for _, l := range p.listeners {
			l.changed(level)
		}
	}
	if len(p.meters) > 0 && p.voltage() != p.metered {
		p.metered = p.voltage()
		for _, changed := range p.meters {
			(*changed)(p.metered)
		}
	}
}

// OnVoltage is [Pin.OnChange] for each new voltage.
func (p *Pin) OnVoltage(effect clock.Effect, f func(volts float64)) (remove func()) {
	unwatch := p.OnChange(effect, func(Level) {})
	p.metered = p.voltage()
	drop := p.meters.add(f)
	return func() {
		drop()
		unwatch()
	}
}

// OnChange calls f with each new level. The effect says what firmware can notice
// of that: [clock.Nothing] for a listener that only records, and
// [clock.Anything] for one that may drive something in turn.
func (p *Pin) OnChange(effect clock.Effect, f func(Level)) (remove func()) {
	p.update() // an edge that has passed is not news
	drop := p.listeners.add(pinListener{effect, f})
	p.update()
	return func() {
		drop()
		p.update()
	}
}

// Watched reports whether anything listens to the pin or to one that it is joined to, and with what effect.
func (p *Pin) Watched() (effect clock.Effect, watched bool) {
	if !p.Joined() {
		return p.effectOnListeners(), len(p.listeners) > 0
	}
	var room [usualNetSize]node
	n := p.gather(room[:0], withDiodes)
	effect, watched = clock.Nothing, n.mayShortUnseen()
	for i := range n {
		effect, watched = effect.And(n[i].pin.effectOnListeners()), watched || len(n[i].pin.listeners) > 0
	}
	return effect, watched
}

func (p *Pin) effectOnListeners() clock.Effect {
	effect := clock.Nothing
	for _, l := range p.listeners {
		effect = effect.And(l.effect)
	}
	return effect
}

// SetWaveform lets a peripheral toggle the pin with no event for each edge.
// update is called before the level is read, and when listeners come or go. It
// brings [Pin.Output] up to date, and schedules the next edge only if the pin
// is [Pin.Watched]. nil ends the arrangement.
func (p *Pin) SetWaveform(update func()) { p.waveform = update }

// HasWaveform reports whether the level may change with no event.
func (p *Pin) HasWaveform() bool {
	if !p.Joined() {
		return p.waveform != nil
	}
	var room [usualNetSize]node
	return slices.ContainsFunc(p.gather(room[:0], withDiodes), func(n node) bool { return n.pin.waveform != nil })
}

// update brings up to date every waveform that can reach the pin.
func (p *Pin) update() {
	if p.Joined() {
		p.updateNet()
	} else {
		p.updateWaveform()
	}
}

func (p *Pin) updateNet() {
	var room [usualNetSize]node
	for _, n := range p.gather(room[:0], withDiodes) {
		n.pin.updateWaveform()
	}
}

func (p *Pin) updateWaveform() {
	if p.waveform != nil && !p.updating {
		p.updating = true
		p.waveform()
		p.updating = false
	}
}
