package stm32

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
	"github.com/embsim/embsim/memmap"
)

// The least frequencies of the HSE.
const minCrystalHz, minBypassHz = 4e6, 1e6

// lowPowerRunHz is the highest system clock with the regulator in its low-power mode.
const lowPowerRunHz = 2e6

// The grace periods are the cycles that a breach must last to be an error.
// HALs switch to the PLL before they set the prescalers of the buses, which does no harm while the buses are idle. Flash is
// read all the time, so it is given only the few instructions that a switch of clocks may take.
const (
	waitStatesGrace = 64
	clockGrace      = 10_000
)

const flashSubject = "flash"

// A breach is a limit that the clocks exceed.
type breach struct {
	name                     finding.Name
	subject, message, advice string
}

// limits watches the clocks for breaches of the data sheet's limits. It is no peripheral:
// it reads the settings of those that have a say in the limits, and changes nothing.
type limits struct {
	part *part
	m    *emulator.Machine

	rcc    *rcc
	pwr    *pwr
	flash  flashController
	buses  [2]bitField // the registers that turn on the peripherals of APB1 and APB2
	others []softLimit

	flashCheck, clockCheck *clock.Event // the ends of the grace periods
	limitsState
}

// A softLimit is one that a peripheral has for its own clock. Beyond it the peripheral works less well.
type softLimit struct {
	subject, advice string
	hz              source // 0 while the peripheral is not in use
	most            uint64
}

func (l *limits) add(limit softLimit) { l.others = append(l.others, limit) }

type limitsState struct {
	present []breach // as of the last change
	origin  uint32   // the write that brought about the newest of them
}

// watch completes the limits, once the peripherals that report to them have been made.
func (l *limits) watch(rcc *rcc, pwr *pwr, flash flashController) {
	l.rcc, l.pwr, l.flash = rcc, pwr, flash
	l.buses = [2]bitField{rcc.register("APB1ENR"), rcc.register("APB2ENR")}
	device.Keep(rcc.Block, &l.limitsState)
	l.flashCheck = rcc.newEventOn(l.m.CoreClock(), "check of the wait states", clock.Nothing, func() { l.judge(finding.WaitStates) })
	l.clockCheck = rcc.newEventOn(l.m.CoreClock(), "check of the clocks", clock.Nothing, l.judgeAll)
	l.m.OnSleep(l.endGrace)
	l.m.OnBKPT(func(uint8) bool {
		l.endGrace()
		return false
	})
}

func (l *limits) reset() {
	l.flashCheck.Cancel()
	l.clockCheck.Cancel()
	l.present = nil
}

// find returns the breach that has a subject.
func find(all []breach, subject string) (breach, bool) {
	if i := slices.IndexFunc(all, func(b breach) bool { return b.subject == subject }); i >= 0 {
		return all[i], true
	}
	return breach{}, false
}

// changed is called after each change to the clocks, the wait states or the regulator.
// Each new breach starts the grace afresh.
func (l *limits) changed() {
	before := l.present
	l.present = l.breaches()
	if _, still := find(l.present, flashSubject); !still && l.flashCheck.Scheduled() {
		l.flashCheck.Cancel()
		if brief, _ := find(before, flashSubject); l.runsFromFlash() {
			l.suspect(brief, "that lasted only a few cycles, which a chip may or may not survive")
		}
	}
	for _, b := range l.present {
		if _, known := find(before, b.subject); !known {
			l.origin = l.rcc.PC()
			l.clockCheck.After(clockGrace)
			if b.subject == flashSubject {
				l.flashCheck.After(waitStatesGrace)
			}
		}
	}
	if len(l.present) == 0 {
		l.reset()
	}
}

// endGrace is called when firmware shows that it has finished with the clocks, by going to
// sleep or by calling on the host. The run may well end before the grace would.
func (l *limits) endGrace() {
	if l.clockCheck.Scheduled() {
		l.flashCheck.Cancel()
		l.clockCheck.Cancel()
		l.judgeAll()
	}
}

func (l *limits) judgeAll() { l.judge(finding.WaitStates, finding.ClockLimit, finding.ClockSuspect) }

