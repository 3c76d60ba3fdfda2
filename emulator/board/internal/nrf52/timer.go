package nrf52

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
)

const (
	timerSTART    task = 0x000
	timerSTOP     task = 0x004
	timerCOUNT    task = 0x008
	timerCLEAR    task = 0x00C
	timerSHUTDOWN task = 0x010
	timerCAPTURE  task = 0x040

	timerCOMPARE event = 0x140

	timerMODE      = 0x504
	timerBITMODE   = 0x508
	timerPRESCALER = 0x510
	timerCC        = 0x540

	// The first bits of COMPAREn_CLEAR and COMPAREn_STOP in SHORTS.
	shortClear, shortStop = 0, 8

	maxChannels  = 6
	maxPrescaler = 9
)

// timer is a timer or a counter. It applies its own shorts, so that a period
// that nobody listens to needs no events.
type timer struct {
	block
	alarm    *clock.Event
	channels uint32

	running bool
	count   uint32
	since   uint64 // the tick of PCLK16M at which the counter became count
}

func (c *chip) addTimer(n, id int) {
	t := &timer{channels: 4}
	if n >= 3 {
		t.channels = maxChannels
	}
	c.add(fmt.Sprint("TIMER", n), id, t, &t.block,
		word(timerCC, fullWord, 0).times(t.channels, 4),
		word(timerMODE, 3, 0), word(timerBITMODE, 3, 0), word(timerPRESCALER, 0xF, 4))
	t.alarm = t.newAlarm(c.pclk)
}

func (t *timer) reset(emulator.ResetCause) { t.running, t.count = false, 0 }

func (t *timer) timing() bool { return t.running && *t.reg(timerMODE) == 0 }

func (t *timer) prescaler() uint32 { return min(*t.reg(timerPRESCALER), maxPrescaler) }

func (t *timer) mask() uint32 {
	return [...]uint32{1<<16 - 1, 1<<8 - 1, 1<<24 - 1, 1<<32 - 1}[*t.reg(timerBITMODE)]
}

func (t *timer) hasShort(kind, channel uint32) bool { return t.shorted>>(kind+channel)&1 != 0 }

// A course is where the counter is heading, in steps from now.
type course struct {
	match [maxChannels]uint64 // to each channel's first match, or clock.Never

	clear  uint64 // to the first clear by a short, or clock.Never
	period uint64 // from then on, between clears
}

func (t *timer) course() course {
	c, mask := course{clear: clock.Never, period: clock.Never}, t.mask()
	var fromZero [maxChannels]uint64
	for n := range t.channels {
		cc := *t.reg(timerCC + 4*n)
		c.match[n] = uint64((cc-t.count-1)&mask) + 1
		fromZero[n] = uint64((cc-1)&mask) + 1
		if t.hasShort(shortClear, n) {
			c.clear, c.period = min(c.clear, c.match[n]), min(c.period, fromZero[n])
		}
	}
	for n := range t.channels {
		switch {
		case c.match[n] <= c.clear:
		case fromZero[n] <= c.period:
			c.match[n] = c.clear + fromZero[n]
		default:
			c.match[n] = clock.Never
		}
	}
	return c
}

// advance counts. Of the matches on the way, plan has seen to it that those
// that anybody notices are at the last step.
func (t *timer) advance(steps uint64) {
	c := t.course()
	if steps < c.clear {
		t.count = (t.count + uint32(steps)) & t.mask()
	} else {
		t.count = uint32((steps - c.clear) % c.period)
	}
	for n := range t.channels {
		if c.match[n] <= steps {
			t.running = t.running && !t.hasShort(shortStop, n)
			t.raise(timerCOMPARE + 4*event(n))
		}
	}
}

func (t *timer) settle() {
	if !t.timing() {
		t.since = t.pclk.Now()
	} else if steps := (t.pclk.Now() - t.since) >> t.prescaler(); steps > 0 {
		t.since += steps << t.prescaler()
		t.advance(steps)
	}
}

func (t *timer) plan() {
	if !t.timing() {
		t.alarm.Cancel()
		return
	}
	c, tick, awaited := t.course(), uint64(clock.Never), eventSet(0)
	for n := range t.channels {
		e := timerCOMPARE + 4*event(n)
		if c.match[n] != clock.Never && (t.noticed(e) || t.hasShort(shortStop, n)) {
			tick = min(tick, t.since+c.match[n]<<t.prescaler())
			awaited |= e.set()
		}
	}
	t.alarm.Plan(tick, t.effect(awaited))
}

func (t *timer) run(what task) bool {
	switch what {
	case timerSTART:
		t.running = true
	case timerSTOP:
		t.running = false
	case timerSHUTDOWN:
		t.running, t.count = false, 0
	case timerCLEAR:
		t.count = 0
	case timerCOUNT:
		if t.running && !t.timing() {
			t.advance(1)
		}
	default:
		n, ok := index(what, timerCAPTURE, t.channels, 4)
		if ok {
			*t.reg(timerCC + 4*n) = t.count
		}
		return ok
	}
	return true
}
