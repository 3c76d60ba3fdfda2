package emulator

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// Armed is an input from outside the chip that a device is set up to respond to.
// It is what tells firmware that waits for a button from firmware that is dead.
type Armed struct {
	// One of Pin, Port, USB and CAN is set. Level is what the pin must go to, or
	// [wiring.Floating] if any change will do.
	Pin   *wiring.Pin
	Level wiring.Level
	Port  *wiring.Port
	USB   *wiring.USB
	CAN   *wiring.CAN

	// Effect is what the input would lead to, as for an event: an exception,
	// [clock.Quiet] if it only changes registers, or [clock.Anything] if it starts
	// DMA, triggers another peripheral or wakes the chip in some other way.
	Effect clock.Effect

	// Changes holds the addresses of the device's registers that the input would change.
	Changes []uint32

	// Bits are those that it would change in such a register, or 0 if it may change any.
	Bits uint32
}

// A ListeningDevice has inputs from outside the chip.
type ListeningDevice interface {
	Device
	// Armed returns the inputs that the device would respond to in its present
	// state. It must change nothing.
	Armed() []Armed
}

// Armed returns every input that one of the devices would respond to.
func (m *Machine) Armed() []Armed {
	if m.resetPin.holding {
		return []Armed{{Pin: m.resetPin.pin, Level: wiring.High, Effect: clock.Anything}}
	}
	var all []Armed
	for _, p := range m.bus.peripherals {
		if listening, ok := p.Device.(ListeningDevice); ok {
			all = append(all, listening.Armed()...)
		}
	}
	return all
}
