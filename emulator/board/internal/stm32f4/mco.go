package stm32f4

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// An mco puts a clock on a pin.
type mco struct {
	name  string
	chip  *chip
	out   *signal
	edges *clock.Clock
	next  *clock.Event
}

func (c *chip) newMCO(name string, id padID) *mco {
	o := &mco{name: name, chip: c, out: c.signal(af(0, id)), edges: c.m.NewClock(0)}
	o.next = o.edges.NewEvent(clock.Nothing, o.update)
	o.out.waveform, o.out.rerouted = o.update, func() { c.rcc.distribute() }
	return o
}

// set asks for no frequency while the pin has another use, so as not to guess a crystal.
func (o *mco) set(r *rcc, source int, prescaler uint32) {
	var hz uint64
	if len(o.out.pads) > 0 {
		hz = r.hz(source) / [8]uint64{1, 1, 1, 1, 2, 3, 4, 5}[prescaler]
	}
	o.edges.SetHz(2 * hz)
	o.update()
}

func (o *mco) update() {
	var a audience
	o.out.addListeners(&a)
	o.next.Cancel()
	if o.edges.Hz() > o.chip.m.CoreClock().Hz() { // time has no steps finer than a cycle
		if a.present {
			o.chip.rcc.lacks(rccCFGR, o.name+" at over half the core's frequency")
		}
		return
	}
	if a.present {
		o.next.Effect = a.effect
		o.next.After(1)
	}
	o.out.drive(wiring.LevelOf(o.edges.Now()%2 == 1))
}
