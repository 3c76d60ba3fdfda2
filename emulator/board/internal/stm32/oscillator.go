package stm32

import (
	"slices"
	"time"

	"github.com/embsim/embsim/emulator/clock"
)

// An oscillatorID names an oscillator or a PLL.
type oscillatorID uint8

const (
	lsi oscillatorID = iota
	lsi2
	lse
	hsi
	hse
	msi
	hsi48
	mainPLL
	secondPLL
	thirdPLL

	oscillators  = iota
	noOscillator = oscillatorID(oscillators)
)

// The frequencies that are the same on every chip.
const (
	lseHz   = 32_768
	hsi48Hz = 48e6
)

// An oscillator has a bit that turns it on, and one that says it is ready. One that the chip lacks has neither.
type oscillator struct {
	name      string
	on, ready bitField
	bypass    bitField
	startUp   time.Duration
	started   *clock.Event

	interrupts, flag, clearFlag bitField // for its becoming ready

	pll *pll // nil unless it is one
}

func (r *rcc) addOscillators() {
	const pllLock = 100 * time.Microsecond
	r.oscillators = [oscillators]oscillator{
		lsi:     {name: "LSI", startUp: 15 * time.Microsecond},
		lsi2:    {name: "LSI2", startUp: 15 * time.Microsecond},
		lse:     {name: "LSE", startUp: 2 * time.Second},
		hsi:     {name: "HSI", startUp: 2200 * time.Nanosecond},
		hse:     {name: "HSE", startUp: 2 * time.Millisecond},
		msi:     {name: "MSI", startUp: 4 * time.Microsecond},
		mainPLL: {name: "PLL", startUp: pllLock},
	}
	if r.part.has("CRS") {
		r.oscillators[hsi48] = oscillator{name: "HSI48", startUp: 2500 * time.Nanosecond}
	}
	for i, name := range r.part.plls {
		r.oscillators[secondPLL+oscillatorID(i)] = oscillator{name: name, startUp: pllLock}
	}
	for n := range oscillatorID(oscillators) {
		o := &r.oscillators[n]
		if o.name == "" || !r.field(o.name+"ON").exists() {
			continue
		}
		o.on, o.ready, o.bypass = r.field(o.name+"ON"), r.field(o.name+"RDY"), r.field(o.name+"BYP")
		o.interrupts, o.flag, o.clearFlag = r.field(o.name+"RDYIE"), r.field(o.name+"RDYF"), r.field(o.name+"RDYC")
		o.started = r.newEventOn(r.m.NanoClock(), o.name+" ready", clock.Anything, func() {
			o.ready.turn(true)
			o.flag.turn(o.flag.isSet() || o.interrupts.isSet())
			r.update()
		})
		if n >= mainPLL {
			o.pll = r.newPLL(o.name)
		}
	}
}

// oscillatorNamed returns the one that a name in the table stands for, such as HSE_DIV_PREDIV or PLL1_R.
func (r *rcc) oscillatorNamed(name string) oscillatorID {
	name, _ = splitOutput(name)
	if n := slices.IndexFunc(r.oscillators[:], func(o oscillator) bool { return o.name == name && o.on.exists() }); n >= 0 {
		return oscillatorID(n)
	}
	return noOscillator
}

// oscillatorsChosenBy returns the oscillator for each value of a selector that has two bits.
func (r *rcc) oscillatorsChosenBy(selector string) [4]oscillatorID {
	all := [4]oscillatorID{noOscillator, noOscillator, noOscillator, noOscillator}
	for value, name := range r.table.Choices(selector) {
		all[value] = r.oscillatorNamed(name)
	}
	return all
}

// bitsOfAbsentPLLs returns the bits of CR that the table has for other lines' PLLs.
func (r *rcc) bitsOfAbsentPLLs() (bits uint32) {
	for _, name := range [...]string{"PLLI2S", "PLLSAI", "PLLSAI1", "PLLSAI2"} {
		if !slices.Contains(r.part.plls, name) {
			bits |= r.field(name+"ON").bits | r.field(name+"RDY").bits
		}
	}
	return bits
}

func (r *rcc) isReady(n oscillatorID) bool {
	return n != noOscillator && r.oscillators[n].ready.isSet()
}

// wants reports whether an oscillator is turned on. The IWDG forces the LSI on (RM0090, 6.2.9).
func (r *rcc) wants(n oscillatorID) bool {
	return r.oscillators[n].on.isSet() || n == lsi && r.lsiForced
}

// forceLSI is how the IWDG says that it has started.
func (r *rcc) forceLSI() {
	if !r.lsiForced {
		r.lsiForced = true
		r.update()
	}
}

// oscillatorsInUse returns the bits of CR that cannot be cleared, since the core runs on them.
func (r *rcc) oscillatorsInUse() uint32 {
	o := &r.oscillators[r.systemSource()]
	if o.pll != nil {
		return o.on.bits | r.oscillators[o.pll.factors().input].on.bits
	}
	return o.on.bits
}

// startAndStopOscillators follows the bits that turn them on. A PLL also needs its input.
func (r *rcc) startAndStopOscillators() {
	for n := range oscillatorID(oscillators) {
		switch o := &r.oscillators[n]; {
		case !o.on.exists():
		case !r.wants(n) || o.pll != nil && !r.isReady(o.pll.factors().input):
			o.ready.turn(false)
			o.started.Cancel()
		case !o.ready.isSet() && !o.started.Scheduled():
			o.started.After(uint64(r.startUp(n)))
		}
	}
}

// startUp returns how long an oscillator takes to become ready. One that is bypassed
// takes six cycles of the clock from outside, which is taken to be the slowest allowed.
func (r *rcc) startUp(n oscillatorID) time.Duration {
	const cycles = 6
	switch o := &r.oscillators[n]; {
	case !o.bypass.isSet():
		return o.startUp
	case n == lse:
		return cycles * time.Second / lseHz
	}
	return cycles * time.Second / minBypassHz
}

// fallBackToWakeUpClock leaves on only the fast oscillator that the core wakes on from Stop mode, and makes that
// the system clock. It is the HSI, or the MSI on a chip that has one, unless STOPWUCK is set.
func (r *rcc) fallBackToWakeUpClock() {
	wakesOn := hsi
	if r.oscillators[msi].on.exists() && !r.field("STOPWUCK").isSet() {
		wakesOn = msi
	}
	for n := hsi; n < noOscillator; n++ {
		r.oscillators[n].on.turn(n == wakesOn)
	}
	r.oscillators[wakesOn].ready.turn(true)
	r.sw.set(uint32(slices.Index(r.systemSources[:], wakesOn)))
	r.update()
}
