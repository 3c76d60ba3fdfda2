package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// rtcPins is the RTC's use of its two pins, RTC_AF1 and RTC_AF2. It takes them from
// their ports whatever those are set to, and also in Standby mode (RM0090, 8.3.15).
type rtcPins struct {
	claims    [2]*claim // the second is nil on a chip that lacks its port
	timeStamp *tap
	stamped   *clock.Event // sets TSF
	tampers   [2]tamperInput
}

type tamperInput struct {
	*tap
	filtered *clock.Event // comes when the pin has been at its active level for enough samples
}

func (r *rtc) connectPins() {
	for n, id := range [...]padID{pc + 13, min(r.padOfSignal("AF2"), r.padOfSignal("TAMP2"))} {
		r.claims[n] = r.newClaim(id)
	}
	r.stamped = r.NewEvent("time stamp", clock.Quiet, func() { r.raise(rtcTSF) })
	r.timeStamp = r.newTap(func(rising bool) {
		if rising == (r.cr&rtcTSEDGE == 0) {
			r.takeTimeStamp()
		}
	})
	for n := range r.tampers {
		r.tampers[n] = tamperInput{
			tap:      r.newTap(func(bool) { r.tamperChanged(n) }),
			filtered: r.NewEvent(numbered("tamper ", n+1), clock.Quiet, func() { r.tampered(n) }),
		}
	}
}

// Armed implements [emulator.ListeningDevice].
func (r *rtc) Armed() (all []emulator.Armed) {
	add := func(t *tap, high bool, flags uint32) {
		if drivable(t.pin) {
			all = append(all, emulator.Armed{Pin: t.pin, Level: wiring.LevelOf(high), Effect: r.effectOf(flags), Changes: r.addresses(rtcISR, rtcSR)})
		}
	}
	add(r.timeStamp, r.cr&rtcTSEDGE == 0, rtcTSF)
	for n, t := range r.tampers {
		add(t.tap, r.tamperIsActiveHigh(n), r.flagsOfTamper(n))
	}
	return all
}

// pinChoices returns TAFCR on the STM32F4, the only family in which that moves inputs from one pin to the other.
func (r *rtc) pinChoices() uint32 { return device.Bits(r.part.family == &f4, r.tafcr) }

// hasOpenDrain reports whether the alarm output only pulls its pin low.
func (r *rtc) hasOpenDrain() bool {
	const pushPullInOR, openDrainInCR = 1 << 0, 1 << 30
	switch {
	case r.third:
		return r.cr&openDrainInCR != 0
	case r.part.family == &f3, r.part.family == &f4:
		return r.tafcr&rtcALARMOUTTYPE == 0
	}
	return r.or&pushPullInOR == 0
}

// timeStampClaim returns the claim on the pin that takes time stamps, or nil if they are off.
func (r *rtc) timeStampClaim() *claim {
	if r.cr&rtcTSE == 0 {
		return nil
	}
	return r.claims[device.Extract(r.pinChoices(), rtcTSINSEL)]
}

// tamperClaim does the same for a tamper input.
func (r *rtc) tamperClaim(n int) *claim {
	if r.tafcr&(rtcTAMP1E<<(n*rtcTamperStride)) == 0 {
		return nil
	}
	return r.claims[max(uint32(n), device.Extract(r.pinChoices(), rtcTAMP1INSEL))]
}

// flagOnPin returns the flag that OSEL puts on RTC_AF1, or 0.
func (r *rtc) flagOnPin() uint32 {
	return [...]uint32{0, rtcALRAF, rtcALRBF, rtcWUTF}[device.Extract(r.cr, rtcOSEL)]
}

// drivePins takes the pins that are in use, and gives the others back.
func (r *rtc) drivePins() {
	for n, c := range r.claims {
		switch {
		case c == nil:
		case n == 0 && r.flagOnPin() != 0:
			level := wiring.LevelOf((r.isr&r.flagOnPin() != 0) != (r.cr&rtcPOL != 0))
			if level == wiring.High && r.hasOpenDrain() {
				level = wiring.Floating
			}
			c.take(level, wiring.Floating)
		case (c == r.tamperClaim(0) || c == r.tamperClaim(1)) && r.filtersTampers() && r.tafcr&rtcTAMPPUDIS == 0:
			c.take(wiring.Floating, wiring.High) // the chip pulls it up only before each sample
		case c == r.tamperClaim(0), c == r.tamperClaim(1), c == r.timeStampClaim():
			c.take(wiring.Floating, wiring.Floating)
		default:
			c.release()
		}
	}
}

// listenToPins taps the inputs that are on. A tamper input that is turned on at its active
// level detects a tamper event, although it has seen no edge (RM0090, 26.3.13).
func (r *rtc) listenToPins() {
	r.drivePins()
	r.timeStamp.listen(r.timeStampClaim().pin(), clock.Anything)
	for n, t := range r.tampers {
		before := t.pin
		if t.listen(r.tamperClaim(n).pin(), clock.Anything); t.pin != before || r.filtersTampers() {
			r.tamperChanged(n)
		}
	}
}

// takeTimeStamp keeps the first stamp until firmware clears TSF (RM0090, 26.3.12).
func (r *rtc) takeTimeStamp() {
	const delay = 2 // cycles of ck_apre
	if r.isr&rtcTSF != 0 || r.stamped.Scheduled() {
		r.isr |= rtcTSOVF
		return
	}
	r.settle()
	r.stamp = r.reading()
	r.stamp.date &^= rtcYear
	r.stamped.After(delay * r.asyncDivisor())
}

func (r *rtc) filtersTampers() bool { return r.tafcr&rtcTAMPFLT != 0 }

// tamperIsActiveHigh follows TAMPxTRG, whose sense is the opposite for a level and for an edge.
func (r *rtc) tamperIsActiveHigh(n int) bool {
	return (r.tafcr&(rtcTAMP1TRG<<(n*rtcTamperStride)) != 0) == r.filtersTampers()
}

func (r *rtc) flagsOfTamper(n int) uint32 {
	return rtcTAMP1F<<n | device.Bits(r.tafcr&rtcTAMPTS != 0, rtcTSF)
}

func (r *rtc) tamperChanged(n int) {
	const slowestPeriod = 32768
	switch t := r.tampers[n]; {
	case t.pin == nil || t.high != r.tamperIsActiveHigh(n):
		t.filtered.Cancel()
	case !r.filtersTampers():
		r.tampered(n)
	case !t.filtered.Scheduled() && r.isr&(rtcTAMP1F<<n) == 0:
		period, samples := uint64(slowestPeriod)>>device.Extract(r.tafcr, rtcTAMPFREQ), uint64(1)<<device.Extract(r.tafcr, rtcTAMPFLT)
		t.filtered.At((r.Clock.Now()/period + samples) * period)
	}
}

// tampered erases the backup registers.
func (r *rtc) tampered(n int) {
	r.backup = [len(r.backup)]uint32{}
	if r.tafcr&rtcTAMPTS != 0 {
		r.takeTimeStamp()
		r.stamped.Cancel() // TSF comes with the tamper's flag
	}
	r.raise(r.flagsOfTamper(n))
}
