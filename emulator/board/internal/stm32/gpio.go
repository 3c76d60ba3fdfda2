package stm32

import (
	"math/bits"
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

const (
	gpioIDR = 0x10

	gpioPins  = 1<<padsPerPort - 1 // a bit for each pin
	gpioReset = gpioPins << padsPerPort
	gpioLCKK  = 1 << 16
)

// The values of a pin's field in MODER.
const (
	modeInput = iota
	modeOutput
	modeAlternate
	modeAnalog
)

// gpio is a port of sixteen pins (RM0090, 8).
type gpio struct {
	*slot
	mux        *pinMux
	first      padID
	pads       [padsPerPort]pad
	configured func() // is called when the mode of a pin may have changed
	gpioState
}

type gpioState struct {
	moder, otyper, ospeedr, pupdr, odr, lckr uint32
	afr                                      [2]uint32
	ascr                                     uint32
	isolated                                 uint32 // a bit for each pin that is cut off from the chip
	lockSteps                                int    // how much of the lock sequence has been written

	// routed has the signals that each pad is switched to, of which the first may drive it.
	// The slices belong to the [pinMux].
	routed [padsPerPort][]*signal `snapshot:"shared"`
}

func newGPIO(s *slot, mux *pinMux) *gpio {
	letter := s.Name[len("GPIO"):]
	g := &gpio{slot: s, mux: mux, first: padID(letter[0]-'A') * padsPerPort}
	device.Keep(s.Block, &g.gpioState)
	for n := range g.pads {
		g.pads[n] = pad{port: g, n: n, pin: s.m.Wiring().AddPin(numbered("P"+letter, n))}
		mux.pads[int(g.first)+n] = &g.pads[n]
	}

	moder, ospeedr, pupdr := g.resetValues()
	configure := func(_, _ uint32) { g.configure() }
	rows := []device.Register{
		{Name: "MODER", Reset: moder, Value: &g.moder, Locked: g.lockOf(0, 2), OnWrite: configure},
		{Name: "OTYPER", Value: &g.otyper, Locked: g.lockOf(0, 1), OnWrite: configure},
		{Name: "OSPEEDR", Reset: ospeedr, Value: &g.ospeedr, Locked: g.lockOf(0, 2), OnWrite: configure},
		{Name: "PUPDR", Reset: pupdr, Value: &g.pupdr, Locked: g.lockOf(0, 2), OnWrite: configure},
		{Name: "IDR", Peek: g.levels, Steady: g.levelsAreSteady},
		{Name: "ODR", Value: &g.odr, OnWrite: func(old, _ uint32) { g.applyChanges(old) }},
		{Name: "BSRR", OnWrite: g.setAndReset},
		{Name: "LCKR", Value: &g.lckr, OnWrite: g.lock, Locked: func() uint32 { return lockedIf(g.lckr&gpioLCKK != 0) }},
		{Name: "AFRL", Offset: 0x20, Value: &g.afr[0], Locked: g.lockOf(0, 4), OnWrite: configure},
		{Name: "AFRH", Offset: 0x24, Value: &g.afr[1], Locked: g.lockOf(padsPerPort/2, 4), OnWrite: configure},
		{Name: "ASCR", Value: &g.ascr},
	}
	if s.part.family != &f4 {
		rows = append(rows, device.Register{
			Name: "BRR", Offset: 0x28, Fields: rules{device.WriteOnly("BR", gpioPins)},
			OnWrite: func(old, written uint32) { g.setAndReset(old, written<<padsPerPort) },
		})
	}
	s.declare(rows...)
	return g
}

// resetValues returns those of three registers. After a reset, the debug port has PA13 to PA15, PB3 and PB4.
func (g *gpio) resetValues() (moder, ospeedr, pupdr uint32) {
	moder = device.Bits(g.part.analogAfterReset, device.Word)
	switch g.first {
	case pa:
		return moder&^0xFC000000 | 0xA8000000, 0x0C000000, 0x64000000
	case pb:
		return moder&^0x3C0 | 0x280, 0xC0, 0x100
	}
	return moder, 0, 0
}

// isolate cuts some pins off from the chip, and joins the others to it.
func (g *gpio) isolate(pins uint32) {
	if pins != g.isolated {
		g.isolated = pins
		g.configure()
	}
}

// checkIsolated is called when the run ends. It reports a pin that firmware has set up, and that is still cut off.
func (g *gpio) checkIsolated() {
	for n := range g.pads {
		if p := &g.pads[n]; p.isolated() && p.mode() != modeAnalog {
			g.report(finding.PinNotConnected, 0, "has "+p.pin.Name()+" cut off from the chip, so that pin does nothing",
				"PG2 to PG15 have a supply of their own, VDDIO2; set IOSV in PWR_CR2 to say that it is there")
			return
		}
	}
}

// analogSwitchIsOpen reports whether the port has a switch between a pin and the ADC, which firmware has not closed.
func (g *gpio) analogSwitchIsOpen(n int) bool {
	return g.at.Version == "gpio_v2_l478" && g.ascr>>n&1 == 0
}

// Reset implements [emulator.Device].
func (g *gpio) Reset(cause emulator.ResetCause) {
	g.Block.Reset(cause)
	g.lockSteps = 0
	g.configure()
}

// Armed implements [emulator.ListeningDevice].
func (g *gpio) Armed() (all []emulator.Armed) {
	for n := range g.pads {
		if p := &g.pads[n]; p.mode() <= modeOutput && drivable(p.pin) {
			all = append(all, emulator.Armed{Pin: p.pin, Effect: clock.Quiet, Changes: g.addresses(gpioIDR), Bits: 1 << n})
		}
	}
	return all
}

func (g *gpio) samplesPins(offset uint32) bool { return offset == gpioIDR }

func (g *gpio) levels() (levels uint32) {
	for n, modes := 0, g.moder; n < padsPerPort; n, modes = n+1, modes>>2 {
		if modes&3 != modeAnalog && g.pads[n].pin.Level() == wiring.High {
			levels |= 1 << n
		}
	}
	return levels &^ g.isolated
}

func (g *gpio) levelsAreSteady() bool {
	return !slices.ContainsFunc(g.pads[:], func(p pad) bool { return p.pin.HasWaveform() })
}

// setAndReset takes a write to BSRR, in which setting a pin wins over resetting it.
func (g *gpio) setAndReset(_, written uint32) {
	old := g.odr
	g.odr = old&^device.Extract(written, gpioReset) | written&gpioPins
	g.applyChanges(old)
}

// applyChanges drives the pins whose bits in ODR are no longer as in old.
func (g *gpio) applyChanges(old uint32) {
	for changed := old ^ g.odr; changed != 0; changed &= changed - 1 {
		g.pads[bits.TrailingZeros32(changed)].apply()
	}
}

// lockOf returns the Locked of a register that has width bits for each pin from first on.
func (g *gpio) lockOf(first, width int) func() uint32 {
	return func() (locked uint32) {
		for n := first; n < padsPerPort && g.lckr&gpioLCKK != 0; n++ {
			locked |= device.Bits(element(g.lckr, n, 1) != 0, (1<<width-1)<<((n-first)*width))
		}
		return locked
	}
}

// lock follows the sequence that sets LCKK: writes of 1, 0 and 1 to it, with the same pins each time.
func (g *gpio) lock(old, written uint32) {
	const steps = 3
	key, pins := written&gpioLCKK != 0, written&gpioPins
	switch {
	case old&gpioLCKK != 0:
		return
	case g.lockSteps > 0 && pins == old && key == (g.lockSteps == steps-1):
		g.lockSteps++
	case key:
		g.lockSteps = 1
	default:
		g.lockSteps = 0
	}
	g.lckr = pins | device.Bits(g.lockSteps == steps, gpioLCKK)
}

func (g *gpio) configure() {
	for n := range g.pads {
		g.pads[n].route()
		g.pads[n].apply()
	}
	g.configured()
}
