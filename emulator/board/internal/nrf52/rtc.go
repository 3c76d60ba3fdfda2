package nrf52

import (
	"fmt"
	"math/bits"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
)

const (
	rtcSTART      task = 0x000
	rtcSTOP       task = 0x004
	rtcCLEAR      task = 0x008
	rtcTRIGOVRFLW task = 0x00C

	rtcTICK    event = 0x100
	rtcOVRFLW  event = 0x104
	rtcCOMPARE event = 0x140

	rtcEVTEN     = 0x340 // then EVTENSET and EVTENCLR
	rtcCOUNTER   = 0x504
	rtcPRESCALER = 0x508
	rtcCC        = 0x540

	rtcMask         = 1<<24 - 1
	rtcNearOverflow = 0xFFFFF0 // where TRIGOVRFLW puts the counter
)

// rtc is a real-time counter. Unlike other peripherals, it generates an event
// only if INTEN or EVTEN enables it, and only EVTEN passes it to the PPI.
type rtc struct {
	block
	alarm *clock.Event

	present eventSet
	evten   eventSet
	running bool
	count   uint32
	since   uint64 // the tick of LFCLK at which the counter became count
}

func (c *chip) addRTC(n, id int) {
	channels := uint32(4)
	if n == 0 {
		channels = 3
	}
	r := &rtc{present: rtcTICK.set() | rtcOVRFLW.set() | (1<<channels-1)*rtcCOMPARE.set()}
	c.add(fmt.Sprint("RTC", n), id, r, &r.block, word(rtcPRESCALER, 0xFFF, 0), word(rtcCC, rtcMask, 0).times(channels, 4))
	r.alarm = r.newAlarm(c.lfclk)
}

func (r *rtc) reset(emulator.ResetCause) { r.evten, r.running, r.count = 0, false, 0 }

func (r *rtc) period() uint64 { return uint64(*r.reg(rtcPRESCALER)) + 1 }

func (r *rtc) generated() eventSet { return (r.enabled | r.evten) & r.present }

// lowest returns the first event of a set that is not empty.
func (s eventSet) lowest() event { return firstEvent + 4*event(bits.TrailingZeros32(uint32(s))) }

// stepsTo returns how many steps of the counter lead to an event.
func (r *rtc) stepsTo(e event) uint64 {
	var target uint32
	if e == rtcTICK {
		return 1
	} else if e >= rtcCOMPARE {
		target = *r.reg(rtcCC + uint32(e-rtcCOMPARE))
	}
	return uint64((target-r.count-1)&rtcMask) + 1
}

func (r *rtc) settle() {
	if !r.running {
		return
	}
	period := r.period()
	steps := (r.lfclk.Now() - r.since) / period
	if steps == 0 {
		return
	}
	for s := r.generated(); s != 0; s &= s - 1 {
		switch e := s.lowest(); {
		case r.stepsTo(e) > steps:
		case r.evten&e.set() != 0:
			r.raise(e)
		default:
			r.flag(e)
		}
	}
	r.count, r.since = (r.count+uint32(steps))&rtcMask, r.since+steps*period
}

func (r *rtc) plan() {
	awaited := r.generated() & (^r.raised | r.routed&r.evten)
	if !r.running || awaited == 0 {
		r.alarm.Cancel()
		return
	}
	steps := uint64(clock.Never)
	for s := awaited; s != 0; s &= s - 1 {
		steps = min(steps, r.stepsTo(s.lowest()))
	}
	r.alarm.Plan(r.since+steps*r.period(), r.effect(awaited))
}

func (r *rtc) run(t task) bool {
	switch t {
	case rtcSTART:
		if !r.running {
			r.running, r.since = true, r.lfclk.Now()
		}
	case rtcSTOP:
		r.running = false
	case rtcCLEAR:
		r.count, r.since = 0, r.lfclk.Now()
	case rtcTRIGOVRFLW:
		r.count, r.since = rtcNearOverflow, r.lfclk.Now()
	default:
		return false
	}
	return true
}

func (r *rtc) read(offset uint32) (uint32, bool) {
	if offset == rtcCOUNTER {
		if !r.running {
			return r.count, true
		}
		return (r.count + uint32((r.lfclk.Now()-r.since)/r.period())) & rtcMask, true
	}
	if _, ok := index(offset, rtcEVTEN, 3, 4); ok {
		return uint32(r.evten), true
	}
	return r.block.read(offset)
}

func (r *rtc) write(offset, value uint32) bool {
	if _, ok := index(offset, rtcEVTEN, 3, 4); ok {
		r.evten = eventSet(setOrClear(uint32(r.evten), offset-rtcEVTEN, value)) & r.present
		return true
	}
	return offset == rtcCOUNTER || offset == rtcPRESCALER && r.running || r.block.write(offset, value)
}

func (r *rtc) steady(offset uint32) bool {
	return offset != rtcCOUNTER || !r.running || r.lfclk.Hz() == 0
}
