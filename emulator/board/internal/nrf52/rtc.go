package nrf52

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

const (
	rtcTICK    event = 0x100
	rtcOVRFLW  event = 0x104
	rtcCOMPARE event = 0x140

	rtcMaxChannels = 4

	rtcMask         = 1<<24 - 1
	rtcNearOverflow = 0xFFFFF0 // where TRIGOVRFLW puts the counter
)

// rtc is a real-time counter. Unlike other peripherals, it generates an event
// only if INTEN or EVTEN enables it, and only EVTEN passes it to the PPI.
//
// The counter runs on LFCLK, so a task or a new compare value reaches it only after
// a falling and a rising edge of that clock, which takes 15 to 46 µs (nRF52832
// Product Specification, "TASK and EVENT jitter/delay" in the RTC's chapter).
type rtc struct {
	peripheral
	rtcState
	lfclk, core *clock.Clock
	alarm       *clock.Event

	channels uint32
	present  eventSet
}

type rtcState struct {
	evten     eventSet
	prescaler uint32
	cc        [rtcMaxChannels]uint32

	running bool
	count   uint32
	since   uint64 // the tick of LFCLK at which the counter became count

	requests []rtcRequest // oldest first
	replaced [rtcMaxChannels]replacedCompare
}

type rtcTask uint8

const (
	rtcStart rtcTask = iota
	rtcStop
	rtcClear
	rtcTriggerOverflow
)

// An rtcRequest is a task that has been triggered, and takes effect at a tick of LFCLK.
type rtcRequest struct {
	task rtcTask
	tick uint64
}

// A replacedCompare is the former value of a CC register. The counter is compared
// with it until the tick of LFCLK at which the new value arrives.
type replacedCompare struct {
	value uint32
	until uint64
}

func newRTC(s slot, channels uint32, lfclk, core *clock.Clock) {
	r := &rtc{lfclk: lfclk, core: core, channels: channels, present: rtcTICK.bit() | rtcOVRFLW.bit() | (1<<channels-1)*rtcCOMPARE.bit()}
	r.install(s, r)
	device.Keep(r.Block, &r.rtcState)
	r.alarm = r.newAlarm("the counter has an event or takes a task", lfclk)
}

func (r *rtc) declare(t *table) {
	t.task("TASKS_START", 0x000, func() { r.request(rtcStart) })
	t.task("TASKS_STOP", 0x004, func() { r.request(rtcStop) })
	t.task("TASKS_CLEAR", 0x008, func() { r.request(rtcClear) })
	t.task("TASKS_TRIGOVRFLW", 0x00C, func() { r.request(rtcTriggerOverflow) })
	t.event("EVENTS_TICK", rtcTICK)
	t.event("EVENTS_OVRFLW", rtcOVRFLW)
	t.eventArray("EVENTS_COMPARE[]", rtcCOMPARE, r.channels, 4)
	t.add(withSetAndClear(device.Register{Name: "EVTEN", Offset: 0x340, Value: &r.evten, Fields: slices.Clone(t.events)})...)
	t.add([]device.Register{
		{
			Name: "COUNTER", Offset: 0x504, Fields: fields(device.ReadOnly("COUNTER", rtcMask)),
			Peek: r.counter, Ramp: r.ramp, Steady: func() bool { return !r.running || r.lfclk.Hz() == 0 },
		},
		{
			Name: "PRESCALER", Offset: 0x508, Value: &r.prescaler, Fields: fields(device.Plain("PRESCALER", 0xFFF)),
			Locked: func() uint32 { return device.Bits(r.started(), device.Word) },
		},
	}...)
	for n := range r.channels {
		t.add(device.Register{
			Name: element("CC[]", n), Offset: 0x540 + 4*n, Value: &r.cc[n], Fields: fields(device.Plain("COMPARE", rtcMask)),
			OnWrite: func(old, _ uint32) { r.replaceCompare(n, old) },
		})
	}
}

func (r *rtc) afterReset(emulator.ResetCause) { r.rtcState = rtcState{since: r.since} }

// arrival returns the tick of LFCLK at which something that is written now reaches the counter.
func (r *rtc) arrival() uint64 {
	const halfTick = coreHz / lfHz / 2 // in cycles
	return r.lfclk.TickAt(r.core.Now()+halfTick) + 1
}

func (r *rtc) period() uint64 { return uint64(r.prescaler) + 1 }

