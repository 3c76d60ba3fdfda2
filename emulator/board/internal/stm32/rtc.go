package stm32

import (
	"fmt"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// The ticks of RTCCLK that the RTC takes to follow its registers (RM0090, 26.3.5).
const (
	rtcSyncTicks    = 2
	rtcRestartTicks = 4
)

// An rtcDomain is what the RTC needs to know of the backup domain that it lies in.
type rtcDomain interface {
	// writable reports whether DBP is set.
	writable() bool
	// outlasts reports whether the domain keeps its contents through a reset.
	outlasts(cause emulator.ResetCause) bool
	// hasRTCClock reports whether RTCCLK runs, or will when its oscillator has started.
	hasRTCClock() bool
}

// rtc is the real-time clock (RM0090, 26). Version 3 (RM0440, 35) shows the same state in other
// registers, and leaves tamper detection and the backup registers to the TAMP. Its clock is RTCCLK. Its registers are in rtc_registers.go, its counters in rtc_count.go, the reading of
// its calendar in rtc_shadow.go, and its time stamps, tamper detection and alarm output
// in rtc_pins.go.
type rtc struct {
	*slot
	domain rtcDomain
	third  bool // it is of version 3

	timers  [3]rtcTimer // alarm A, alarm B and the wake-up timer
	outputs [3]rtcOutput
	rtcPins

	// These end the delays after which the RTC sets or clears a flag of ISR.
	stopped, copied, shifted, recalibrated *clock.Event
	// changed comes when a calendar register that firmware has read changes, so that a loop which polls it can be skipped.
	changed *clock.Event

	rtcState
}

type rtcState struct {
	cr, isr, prer, wutr, calibr, calr, tafcr, or uint32
	alarms, subsecondAlarms                      [2]uint32
	stamp                                        rtcReading
	backup                                       [32]uint32
	rtcCounters

	keys                   int  // how many of the two keys have been written to WPR
	timeLoaded, dateLoaded bool // firmware has written TR or DR in this initialization

	// shadow has the values of the shadow registers that do not follow the counters at present:
	// all of them while stale is set, and otherwise those that a read has locked.
	shadow                 rtcReading
	stale                  bool
	timeLocked, dateLocked bool

	// polled says that firmware has read the calendar since the event changed last came.
	// That event waits for the subseconds if pollsSubseconds is set, and otherwise for the seconds.
	polled, pollsSubseconds bool
}

// An rtcReading is a copy of SSR, TR and DR.
type rtcReading struct{ subsecond, time, date uint32 }

// An rtcTimer is an alarm or the wake-up timer. Its bits in CR and ISR are those of alarm A, shifted by its index.
type rtcTimer struct{ runsOut, writable *clock.Event }

const wakeUpTimer = 2

// An rtcOutput is high while any of its flags is set and has its interrupt enabled.
// It leads to the EXTI and to the power controller, which both look for rising edges.
type rtcOutput struct {
	*trigger
	flags uint32
}

func newRTC(s *slot, domain rtcDomain) *rtc {
	r := &rtc{slot: s, domain: domain, third: strings.HasPrefix(s.at.Version, "rtc_v3")}
	s.source, s.countsWhileClosed = s.chip.clock("RTC"), true
	device.Keep(s.Block, &r.rtcState)
	for n, name := range [...]string{"alarm A", "alarm B", "wake-up timer"} {
		r.timers[n] = rtcTimer{
			runsOut:  s.NewEvent(name, clock.Quiet, func() { r.raise(rtcALRAF << n) }),
			writable: s.NewEvent(name+" writable", clock.Quiet, func() { r.isr |= rtcALRAWF << n }),
		}
	}
	r.outputs = [...]rtcOutput{
		{s.newTrigger("ALARM"), rtcALRAF | rtcALRBF},
		{s.newTrigger("WKUP"), rtcWUTF},
		{s.newTrigger("TAMP"), rtcTSF | rtcTAMP1F | rtcTAMP2F},
	}
	for _, o := range r.outputs {
		o.wire.SetWaveform(r.declareEffects) // which is called when the output gains or loses a listener
	}
	r.stopped = s.NewEvent("initialization mode", clock.Quiet, r.stop)
	r.copied = s.NewEvent("shadow registers copied", clock.Quiet, r.copyToShadow)
	r.shifted = s.NewEvent("shift done", clock.Quiet, func() {
		r.isr &^= rtcSHPF
		r.awaitCopy()
	})
	r.recalibrated = s.NewEvent("recalibration done", clock.Quiet, func() { r.isr &^= rtcRECALPF })
	r.changed = s.NewEvent("calendar changes", clock.Quiet, r.calendarChanged)
	r.connectPins()
	s.declare(r.registers()...)
	return r
}

// Reset implements [emulator.Device]. A reset that the backup domain outlasts only ends
// initialization mode and empties the shadow registers (RM0090, 26.3.7).
func (r *rtc) Reset(cause emulator.ResetCause) {
	if !r.domain.outlasts(cause) {
		r.resetAll()
		return
	}
	r.settle()
	r.leaveInitialization()
	r.isr &^= rtcINIT | rtcRSF
	r.shadow, r.stale, r.timeLocked, r.dateLocked = rtcReading{date: rtcFirstDate}, true, false, false
	r.polled = false
	r.changed.Cancel()
	r.update()
}

// resetAll is the reset of the backup domain.
func (r *rtc) resetAll() {
	for _, e := range []*clock.Event{r.stopped, r.copied, r.shifted, r.recalibrated, r.changed, r.stamped} {
		e.Cancel()
	}
	for _, t := range r.timers {
		t.writable.Cancel()
	}
	r.rtcState = rtcState{shadow: rtcReading{date: rtcFirstDate}, stale: true}
	r.Block.Reset(emulator.PowerOn)
	r.rtcCounters = rtcCounters{settled: r.Clock.Now(), subsecond: r.prer & rtcPredivS, calendar: calendar{date: rtcFirstDate}}
	r.update()
}

// Write implements [emulator.Device].
func (r *rtc) Write(offset uint32, size uint8, value uint32) {
	r.settle()
	r.Block.Write(offset, size, value)
	if word := wordOf(offset); word != rtcWPR && (word < rtcBKP0R || r.third) {
		r.update()
	}
}

// update brings the events, the outputs and the pins into line with the registers.
func (r *rtc) update() {
	r.awaitCopy()
	r.plan()
	if r.changed.Scheduled() {
		r.planChange()
	}
	r.listenToPins()
	r.raise(0)
}

// plan schedules each timer that is on. One whose flag is still set has nothing more to show.
func (r *rtc) plan() {
	for n, t := range r.timers {
		tick := uint64(clock.Never)
		switch {
		case r.cr&(rtcALRAE<<n) == 0 || r.isr&(rtcALRAF<<n) != 0:
		case n == wakeUpTimer:
			tick = r.tickOfWakeUp()
		default:
			tick = r.tickOfAlarm(n)
		}
		t.runsOut.Plan(tick, t.runsOut.Effect)
	}
}

// raise sets flags of ISR, and drives the outputs.
func (r *rtc) raise(flags uint32) {
	r.isr |= flags
	for _, o := range r.outputs {
		o.drive(r.interrupting()&o.flags != 0)
	}
	r.drivePins()
	r.declareEffects()
}

// interrupts returns the flags whose interrupts are enabled. Those enables that CR has lie four bits above their flags.
func (r *rtc) interrupts() uint32 {
	return r.cr>>4&(rtcALRAF|rtcALRBF|rtcWUTF|rtcTSF) | device.Bits(r.tafcr&rtcTAMPIE != 0, rtcTAMP1F|rtcTAMP2F)
}

func (r *rtc) interrupting() uint32 { return r.isr & r.interrupts() }

// effectOf returns what setting some flags would lead to.
func (r *rtc) effectOf(flags uint32) clock.Effect {
	if flags&r.flagOnPin() != 0 {
		return clock.Anything
	}
	effect := clock.Quiet
	for _, o := range r.outputs {
		if flags&r.interrupts()&o.flags != 0 && r.interrupting()&o.flags == 0 {
			listeners, _ := o.wire.Watched()
			effect = effect.And(listeners)
		}
	}
	return effect
}

func (r *rtc) declareEffects() {
	for n, t := range r.timers {
		t.runsOut.Effect = r.effectOf(rtcALRAF << n)
	}
	r.stamped.Effect = r.effectOf(rtcTSF)
	for n, t := range r.tampers {
		t.filtered.Effect = r.effectOf(r.flagsOfTamper(n))
	}
}

// controlWritten starts and stops the timers, and changes to summer or winter time.
func (r *rtc) controlWritten(old, written uint32) {
	for n, t := range r.timers {
		switch enable := uint32(rtcALRAE) << n; {
		case (old^r.cr)&enable == 0:
		case r.cr&enable == 0:
			t.writable.After(rtcSyncTicks)
		default:
			t.writable.Cancel()
			r.isr &^= rtcALRAWF << n
		}
	}
	if r.cr&^old&rtcWUTE != 0 {
		r.wakeUpLeft = r.wakeUpPeriod()
	}
	r.calendar.twelveHour = r.cr&rtcFMT != 0
	r.isr &^= device.Bits(r.cr&rtcBYPSHAD != 0, rtcRSF)
	switch c := r.calendar; {
	case r.initializing():
	case written&rtcADD1H != 0:
		r.calendar = c.after(secondsPerHour)
	case written&rtcSUB1H != 0 && c.hour() > 0:
		r.calendar = c.atSecond((c.secondOfDay() - secondsPerHour) % secondsPerDay)
	}
}

func (r *rtc) statusWritten(old, _ uint32) {
	if old&^r.isr&rtcTSF != 0 {
		r.stamp = rtcReading{}
	}
	switch {
	case r.isr&^old&rtcINIT != 0:
		r.stopped.After(rtcSyncTicks)
		if !r.domain.hasRTCClock() {
			r.report(finding.ClockOff, 0, "is asked to enter initialization mode while it has no clock, so INITF is not set",
				"turn on the LSE or the LSI, choose it with RTCSEL in RCC_BDCR, and set RTCEN there")
		}
	case old&^r.isr&rtcINIT != 0:
		r.checkLoaded()
		r.leaveInitialization()
	}
}

// stop enters initialization mode.
func (r *rtc) stop() {
	r.settle()
	r.isr = r.isr&^rtcRSF | rtcINITF
	r.shadow, r.stale, r.timeLocked, r.dateLocked = r.reading(), true, false, false
	r.copied.Cancel()
	for n, t := range r.timers {
		if _, ownClock := r.wakeUpDivisor(); n != wakeUpTimer || !ownClock {
			t.runsOut.Cancel()
		}
	}
}

// leaveInitialization restarts the calendar at the beginning of a second.
func (r *rtc) leaveInitialization() {
	r.stopped.Cancel()
	if r.initializing() {
		r.isr &^= rtcINITF
		r.restarts, r.residue, r.pulses, r.subsecond = r.settled+rtcRestartTicks, 0, 0, r.prer&rtcPredivS
		r.shadow, r.timeLoaded, r.dateLoaded = r.reading(), false, false
		r.copied.At(r.restarts)
	}
}

// timeWritten and dateWritten show a new value in the shadow registers too.
func (r *rtc) timeWritten(_, _ uint32) { r.shadow.time, r.timeLoaded = r.calendar.time, true }
func (r *rtc) dateWritten(_, _ uint32) { r.shadow.date, r.dateLoaded = r.calendar.date, true }

// checkLoaded reports a time or a date that firmware has set, and that does not exist.
func (r *rtc) checkLoaded() {
	const advice = "each field is in BCD, in which 23 is written 0x23; days and months count from 1, and so do the hours of the 12-hour format"
	if r.timeLoaded && !r.calendar.timeExists() {
		r.report(finding.BadSetting, 0, fmt.Sprintf("is set to a time that does not exist: TR is %#08x", r.calendar.time), advice)
	}
	if r.dateLoaded && !r.calendar.dateExists() {
		r.report(finding.BadSetting, 0, fmt.Sprintf("is set to a date that does not exist: DR is %#08x", r.calendar.date), advice)
	}
}

// shift adds a second, or takes away a fraction of one, or both (RM0090, 26.3.8).
func (r *rtc) shift(_, written uint32) {
	r.subsecond = (r.subsecond + written&rtcSUBFS) & rtcSS
	r.calendar = r.calendar.after(uint64(device.Extract(written, rtcADD1S)))
	r.isr = r.isr&^rtcRSF | rtcSHPF
	r.copied.Cancel()
	r.shifted.After(rtcSyncTicks)
}

// recalibrate follows a write to CALR. The shorter cycles leave no room for the low bits of CALM.
func (r *rtc) recalibrate() {
	const delay = 3 // cycles of ck_apre
	r.calr &^= device.Bits(r.calr&rtcCALW16 != 0, 1) | device.Bits(r.calr&rtcCALW8 != 0, 3)
	r.residue = 0
	if !r.initializing() {
		r.isr |= rtcRECALPF
		r.recalibrated.At(r.tickOfEdge(delay))
	}
}

// checkWakesFrom reports each timer that has its interrupt on, and yet cannot end the low-power mode that has begun.
func (r *rtc) checkWakesFrom(mode powerMode) {
	for n, name := range [...]string{"ALRAF", "ALRBF", "WUTF"} {
		var why, advice string
		switch flag := uint32(rtcALRAF) << n; {
		case r.cr&(rtcALRAE<<n) == 0 || r.interrupts()&flag == 0:
			continue
		case r.isr&flag != 0:
			why, advice = name+" is still set", "clear "+name+" first; only a flag that rises wakes the chip"
		case !r.domain.hasRTCClock():
			why, advice = "it has no clock", "run it on the LSE or the LSI, since the HSE stops; a reset turns the LSI off"
		case r.effectOf(flag) == clock.Quiet && r.interrupting() == 0:
			why, advice = "the EXTI does not listen to it", fmt.Sprintf("enable the rising edge, and the interrupt or the event, of line %d for an alarm or line %d for the wake-up timer",
				r.part.wakeUpLines[0].number, r.part.wakeUpLines[2].number)
		default:
			continue
		}
		r.report(finding.BadSetting, 0, "cannot wake the chip from "+mode.String()+" mode with its "+r.timers[n].runsOut.Name+", because "+why, advice)
	}
}
