package stm32

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/embsim/embsim/emulator"
)

// What the best known boards have.
const (
	blackPillCrystal = 25e6
	radioCrystal     = 32e6 // the only one that the radios of the WB and the WL work with
)

// crystalHz returns the frequency of the HSE, which belongs to the board and not to the chip.
func (r *rcc) crystalHz() uint64 {
	if r.supposedCrystal != 0 {
		return r.supposedCrystal
	}
	return r.m.CrystalHz(r.guessCrystal)
}

// guessCrystal goes by the factors of the first PLL that runs on the HSE.
func (r *rcc) guessCrystal() emulator.Assumption {
	if r.part.hasRadio() {
		return emulator.Assumption{Hz: radioCrystal, Reason: "which this chip is designed for"}
	}
	r.guessed = true
	for n := mainPLL; n < noOscillator; n++ {
		if !r.isReady(n) || r.oscillators[n].pll.factors().input != hse {
			continue
		}
		f := r.oscillators[n].pll.factors()
		f.system = cmp.Or(f.system, f.q, f.p) // if the core cannot run on it
		if hz, ok := f.likelyInput(r.part, r.flashKeepsUp); ok {
			reason := fmt.Sprintf("which the PLL turns into %g MHz", float64(f.output(hz, f.system))/1e6)
			return emulator.Assumption{Hz: hz, Reason: reason}
		}
	}
	if r.part.is("f401", "f401xc", "f411") && !r.oscillators[hse].bypass.isSet() {
		return emulator.Assumption{Hz: blackPillCrystal, Reason: "as on a Black Pill"}
	}
	return emulator.Assumption{Hz: r.part.crystals[0], Reason: "as on a Nucleo or Discovery board"}
}

// slowestCrystal returns the lowest frequency that the HSE can have, given what is known of it. It is 0 if the frequency is known.
func (r *rcc) slowestCrystal() uint64 {
	if !r.guessed {
		return 0
	}
	hz := uint64(minCrystalHz)
	if r.oscillators[hse].bypass.isSet() {
		hz = minBypassHz
	}
	if r.systemSource() == mainPLL {
		hz = max(hz, r.oscillators[mainPLL].pll.factors().m*r.part.pllRange.minInput)
	}
	return hz
}

// flashKeepsUp reports whether the wait states are enough for a system clock. Until the
// core runs on the PLL, firmware need not have set them, and they tell nothing.
func (r *rcc) flashKeepsUp(systemHz uint64) bool {
	return r.systemSource() != mainPLL || r.part.regulator.top().waitStatesFor(r.flashHz(systemHz)) <= r.flashWaitStates()
}

// likelyInput returns the crystal that the factors were most likely chosen for.
// It must keep the PLL and the core within the data sheet's limits. Then the signs
// are, from the best down: a clock for USB, the chip's top speed, a round input to
// the VCO, and a round speed. A sign can come about by chance, so a popular crystal at
// whose speed flash keeps up goes before one at whose speed it does not.
func (f pllFactors) likelyInput(p *part, flashKeepsUp func(systemHz uint64) bool) (uint64, bool) {
	maxHz, popular := p.regulator.top().hclk, p.crystals
	crystals := slices.Concat(popular, []uint64{16e6, 24e6, 20e6, 26e6, 10e6, 4e6, 25e6, 12e6, 32e6, 48e6})
	workable := slices.DeleteFunc(slices.Clone(popular), func(hz uint64) bool { return !flashKeepsUp(f.output(hz, f.system)) })

	suitsUSB := func(hz uint64) bool { return f.output(hz, f.q) == usbHz }
	topSpeed := func(hz uint64) bool { return f.output(hz, f.system) == maxHz }
	roundInput := func(hz uint64) bool { return hz%(max(f.m, 1)*1e6) == 0 }
	for _, sign := range []struct {
		among []uint64
		shows func(hz uint64) bool
	}{
		{among: workable, shows: suitsUSB},
		{among: workable, shows: topSpeed},
		{among: crystals, shows: func(hz uint64) bool { return suitsUSB(hz) && topSpeed(hz) && flashKeepsUp(maxHz) }},
		{among: workable, shows: roundInput},
		{among: popular, shows: suitsUSB},
		{among: popular, shows: topSpeed},
		{among: crystals, shows: roundInput},
		{among: crystals, shows: func(hz uint64) bool { return f.output(hz, f.system)%1e6 == 0 }},
		{among: crystals, shows: func(uint64) bool { return true }},
	} {
		for _, hz := range sign.among {
			if f.allows(hz, p.pllRange) && f.output(hz, f.system) <= maxHz && sign.shows(hz) {
				return hz, true
			}
		}
	}
	return 0, false
}

// allows reports whether an input keeps to the data sheet's limits.
func (f pllFactors) allows(hz uint64, r pllRange) bool {
	return hz >= f.m*r.minInput && hz <= f.m*r.maxInput && hz*f.n >= f.m*r.minVCO && hz*f.n <= f.m*r.maxVCO
}