func (r *rtc) generated() eventSet { return (r.enabled | r.evten) & r.present }

// stepsTo returns how many steps of the counter lead to an event.
func (r *rtc) stepsTo(e event) uint64 {
	switch e {
	case rtcTICK:
		return 1
	case rtcOVRFLW:
		return r.stepsToValue(0)
	}
	n := uint32(e-rtcCOMPARE) / 4
	steps := r.stepsToValue(r.cc[n])
	if old := r.replaced[n]; r.since+r.period() < old.until {
		// The next step comes before the new value does. That is why a compare at
		// COUNTER+1 may be missed, and why one that was replaced may still fire.
		if r.stepsToValue(old.value) == 1 {
			return 1
		} else if steps == 1 {
			return 1 + rtcMask + 1
		}
	}
	return steps
}

func (r *rtc) stepsToValue(value uint32) uint64 { return uint64((value-r.count-1)&rtcMask) + 1 }

func (r *rtc) settle() {
	now := r.lfclk.Now()
	for len(r.requests) > 0 && r.requests[0].tick <= now {
		request := r.requests[0]
		r.requests = r.requests[1:]
		r.advance(request.tick - 1)
		r.apply(request)
	}
	r.advance(now)
}

// apply carries out a task. START counts at the tick that it arrives on, and STOP
// does not. CLEAR and TRIGOVRFLW set the counter in place of that tick's step.
func (r *rtc) apply(request rtcRequest) {
	switch request.task {
	case rtcStart:
		if !r.running {
			r.running, r.since = true, max(r.since, request.tick-1)
		}
	case rtcStop:
		r.running = false
	case rtcClear:
		r.count, r.since = 0, request.tick
	case rtcTriggerOverflow:
		r.count, r.since = rtcNearOverflow, request.tick
	}
}

// advance counts up to a tick of LFCLK, and generates the events on the way.
func (r *rtc) advance(tick uint64) {
	if !r.running || tick <= r.since {
		return
	}
	period := r.period()
	steps := (tick - r.since) / period
	if steps == 0 {
		return
	}
	for s := r.generated(); s != 0; s &= s - 1 {
		switch e := lowestEvent(s); {
		case r.stepsTo(e) > steps:
		case r.evten&e.bit() != 0:
			r.raise(e)
		default:
			r.flag(e)
		}
	}
	r.count, r.since = (r.count+uint32(steps))&rtcMask, r.since+steps*period
}

func (r *rtc) plan() {
	awaited := r.generated() & (^r.raised | r.routed&r.evten)
	tick := uint64(clock.Never)
	if len(r.requests) > 0 {
		tick = r.requests[0].tick
	}
	for s := awaited; s != 0 && r.running; s &= s - 1 {
		tick = min(tick, r.since+r.stepsTo(lowestEvent(s))*r.period())
	}
	r.alarm.Plan(tick, r.effect(awaited))
}

// request sends a task to the counter. One that is triggered again before it arrives takes
// effect once, in its later place.
func (r *rtc) request(task rtcTask) {
	request := rtcRequest{task: task, tick: r.arrival()}
	r.requests = append(slices.DeleteFunc(r.requests, func(old rtcRequest) bool { return old == request }), request)
}

// started reports whether the counter runs, or has been asked to. PRESCALER is then read-only.
func (r *rtc) started() bool {
	return r.running || slices.ContainsFunc(r.requests, func(request rtcRequest) bool { return request.task == rtcStart })
}

func (r *rtc) counter() uint32 {
	if !r.running {
		return r.count
	}
	return (r.count + uint32((r.lfclk.Now()-r.since)/r.period())) & rtcMask
}

// ramp returns the course of the counter. A task that is on its way to it has an event.
func (r *rtc) ramp() (clock.Ramp, bool) {
	count, since := r.counter(), r.since+(r.lfclk.Now()-r.since)/r.period()*r.period()
	return clock.Ramp{Clock: r.lfclk, Value: count, Since: since, TicksPerCount: r.period(), Counts: rtcMask - count}, r.running
}

// replaceCompare keeps the old value of CC[n] in force until the new one reaches the counter.
func (r *rtc) replaceCompare(n, old uint32) {
	if arrival := r.arrival(); arrival != r.replaced[n].until {
		r.replaced[n] = replacedCompare{value: old, until: arrival}
	}
}
