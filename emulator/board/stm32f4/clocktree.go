package stm32f4

import (
	"cmp"
	"fmt"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// The frequencies that firmware cannot change.
const (
	hsiHz = 16_000_000
	lsiHz = 32_000
	lseHz = 32_768

	sysTickDivisor = 8
)

func (r *rcc) systemSource() int { return hsi + int(field(r.cfgr, cfgrSWSShift, 2)) }

func (r *rcc) pllSource() int {
	if r.pllcfgr&pllcfgrHSE != 0 {
		return hse
	}
	return hsi
}

// pllFactors are the fields of PLLCFGR.
type pllFactors struct{ m, n, p, q uint64 }

// factors takes a Q of 0 for 16, as a counter of four bits would. The manual does
// not allow it, but Embassy's examples leave it so and go on to use the RNG.
func (r *rcc) factors() pllFactors {
	at := func(shift, width int) uint64 { return uint64(field(r.pllcfgr, shift, width)) }
	return pllFactors{m: at(0, 6), n: at(6, 9), p: 2 * (at(16, 2) + 1), q: cmp.Or(at(24, 4), 16)}
}

// output divides the VCO.
func (f pllFactors) output(input, divisor uint64) uint64 {
	if f.m == 0 || divisor == 0 {
		return 0
	}
	return input * f.n / (f.m * divisor)
}

// hz returns the frequency of an oscillator, which for a PLL is its P or R output.
func (r *rcc) hz(n int) uint64 {
	if !r.oscillators[n].ready() {
		return 0
	}
	switch f := r.factors(); n {
	case hse:
		return r.crystal.hz(nil)
	case pll:
		return f.output(r.pllInput(), f.p)
	case pllI2S:
		if f.n = uint64(field(r.plli2scfgr, 6, 9)); r.chip.is(f411) {
			f.m = uint64(field(r.plli2scfgr, 0, 6))
		}
		return f.output(r.pllInput(), uint64(field(r.plli2scfgr, 28, 3)))
	}
	return [...]uint64{lsi: lsiHz, lse: lseHz, hsi: hsiHz}[n]
}

func (r *rcc) pllInput() uint64 {
	if r.pllSource() == hse {
		return r.crystal.hz(new(r.factors()))
	}
	return hsiHz
}

// distribute sets every clock from the registers (RM0090, 6.2).
func (r *rcc) distribute() {
	system := r.hz(r.systemSource())
	hclk := system >> [16]uint8{8: 1, 2, 3, 4, 6, 7, 8, 9}[field(r.cfgr, 4, 4)]
	m := r.chip.m
	m.CoreClock().SetHz(hclk)
	m.SysTickClock().SetHz(hclk / sysTickDivisor)

	apbShift := [8]uint8{4: 1, 2, 3, 4}
	shifts := [buses]uint8{apb1: apbShift[field(r.cfgr, 10, 3)], apb2: apbShift[field(r.cfgr, 13, 3)]}
	sources := [...]uint64{lsiClock: lsiHz}
	if f := r.factors(); r.oscillators[pll].ready() {
		sources[pll48Clock] = f.output(r.pllInput(), f.q)
	}
	for _, s := range r.chip.slots {
		sources[busClock] = hclk >> shifts[s.bus]
		sources[timerClock] = min(hclk, 2*sources[busClock]<<field(r.dckcfgr&dckcfgrTIMPRE, 24, 1))
		if s.closed = s.enable&^r.enr[s.bus] != 0 || s.reset&r.rstr[s.bus] != 0; s.closed {
			s.clock.SetHz(0)
		} else {
			s.clock.SetHz(sources[s.source])
		}
	}

	r.mco[0].set(r, [...]int{hsi, lse, hse, pll}[field(r.cfgr, 21, 2)], field(r.cfgr, 24, 3))
	r.mco[1].set(r, [...]int{r.systemSource(), pllI2S, hse, pll}[field(r.cfgr, 30, 2)], field(r.cfgr, 27, 3))
}

// A crystal is the HSE's, which belongs to the board and not to the chip. If
// nobody has given its frequency, it is worked out once, when first needed.
type crystal struct {
	chip    *chip
	assumed uint64
}

// hz takes the factors of the PLL, if the crystal feeds it.
func (c *crystal) hz(f *pllFactors) uint64 {
	if given := c.chip.m.CrystalHz(); given != 0 {
		return given
	}
	if c.assumed == 0 {
		reason := "as on a Nucleo or Discovery board"
		if c.assumed = commonCrystal; c.chip.is(small) && c.chip.rcc.cr&crHSEBYP == 0 {
			c.assumed, reason = blackPillCrystal, "as on a Black Pill"
		}
		if f != nil {
			if hz, ok := f.likelyInput(c.chip.maxHz); ok {
				c.assumed, reason = hz, fmt.Sprintf("which the PLL turns into %g MHz", float64(f.output(hz, f.p))/1e6)
			}
		}
		c.chip.m.AssumeCrystal(c.assumed, reason)
	}
	return c.assumed
}

// What the best known boards have.
const (
	commonCrystal    = 8e6
	blackPillCrystal = 25e6
)

// likelyInput returns the crystal that the factors were most likely chosen for.
// It must keep the PLL and the core within the data sheet's limits. Then the signs
// are, from the best down: a clock for USB, the chip's top speed, a round input to
// the VCO, and a round speed.
func (f pllFactors) likelyInput(maxHz uint64) (uint64, bool) {
	const usbHz, popular = 48e6, 3
	crystals := []uint64{commonCrystal, blackPillCrystal, 12e6, 16e6, 24e6, 20e6, 26e6, 10e6, 4e6}
	for _, sign := range []struct {
		among []uint64
		shows func(hz uint64) bool
	}{
		{crystals[:popular], func(hz uint64) bool { return f.output(hz, f.q) == usbHz }},
		{crystals[:popular], func(hz uint64) bool { return f.output(hz, f.p) == maxHz }},
		{crystals, func(hz uint64) bool { return hz == f.m*1e6 || hz == f.m*2e6 }},
		{crystals, func(hz uint64) bool { return f.output(hz, f.p)%1e6 == 0 }},
		{crystals, func(uint64) bool { return true }},
	} {
		for _, hz := range sign.among {
			legal := hz >= f.m*950e3 && hz <= f.m*2100e3 && hz*f.n >= f.m*100e6 && hz*f.n <= f.m*432e6 && f.output(hz, f.p) <= maxHz
			if legal && sign.shows(hz) {
				return hz, true
			}
		}
	}
	return 0, false
}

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
