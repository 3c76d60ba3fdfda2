package stm32

import (
	"math/bits"
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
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

// A gpioInstance is a port in the layout.
type gpioInstance struct {
	instance
	prefix                string // of the names of its pins, such as PA
	first                 padID
	moder, ospeedr, pupdr uint32 // after a reset
}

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
	lockSteps                                int // how much of the lock sequence has been written

	// routed has the signals that each pad is switched to, of which the first may drive it.
	// The slices belong to the [pinMux].
	routed [padsPerPort][]*signal `snapshot:"shared"`
}

func newGPIO(s *slot, at *gpioInstance, mux *pinMux) *gpio {
	g := &gpio{slot: s, mux: mux, first: at.first}
	device.Keep(s.Block, &g.gpioState)
	for n := range g.pads {
		g.pads[n] = pad{port: g, n: n, pin: s.m.Wiring().AddPin(numbered(at.prefix, n))}
		mux.pads[int(g.first)+n] = &g.pads[n]
	}

	// As in the manual (8.4), a name that ends in y stands for one field for each pin.
	configure := func(_, _ uint32) { g.configure() }
	s.declare([]device.Register{
		{Name: "MODER", Offset: 0x00, Reset: at.moder, Value: &g.moder, Fields: plain("MODERy", device.Word), Locked: g.lockOf(0, 2), OnWrite: configure},
		{Name: "OTYPER", Offset: 0x04, Value: &g.otyper, Fields: plain("OTy", gpioPins), Locked: g.lockOf(0, 1), OnWrite: configure},
		{Name: "OSPEEDR", Offset: 0x08, Reset: at.ospeedr, Value: &g.ospeedr, Fields: plain("OSPEEDRy", device.Word), Locked: g.lockOf(0, 2), OnWrite: configure},
		{Name: "PUPDR", Offset: 0x0C, Reset: at.pupdr, Value: &g.pupdr, Fields: plain("PUPDRy", device.Word), Locked: g.lockOf(0, 2), OnWrite: configure},
		{Name: "IDR", Offset: gpioIDR, Fields: []device.Field{device.ReadOnly("IDRy", gpioPins)}, Peek: g.levels, Steady: g.levelsAreSteady},
		{Name: "ODR", Offset: 0x14, Value: &g.odr, Fields: plain("ODRy", gpioPins), OnWrite: func(old, _ uint32) { g.applyChanges(old) }},
		{
			Name: "BSRR", Offset: 0x18, OnWrite: g.setAndReset,
			Fields: []device.Field{device.WriteOnly("BSy", gpioPins), device.WriteOnly("BRy", gpioReset)},
		},
		{
			Name: "LCKR", Offset: 0x1C, Value: &g.lckr, OnWrite: g.lock,
			Fields: []device.Field{device.Plain("LCKy", gpioPins), device.Plain("LCKK", gpioLCKK)},
			Locked: func() uint32 { return lockedIf(g.lckr&gpioLCKK != 0) },
		},
		{Name: "AFRL", Offset: 0x20, Value: &g.afr[0], Fields: plain("AFRLy", device.Word), Locked: g.lockOf(0, 4), OnWrite: configure},
		{Name: "AFRH", Offset: 0x24, Value: &g.afr[1], Fields: plain("AFRHy", device.Word), Locked: g.lockOf(padsPerPort/2, 4), OnWrite: configure},
	}...)
	return g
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
	return levels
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
