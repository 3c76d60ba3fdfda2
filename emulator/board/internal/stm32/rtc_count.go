package stm32

import (
	"math/bits"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

// This file works out what the RTC's counters hold, and when they will next reach a value.
// They form a chain (RM0090, 26.3.1):
//
//	RTCCLK → calibration → PREDIV_A → ck_apre → PREDIV_S → ck_spre → the calendar
//
// The wake-up timer counts either ck_spre or a fraction of RTCCLK.

// rtcCounters is what they held at the tick settled.
type rtcCounters struct {
	settled  uint64
	restarts uint64 // the prescalers stand still until this tick

	residue    uint64 // the part of a calibrated pulse that has passed, in the units of [rtc.rate]
	pulses     uint64 // since the last edge of ck_apre
	subsecond  uint32 // the synchronous prescaler, which counts down
	calendar   calendar
	wakeUpLeft uint64 // the counts until the wake-up timer next runs out
}

// rate says that the calibration turns so many ticks into so many pulses (RM0090, 26.3.10 and
// 26.3.11). The chip adds or masks pulses at certain moments; here they are spread evenly.
func (r *rtc) rate() (ticks, pulses uint64) {
	const smoothCycle, addedByCALP, coarseCycle = 1 << 20, 512, 64 * 60 * 32768 / 256
	smooth := smoothCycle + uint64(r.calr&rtcCALM)
	if r.calr&rtcCALP != 0 && r.asyncDivisor() > 3 {
		smooth -= addedByCALP
	}
	coarse := uint64(coarseCycle)
	switch steps := uint64(r.calibr & rtcDC); {
	case r.cr&rtcDCE == 0 || r.third:
	case r.calibr&rtcDCS == 0:
		coarse -= 2 * steps
	default:
		coarse += steps
	}
	return smooth * coarse, smoothCycle * coarseCycle
}

func (r *rtc) asyncDivisor() uint64 { return uint64(device.Extract(r.prer, rtcPredivA)) + 1 }
func (r *rtc) syncDivisor() uint64  { return uint64(r.prer&rtcPredivS) + 1 }

// initializing reports whether the calendar is stopped, so that firmware can set it.
func (r *rtc) initializing() bool { return r.isr&rtcINITF != 0 }

// settle brings the counters up to now. The flags are set by events.
func (r *rtc) settle() {
	from, now := r.settled, r.Clock.Now()
	if from == now {
		return
	}
	r.settled = now
	var counts uint64
	if start := max(from, r.restarts); !r.initializing() && now > start {
		counts = r.runPrescalers(now - start)
		r.calendar = r.calendar.after(counts)
	}
	if divisor, ok := r.wakeUpDivisor(); ok {
		counts = now/divisor - from/divisor
	}
	if r.cr&rtcWUTE != 0 {
		r.wakeUpLeft, _ = countDown(r.wakeUpLeft-1, counts, r.wakeUpPeriod())
		r.wakeUpLeft++
	}
}

// runPrescalers returns the seconds that so many ticks complete.
func (r *rtc) runPrescalers(elapsed uint64) (seconds uint64) {
	ticks, pulses := r.rate()
	pulses, r.residue = mulAddDiv(elapsed, pulses, r.residue, ticks)
	pulses += r.pulses
	r.pulses = pulses % r.asyncDivisor()
	subsecond, seconds := countDown(uint64(r.subsecond), pulses/r.asyncDivisor(), r.syncDivisor())
	r.subsecond = uint32(subsecond)
	return seconds
}

// countDown steps a counter that goes from 0 to period-1, and says how often it did that.
func countDown(value, steps, period uint64) (left, reloads uint64) {
	if steps <= value {
		return value - steps, 0
	}
	steps -= value + 1
	return period - 1 - steps%period, 1 + steps/period
}

// mulAddDiv divides a×b+c by d. The quotient must fit in 64 bits.
func mulAddDiv(a, b, c, d uint64) (quotient, remainder uint64) {
	hi, lo := bits.Mul64(a, b)
	lo, carry := bits.Add64(lo, c, 0)
	return bits.Div64(hi+carry, lo, d)
}

// tickOfEdge returns the tick of the nth edge of ck_apre from now, the next being the first.
func (r *rtc) tickOfEdge(n uint64) uint64 {
	if r.initializing() {
		return clock.Never
	}
	ticks, pulses := r.rate()
	whole := n*r.asyncDivisor() - r.pulses - 1 // after the one that has begun
	elapsed, _ := mulAddDiv(whole, ticks, ticks-min(r.residue, ticks-1)+pulses-1, pulses)
	return max(r.settled, r.restarts) + elapsed
}

// edgesToSecond returns the edges of ck_apre until the nth second from now begins.
func (r *rtc) edgesToSecond(n uint64) uint64 { return uint64(r.subsecond) + 1 + (n-1)*r.syncDivisor() }

// wakeUpDivisor returns what RTCCLK is divided by for the wake-up timer, unless that counts seconds.
func (r *rtc) wakeUpDivisor() (divisor uint64, ok bool) {
	return 16 >> (r.cr & 3), r.cr&rtcWakeUpInSeconds == 0
}

func (r *rtc) wakeUpPeriod() uint64 {
	return uint64(r.wutr&rtcWUT+device.Bits(r.cr&rtcWakeUpLong == rtcWakeUpLong, 1<<16)) + 1
}

func (r *rtc) tickOfWakeUp() uint64 {
	if divisor, ok := r.wakeUpDivisor(); ok {
		return (r.settled/divisor + r.wakeUpLeft) * divisor
	}
	return r.tickOfEdge(r.edgesToSecond(r.wakeUpLeft))
}

// tickOfAlarm returns when alarm A or B next matches. With MASKSS at 0 that is at the start of a
// second, and otherwise whenever so many low bits of the subseconds match too (RM0090, 26.6.18).
func (r *rtc) tickOfAlarm(n int) uint64 {
	alarm, top := r.alarms[n], uint32(r.syncDivisor()-1)
	compared := uint32(1)<<device.Extract(r.subsecondAlarms[n], alarmMASKSS) - 1
	wanted := r.subsecondAlarms[n] & compared
	// stepsFrom returns how far the subseconds must fall from a value in order to match.
	stepsFrom := func(subsecond uint32) uint64 { return uint64((subsecond - wanted) & compared) }

	if compared != 0 && r.subsecond > wanted && r.calendar.mismatch(alarm) == 0 {
		return r.tickOfEdge(1 + stepsFrom(r.subsecond-1))
	}
	seconds, found := r.calendar.secondsUntil(alarm)
	if !found || wanted > top {
		return clock.Never
	}
	return r.tickOfEdge(r.edgesToSecond(seconds) + stepsFrom(top))
}