// judge reports the breaches that have one of the names. If the crystal was guessed, a breach
// is certain only if the slowest crystal that the firmware could be meant for has it too.
func (l *limits) judge(names ...finding.Name) {
	l.rcc.supposedCrystal = l.rcc.slowestCrystal()
	certain := l.breaches()
	l.rcc.supposedCrystal = 0
	for _, b := range l.present {
		switch _, isCertain := find(certain, b.subject); {
		case !slices.Contains(names, b.name), b.subject == flashSubject && !l.runsFromFlash():
		case isCertain:
			l.raise(b)
		default:
			l.suspect(b, "that is so if the crystal is the one that embsim assumed; --crystal gives the real one")
		}
	}
}

func (l *limits) raise(b breach) {
	l.m.Report(emulator.Notice{Name: b.name, Subject: b.subject, Message: b.message, Advice: b.advice, Origin: l.origin})
}

func (l *limits) suspect(b breach, doubt string) {
	l.raise(breach{name: finding.ClockSuspect, subject: b.subject, message: b.message, advice: doubt})
}

func megahertz(hz uint64) string { return fmt.Sprintf("%.6g MHz", float64(hz)/1e6) }

// breaches returns the limits that the clocks in use exceed.
func (l *limits) breaches() (all []breach) {
	check := func(name finding.Name, subject string, hz, limit uint64, advice string) {
		if hz > limit {
			message := fmt.Sprintf("%s runs at %s, and an %s allows at most %s", subject, megahertz(hz), l.part.line, megahertz(limit))
			all = append(all, breach{name: name, subject: subject, message: message, advice: advice})
		}
	}
	r, regulator := l.rcc, l.part.regulator
	system, now, maxHz := r.systemHz(), l.pwr.speeds(), regulator.top().hclk
	if hz := r.flashHz(system); l.flash.waitStates() < now.waitStatesFor(hz) && hz <= maxHz {
		all = append(all, breach{
			name: finding.WaitStates, subject: flashSubject,
			message: fmt.Sprintf("flash has %d wait states, and needs %d at %s", l.flash.waitStates(), now.waitStatesFor(hz), megahertz(hz)),
			advice:  "a chip would read wrong instructions; set LATENCY in FLASH_ACR before raising the clock",
		})
	}

	check(finding.ClockLimit, "the system clock", system, maxHz, "check the PLL's factors")
	switch {
	case system > maxHz:
	case l.pwr.inLowPowerRun():
		check(finding.ClockLimit, "the system clock, in low-power run mode,", system, lowPowerRunHz, "slow the clock before setting LPR in PWR_CR1")
	case regulator.runsFastUnraised && l.pwr.scale() == regulator.resetScale:
		check(finding.ClockSuspect, "the core, with the regulator as it is set,", r.hclk(), now.hclk, regulator.advice)
	default:
		check(finding.ClockLimit, "the core, with the regulator as it is set,", r.hclk(), now.hclk, regulator.advice)
	}
	for bus, limit := range [...]uint64{now.apb1, now.apb2} {
		if l.buses[bus].isSet() {
			check(finding.ClockLimit, numbered("APB", bus+1), r.pclk(bus), cmp.Or(limit, maxHz), "raise the bus's prescaler in RCC_CFGR")
		}
	}
	for _, other := range l.others {
		check(finding.ClockSuspect, other.subject, other.hz(), other.most, other.advice)
	}

	if r.systemSource() == mainPLL {
		f, allowed := r.oscillators[mainPLL].pll.factors(), l.part.pllRange
		input := r.hz(f.input, "")
		vco := f.output(input, 1)
		check(finding.ClockLimit, "the PLL's VCO", vco, allowed.maxVCO, "lower the PLL's multiplier, or raise its input divisor")
		if divided := input / max(f.m, 1); divided < allowed.minInput || divided > allowed.maxInput || vco < allowed.minVCO {
			all = append(all, breach{
				name: finding.ClockSuspect, subject: "the PLL",
				message: fmt.Sprintf("the PLL's VCO makes %s from %s, which is outside its range", megahertz(vco), megahertz(divided)),
				advice: fmt.Sprintf("it is specified for an input of %g to %s and an output of at least %s; a PLL often locks even so",
					float64(allowed.minInput)/1e6, megahertz(allowed.maxInput), megahertz(allowed.minVCO)),
			})
		}
	}
	return all
}

func (l *limits) runsFromFlash() bool {
	pc := uint64(l.rcc.PC())
	return slices.ContainsFunc(l.m.Board().Regions(), func(r memmap.Region) bool { return r.Kind == memmap.Flash && r.Contains(pc) })
}
