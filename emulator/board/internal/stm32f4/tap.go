package stm32f4

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// A tap hears the edges of a pin. A wire inside the chip is a pin too, with no name.
type tap struct {
	edge func(rising bool)
	high bool

	pin    *wiring.Pin
	effect clock.Effect
	remove func()
}

// listen moves the tap to a pin, or takes it off if that is nil.
func (t *tap) listen(pin *wiring.Pin, effect clock.Effect) {
	if pin == t.pin && (pin == nil || effect == t.effect) {
		return
	}
	remove := t.remove
	t.pin, t.effect, t.remove, t.high = pin, effect, nil, false
	if remove != nil {
		remove()
	}
	if pin != nil {
		t.high = pin.Level() == wiring.High
		t.remove = pin.OnChange(effect, t.changed)
	}
}

func (t *tap) changed(level wiring.Level) {
	if high := level == wiring.High; high != t.high {
		t.high = high
		t.edge(high)
	}
}

func driveWire(wire *wiring.Pin, high bool) { wire.Output(wiring.LevelOf(high), wiring.Floating) }

func pulseWire(wire *wiring.Pin) {
	driveWire(wire, true)
	driveWire(wire, false)
}
