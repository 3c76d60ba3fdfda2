package stm32

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// An mco is an output of the RCC that puts a clock on a pin.
type mco struct {
	rcc   *slot
	out   *signal
	edges *clock.Clock // ticks at each edge, and so at twice the frequency
	next  *clock.Event
	hz    source
}

// addMCOs adds the outputs, of which the STM32F4 has two.
func (r *rcc) addMCOs() {
	for _, name := range [...]string{"MCO", "MCO1", "MCO2"} {
		if !r.field(name + "SEL").exists() {
			continue
		}
		o := &mco{rcc: r.slot, out: r.newSignal(name), edges: r.m.NewClock(0)}
		o.next = r.newEventOn(o.edges, name+" edge", clock.Nothing, o.update)
		o.out.waveform, o.out.rerouted = o.update, r.distribute
		chosen, prescaler, undividedPLL := r.clock("CFGR."+name+"SEL"), r.field(name+"PRE"), r.field("PLLMCODIV")
		selector, divisors := r.field(name+"SEL"), [8]uint64{1, 2, 4, 8, 16, 32, 64, 128}
		if r.part.family == &f4 {
			divisors = [8]uint64{1, 1, 1, 1, 2, 3, 4, 5}
		}
		o.hz = func() uint64 {
			const pllOnF3 = 7
			hz := chosen() / divisors[prescaler.get()]
			if undividedPLL.exists() && !undividedPLL.isSet() && selector.get() == pllOnF3 {
				return hz / 2
			}
			return hz
		}
		r.mco = append(r.mco, o)
	}
}

// follow asks for the frequency only if the output has a pin, so as not to guess a crystal that is not yet in use.
func (o *mco) follow() {
	var hz uint64
	if o.out.connected() {
		hz = o.hz()
	}
	o.edges.SetHz(2 * hz)
	o.update()
}

func (o *mco) update() {
	var who observers
	who.addPinsOf(o.out)
	o.next.Cancel()
	if o.edges.Hz() > o.rcc.m.CoreClock().Hz() { // time has no steps finer than a cycle
		if who.any {
			const cfgr = 0x08
			o.rcc.Lacks(cfgr, o.out.name+" at over half the core's frequency")
		}
		return
	}
	if who.any {
		o.next.Effect = who.effect
		o.next.After(1)
	}
	o.out.drive(wiring.LevelOf(o.edges.Now()%2 == 1))
}
