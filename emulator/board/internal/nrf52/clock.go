package nrf52

import (
	"github.com/embsim/embsim/emulator/board/internal/apb"
	"github.com/embsim/embsim/emulator/clock"
)

const (
	clockHFCLKSTART task = 0x000
	clockHFCLKSTOP  task = 0x004
	clockLFCLKSTART task = 0x008
	clockLFCLKSTOP  task = 0x00C
	clockCAL        task = 0x010
	clockCTSTART    task = 0x014
	clockCTSTOP     task = 0x018

	clockHFCLKSTARTED event = 0x100
	clockLFCLKSTARTED event = 0x104
	clockDONE         event = 0x10C
	clockCTTO         event = 0x110
	clockCTSTARTED    event = 0x128
	clockCTSTOPPED    event = 0x12C

	clockHFCLKRUN     = 0x408
	clockHFCLKSTAT    = 0x40C
	clockLFCLKRUN     = 0x414
	clockLFCLKSTAT    = 0x418
	clockLFCLKSRCCOPY = 0x41C
	clockLFCLKSRC     = 0x518
	clockHFXODEBOUNCE = 0x528
	clockCTIV         = 0x538
	clockTRACECONFIG  = 0x55C
	clockLFRCMODE     = 0x5B4
)

// Fields of the STAT registers and of LFCLKSRC.
const (
	sourceRC      = 0
	sourceCrystal = 1
	sourceMask    = 3
	clockRunning  = 1 << 16
)

// Typical times, in ticks of PCLK16M.
const (
	hfxoStart       = 360 * microsecond
	lfxoStart       = 250_000 * microsecond
	synthStart      = 100 * microsecond
	calibration     = 17_000 * microsecond
	calibrationUnit = 250_000 * microsecond // of CTIV
)

// oscillators is the CLOCK half of the block that it shares with POWER. Every
// source is exact, so choosing one changes only how long it takes to start.
type oscillators struct {
	*block
	hfxo, lf, calibrated, timer *clock.Event
}

func clockLayout() []register {
	return []register{
		word(clockHFCLKRUN, readOnly, 0), word(clockHFCLKSTAT, readOnly, clockRunning),
		word(clockLFCLKRUN, readOnly, 0), word(clockLFCLKSTAT, readOnly, 0), word(clockLFCLKSRCCOPY, readOnly, 0),
		word(clockLFCLKSRC, 0x30003, 0), word(clockHFXODEBOUNCE, 0xFF, 0x10), word(clockCTIV, 0x7F, 0),
		word(clockTRACECONFIG, 0x30003, 0), word(clockLFRCMODE, 1, 0),
	}
}

func newOscillators(b *block) oscillators {
	o := oscillators{block: b}
	o.hfxo = b.newDelay(func() {
		*b.reg(clockHFCLKSTAT) |= sourceCrystal
		b.raise(clockHFCLKSTARTED)
	})
	o.lf = b.newDelay(func() {
		*b.reg(clockLFCLKSTAT) = clockRunning | *b.reg(clockLFCLKSRCCOPY)
		b.gateLFCLK()
		b.raise(clockLFCLKSTARTED)
	})
	o.calibrated = b.newDelay(func() { b.raise(clockDONE) })
	o.timer = b.newDelay(func() { b.raise(clockCTTO) })
	return o
}

func (o *oscillators) run(t task) bool {
	switch t {
	case clockHFCLKSTART:
		*o.reg(clockHFCLKRUN) = 1
		startUp(o.hfxo, hfxoStart, *o.reg(clockHFCLKSTAT)&sourceCrystal != 0)
	case clockHFCLKSTOP:
		o.hfxo.Cancel()
		*o.reg(clockHFCLKRUN), *o.reg(clockHFCLKSTAT) = 0, clockRunning
	case clockLFCLKSTART:
		o.startLFCLK()
	case clockLFCLKSTOP:
		o.lf.Cancel()
		*o.reg(clockLFCLKRUN), *o.reg(clockLFCLKSTAT) = 0, 0
		o.gateLFCLK()
	case clockCAL:
		o.calibrated.After(calibration)
	case clockCTSTART:
		o.timer.After(uint64(*o.reg(clockCTIV)) * calibrationUnit)
		o.raise(clockCTSTARTED)
	case clockCTSTOP:
		o.timer.Cancel()
		o.raise(clockCTSTOPPED)
	default:
		return false
	}
	return true
}

func startUp(started *clock.Event, delay uint64, running bool) {
	if running {
		started.After(1)
	} else if !started.Scheduled() {
		started.After(delay)
	}
}

func (o *oscillators) startLFCLK() {
	source := *o.reg(clockLFCLKSRC) & sourceMask
	*o.reg(clockLFCLKRUN), *o.reg(clockLFCLKSRCCOPY) = 1, source
	delay, running := uint64(synthStart), *o.reg(clockLFCLKSTAT) == clockRunning|source
	switch {
	case source == sourceRC:
		delay = o.rcStart * microsecond
	case source == sourceCrystal && !running:
		// The RC oscillator stands in until the crystal is stable.
		delay, *o.reg(clockLFCLKSTAT) = lfxoStart, clockRunning|sourceRC
		o.gateLFCLK()
	}
	startUp(o.lf, delay, running)
}

func (o *oscillators) plan() {
	o.hfxo.Effect = o.effect(clockHFCLKSTARTED.set())
	o.lf.Effect = o.effect(clockLFCLKSTARTED.set())
	o.calibrated.Effect = o.effect(clockDONE.set())
	o.timer.Effect = o.effect(clockCTTO.set())
	if o.lfclk.Hz() == 0 {
		o.lf.Effect = clock.Anything // it starts the RTCs
	}
}

func (o *oscillators) stop() {
	for _, e := range []*clock.Event{o.hfxo, o.lf, o.calibrated, o.timer} {
		e.Cancel()
	}
	o.gateLFCLK()
}

// gateLFCLK runs the low-frequency clock if firmware has started it, or the
// watchdog forces it on.
func (c *chip) gateLFCLK() {
	on := *c.power.reg(clockLFCLKSTAT)&clockRunning != 0 || c.wdt.running
	c.lfclk.SetHz(uint64(apb.Bits(on, lfHz)))
}
