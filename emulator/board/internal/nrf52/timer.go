package nrf52

import (
	"slices"
	"strconv"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

const (
	// The tasks that the PPI's fixed channels lead to.
	timerSTART   = 0x000
	timerCLEAR   = 0x00C
	timerCAPTURE = 0x040

	timerCC = 0x540

	timerCOMPARE event = 0x140

	// The first bits of COMPAREn_CLEAR and COMPAREn_STOP in SHORTS.
	shortClear, shortStop = 0, 8

	maxChannels  = 6
	maxPrescaler = 9
)

// timer is a timer or a counter. It applies its own shorts, so that a period
// that nobody listens to needs no events.
type timer struct {
	peripheral
	timerState
	alarm    *clock.Event
	channels uint32
}

type timerState struct {
	mode, bitMode, prescaler uint32
	cc                       [maxChannels]uint32

	running bool
	count   uint32
	since   uint64 // the tick of PCLK16M at which the counter became count
}

func newTimer(s slot, channels uint32) {
	t := &timer{channels: channels}
	t.install(s, t)
	device.Keep(t.Block, &t.timerState)
	t.alarm = t.newAlarm("a compare matches", t.Clock)
}

func (t *timer) declare(rows *table) {
	rows.task("TASKS_START", timerSTART, func() { t.running = true })
	rows.task("TASKS_STOP", 0x004, func() { t.running = false })
	rows.task("TASKS_COUNT", 0x008, t.countOne)
	rows.task("TASKS_CLEAR", timerCLEAR, func() { t.count = 0 })
	rows.task("TASKS_SHUTDOWN", 0x010, t.shutDown)
	rows.tasks("TASKS_CAPTURE[]", timerCAPTURE, t.channels, 4, func(n uint32) { t.cc[n] = t.count })
	rows.eventArray("EVENTS_COMPARE[]", timerCOMPARE, t.channels, 4)
	rows.add([]device.Register{
		{Name: "MODE", Offset: 0x504, Value: &t.mode, Fields: fields(device.Plain("MODE", 3))},
		{Name: "BITMODE", Offset: 0x508, Value: &t.bitMode, Fields: fields(device.Plain("BITMODE", 3))},
		{Name: "PRESCALER", Offset: 0x510, Reset: 4, Value: &t.prescaler, Fields: fields(device.Plain("PRESCALER", 0xF))},
	}...)
	for n := range t.channels {
		compare := "COMPARE" + strconv.Itoa(int(n))
		rows.short(compare+"_CLEAR", 1<<(shortClear+n), timerCOMPARE.at(n), nil)
		rows.short(compare+"_STOP", 1<<(shortStop+n), timerCOMPARE.at(n), nil)
		rows.add(device.Register{Name: element("CC[]", n), Offset: timerCC + 4*n, Value: &t.cc[n], Fields: fields(device.Plain("CC", device.Word))})
	}
}

func (t *timer) shutDown() { t.running, t.count = false, 0 }

func (t *timer) afterReset(emulator.ResetCause) { t.shutDown() }

func (t *timer) countOne() {
	if t.running && !t.timing() {
		t.advance(1)
	}
}

// timing reports whether the counter counts ticks of its clock, and not COUNT tasks.
func (t *timer) timing() bool { return t.running && t.mode == 0 }

// shift returns the base-2 logarithm of the ticks in a step of the counter.
func (t *timer) shift() uint32 { return min(t.prescaler, maxPrescaler) }

func (t *timer) mask() uint32 {
	return [...]uint32{1<<16 - 1, 1<<8 - 1, 1<<24 - 1, 1<<32 - 1}[t.bitMode]
}

func (t *timer) hasShort(kind, channel uint32) bool { return t.shorted>>(kind+channel)&1 != 0 }

// Ramp implements [emulator.CountingDevice] for the tasks that capture the count. A capture
// also moves its channel's next match, so the ramp ends before any match.
func (t *timer) Ramp(offset uint32) (ramp clock.Ramp, into uint32, ok bool) {
	if offset%4 != 0 || offset-timerCAPTURE >= 4*t.channels || !t.timing() {
		return ramp, offset, false
	}
	c := t.forecast()
	counts := min(uint64(t.mask()-t.count), slices.Min(c.match[:t.channels])-1)
	steps := (t.Clock.Now() - t.since) >> t.shift()
	ramp = clock.Ramp{
		Clock: t.Clock, Value: t.count + uint32(steps), Since: t.since + steps<<t.shift(), TicksPerCount: 1 << t.shift(), Counts: uint32(counts - steps),
	}
	return ramp, offset - timerCAPTURE + timerCC, steps <= counts
}

// A forecast says how many steps from now the counter will match and be cleared.
type forecast struct {
	match [maxChannels]uint64 // to each channel's first match, or clock.Never

	clear  uint64 // to the first clear by a short, or clock.Never
	period uint64 // from then on, between clears
}

func (t *timer) forecast() forecast {
	c, mask := forecast{clear: clock.Never, period: clock.Never}, t.mask()
	var fromZero [maxChannels]uint64
	for n := range t.channels {
		cc := t.cc[n]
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

// advance counts some steps and raises the matches on the way. A match that can be noticed is
// always at the last step, because plan has set the alarm for it.
func (t *timer) advance(steps uint64) {
	c := t.forecast()
	if steps < c.clear {
		t.count = (t.count + uint32(steps)) & t.mask()
	} else {
		t.count = uint32((steps - c.clear) % c.period)
	}
	for n := range t.channels {
		if c.match[n] <= steps {
			t.running = t.running && !t.hasShort(shortStop, n)
			t.raise(timerCOMPARE.at(n))
		}
	}
}

func (t *timer) settle() {
	if !t.timing() {
		t.since = t.Clock.Now()
	} else if steps := (t.Clock.Now() - t.since) >> t.shift(); steps > 0 {
		t.since += steps << t.shift()
		t.advance(steps)
	}
}

func (t *timer) plan() {
	if !t.timing() {
		t.alarm.Cancel()
		return
	}
	c, tick, awaited := t.forecast(), uint64(clock.Never), eventSet(0)
	for n := range t.channels {
		e := timerCOMPARE.at(n)
		if c.match[n] != clock.Never && (t.noticed(e) || t.hasShort(shortStop, n)) {
			tick = min(tick, t.since+c.match[n]<<t.shift())
			awaited |= e.bit()
		}
	}
	t.alarm.Plan(tick, t.effect(awaited))
}
