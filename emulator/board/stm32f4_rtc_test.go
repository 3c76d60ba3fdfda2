package board_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// The RTC's registers (RM0090, 26.6), and those that it depends on.
const (
	rtcTR, rtcDR, rtcCR, rtcISR, rtcPRER, rtcWUTR   = 0x40002800, 0x40002804, 0x40002808, 0x4000280C, 0x40002810, 0x40002814
	rtcCALIBR, rtcALRMAR, rtcALRMBR, rtcWPR, rtcSSR = 0x40002818, 0x4000281C, 0x40002820, 0x40002824, 0x40002828
	rtcSHIFTR, rtcTSTR, rtcTSDR, rtcTSSSR, rtcCALR  = 0x4000282C, 0x40002830, 0x40002834, 0x40002838, 0x4000283C
	rtcTAFCR, rtcALRMASSR, rtcBKP19R                = 0x40002840, 0x40002844, 0x4000289C

	stmPWRCR, stmPWRCSR, stmBDCR, stmRCCCSR, stmBackupSRAM = 0x40007000, 0x40007004, stmRCC + 0x70, stmRCC + 0x74, 0x40024000

	rtcBypass, rtcTwelveHours       = 1 << 5, 1 << 6                                       // in CR
	rtcRSF, rtcINITF, rtcINIT       = 1 << 5, 1 << 6, 1 << 7                               // in ISR
	rtcAlarmA, rtcAlarmB, rtcWakeUp = 1 << 8, 1 << 9, 1 << 10                              // enables in CR, and flags in ISR
	rtcStamp, rtcTamper1            = 1 << 11, 1 << 13                                     // in ISR
	stmDBP, onLSE, onLSI, onHSE     = 1 << 8, 1<<15 | 1<<8 | 1, 1<<15 | 2<<8, 1<<15 | 3<<8 // in PWR_CR, and values of BDCR
)

// The RTC of most tests runs on the LSI with prescalers of 125 and 256, so these are whole numbers of cycles.
const (
	lsiTick   = 500
	subsecond = 125 * lsiTick
	second    = 256 * subsecond
)

// newRTC returns a chip whose RTC is unlocked, and has its shadow registers bypassed.
func newRTC(t *testing.T) stm32 {
	t.Helper()
	b := newSTM32(t)
	b.write(stmPWRCR, stmDBP)
	b.write(stmRCCCSR, 1)
	b.wait(240) // 15 µs
	b.write(stmBDCR, onLSI)
	b.write(rtcWPR, 0xCA, 0x53)
	b.write(rtcCR, rtcBypass)
	b.setCalendar(0, 0x2101, rtcPRER, 124<<16|255)
	return b
}

// setCalendar also writes other registers in initialization mode, and returns just as the first second begins.
func (b stm32) setCalendar(tr, dr uint32, others ...uint32) {
	b.t.Helper()
	b.write(rtcISR, rtcINIT)
	b.wait(2 * lsiTick)
	b.set(0, append(others, rtcTR, tr, rtcDR, dr)...)
	b.write(rtcISR, 0)
	b.wait(4 * lsiTick)
}

// setsFlag checks that a flag of ISR comes in exactly the last of so many cycles, and then clears all flags.
func (b stm32) setsFlag(what string, flag uint32, cycles uint64) {
	b.t.Helper()
	before := b.get(rtcISR) &^ flag
	b.changes(what, rtcISR, before, before|flag, cycles)
	b.write(rtcISR, 0)
}

func inBCD(n int) uint32 { return uint32(n/10<<4 | n%10) }

// registersFor returns TR and DR for a moment, as Go's calendar has it.
func registersFor(at time.Time, twelveHours bool) (tr, dr uint32) {
	tr = inBCD(at.Hour()) << 16
	if twelveHours {
		clock := at.Format("03PM")
		tr = uint32(clock[0]-'0')<<20 | uint32(clock[1]-'0')<<16
		if clock[2] == 'P' {
			tr |= 1 << 22
		}
	}
	weekday := uint32(at.Weekday()+6)%7 + 1
	return tr | inBCD(at.Minute())<<8 | inBCD(at.Second()), inBCD(at.Year()%100)<<16 | weekday<<13 | inBCD(int(at.Month()))<<8 | inBCD(at.Day())
}

// someMoment avoids the year 2000, at whose end INITS changes.
func someMoment(r *rapid.T) time.Time {
	day := time.Date(2001, 1, 1+rapid.IntRange(0, 95*365).Draw(r, "day"), 0, 0, 0, 0, time.UTC)
	return day.Add(time.Duration(rapid.IntRange(-86400/2, 86400/2-1).Draw(r, "second")+86400) * time.Second)
}

func TestSTM32RTCCountsAsGosCalendarDoes(t *testing.T) {
	b := newRTC(t)
	rapid.Check(t, func(r *rapid.T) {
		now, twelveHours := someMoment(r), rapid.Bool().Draw(r, "twelve hours")
		tr, dr := registersFor(now, twelveHours)
		b.setCalendar(tr, dr, rtcCR, rtcBypass|map[bool]uint32{true: rtcTwelveHours}[twelveHours])
		for range 3 {
			seconds := rapid.Uint64Range(1, 400*86400).Draw(r, "seconds")
			b.wait(seconds * second)
			now = now.Add(time.Duration(seconds) * time.Second)
			if tr, dr = registersFor(now, twelveHours); b.get(rtcTR) != tr || b.get(rtcDR) != dr {
				r.Fatalf("at %v, TR is %#x and DR is %#x", now, b.get(rtcTR), b.get(rtcDR))
			}
		}
	})
	b.noticed()
}

func TestSTM32RTCAlarmComesAtTheFirstMatch(t *testing.T) {
	b := newRTC(t)
	rapid.Check(t, func(r *rapid.T) {
		now, like := someMoment(r), someMoment(r)
		ignored, byWeekday := rapid.Uint32Range(0, 15).Draw(r, "masks"), rapid.Bool().Draw(r, "by weekday")
		alarm, date := registersFor(like, false)
		alarm |= ignored&1<<7 | ignored&2<<14 | ignored&4<<21 | ignored&8<<28
		if byWeekday {
			alarm |= 1<<30 | date>>13&7<<24
		} else {
			alarm |= date & 0x3F << 24
		}
		next := now.Add(time.Second)
		for {
			if ignored&8 == 0 && (byWeekday && next.Weekday() != like.Weekday() || !byWeekday && next.Day() != like.Day()) {
				next = next.Truncate(24*time.Hour).AddDate(0, 0, 1)
				continue
			}
			if (ignored&4 != 0 || next.Hour() == like.Hour()) && (ignored&2 != 0 || next.Minute() == like.Minute()) && (ignored&1 != 0 || next.Second() == like.Second()) {
				break
			}
			next = next.Add(time.Second)
		}
		tr, dr := registersFor(now, false)
		b.setCalendar(tr, dr, rtcALRMBR, alarm, rtcCR, rtcBypass|rtcAlarmB)
		if b.setsFlag("the alarm", rtcAlarmB, uint64(next.Sub(now)/time.Second)*second); t.Failed() {
			r.Fatalf("from %v, %#x should match at %v", now, alarm, next)
		}
	})
}

// RM0090, 26.6.18: the subseconds count down from 255.
func TestSTM32RTCAlarmOnSubseconds(t *testing.T) {
	b := newRTC(t)
	b.set(0, rtcALRMAR, 0x80808001, rtcALRMASSR, 7<<24|100, rtcCR, rtcBypass|rtcAlarmA)
	b.setsFlag("at 228 in second 1", rtcAlarmA, second+27*subsecond)
	b.setsFlag("at 100", rtcAlarmA, 128*subsecond)
	b.setsFlag("a minute after the first", rtcAlarmA, 60*second-128*subsecond)

	b.setCalendar(0, 0x2101, rtcALRMAR, 0x80808061)
	b.wait(100 * 86400 * second)
	b.same("an alarm at second 61", b.get(rtcISR)&rtcAlarmA, uint32(0))
}

// RM0090, 26.6.3 and 26.6.6.
func TestSTM32RTCWakeUpTimer(t *testing.T) {
	for choice, period := range map[uint32]uint64{
		0: 10 * 16 * lsiTick, 1: 10 * 8 * lsiTick, 2: 10 * 4 * lsiTick, 3: 10 * 2 * lsiTick, 4: 10 * second, 6: (65536 + 10) * second,
	} {
		b := newRTC(t)
		if choice < 4 {
			b.wait(10 * lsiTick) // until the next tick of RTCCLK/16
		}
		b.set(0, rtcWUTR, 9, rtcCR, rtcBypass|rtcWakeUp|choice)
		b.setsFlag("the first period", rtcWakeUp, period)
		b.wait(7 * period)
		b.write(rtcISR, 0)
		b.setsFlag("after periods that nobody saw", rtcWakeUp, period)

		b.write(rtcWUTR, 1)
		b.expect("WUTR while the timer runs", rtcWUTR, 9)
		b.noticed(finding.BadSetting)
		b.write(rtcCR, rtcBypass|choice)
		b.changes("WUTWF", rtcISR, 3, 7, 2*lsiTick)
	}
}

// RM0090, 26.5: a flag interrupts through a rising edge on its line of the EXTI.
func TestSTM32RTCInterruptsGoThroughTheEXTI(t *testing.T) {
	const alarmLine, wakeUpLine, enables, extiPR = 1 << 17, 1 << 22, rtcAlarmA | rtcWakeUp, stmEXTI + 0x14
	b := newRTC(t)
	b.set(stmEXTI, 0x00, alarmLine|wakeUpLine, 0x08, alarmLine|wakeUpLine)
	b.set(0, rtcALRMAR, 0x80808080, rtcWUTR, 0, rtcCR, enables|4)
	b.wait(second)
	b.expect("with the interrupts off", extiPR, 0)
	b.set(0, rtcISR, 0, rtcCR, enables<<4|enables|4)
	b.changes("both in the same tick", extiPR, 0, alarmLine|wakeUpLine, second)
	b.same("RTC_WKUP and RTC_Alarm", []bool{b.pending(3), b.pending(41)}, []bool{true, true})
	b.same("WUF", b.get(stmPWRCSR)&1, uint32(1))
	b.set(0, extiPR, alarmLine|wakeUpLine, rtcISR, rtcAlarmA)
	b.changes("a flag that stays set makes no edge", extiPR, 0, wakeUpLine, second)
}

// RM0090, 26.3.5.
func TestSTM32RTCProtection(t *testing.T) {
	b := newSTM32(t)
	b.set(0, stmBDCR, onLSI, rtcBKP19R, 1, stmPWRCSR, 1<<9)
	b.same("without DBP", []uint32{b.get(stmBDCR), b.get(rtcBKP19R), b.get(stmPWRCSR) & (1 << 9)}, []uint32{0, 0, 0})
	b.same("one notice for each", len(b.notices), 3)
	b.noticed(finding.WriteProtected)

	b = newRTC(t)
	b.write(rtcTR, 0x12)
	b.expect("outside initialization mode", rtcTR, 0)
	b.noticed(finding.BadSetting)
	b.write(rtcWPR, 0xCA, 0xFF, 0x53)
	b.set(0, rtcBKP19R, 1, rtcCR, rtcBypass, rtcISR, 0)
	b.expect("a backup register needs no keys", rtcBKP19R, 1)
	b.noticed()
	b.write(rtcISR, rtcINIT)
	b.expect("after a wrong key", rtcISR, 7)
	b.noticed(finding.WriteProtected)

	b.write(rtcWPR, 0xCA, 0x53)
	b.write(rtcISR, rtcINIT)
	b.changes("INITF", rtcISR, rtcINIT|7, rtcINITF|rtcINIT|7, 2*lsiTick)
	b.wait(5 * second)
	b.expect("the calendar stands still", rtcTR, 0)
	b.set(0, rtcDR, 0x232229, rtcISR, 0) // 29 February 2023
	b.noticed(finding.BadSetting)
	b.setCalendar(23<<16|59, 0x2101) // not in BCD
	b.noticed(finding.BadSetting)
}

// RM0090, 26.3.6 and 26.3.7.
func TestSTM32RTCShadowRegisters(t *testing.T) {
	b := newRTC(t)
	b.setCalendar(0x235959, 0x99B231, rtcCR, 0)
	b.expect("RSF and INITS", rtcISR, rtcRSF|1<<4|7)
	b.expect("SSR", rtcSSR, 255)
	b.wait(second + subsecond)
	b.same("locked by the read of SSR", []uint32{b.get(rtcSSR), b.get(rtcTR), b.get(rtcDR)}, []uint32{254, 0x235959, 0x99B231})
	b.same("freed by that of DR", []uint32{b.get(rtcTR), b.get(rtcDR)}, []uint32{0, 0xC101})
	b.noticed()

	b.wait(second)
	b.Reset(emulator.SystemReset)
	b.wait(second)
	b.same("after a reset, which turns the LSI off", []uint32{b.get(rtcTR), b.get(rtcDR)}, []uint32{0, 0x2101})
	b.noticed(finding.BadSetting)
	b.write(stmIWDG, 0xCCCC) // which forces it on
	b.wait(240 + 2*lsiTick)
	b.same("once RSF is set", []uint32{b.get(rtcISR) & rtcRSF, b.get(rtcTR), b.get(rtcDR)}, []uint32{rtcRSF, 1, 0xC101})
}

// RM0090, 6.2.8 and 6.3.20.
func TestSTM32RTCClocks(t *testing.T) {
	const defaultDivisor = 128 * 256
	for bdcr, hz := range map[uint32]uint64{onLSE: 32768, onLSI: 32000, onHSE: 8e6 / 8, onLSE &^ (1 << 15): 0} {
		b := newSTM32(t)
		b.set(0, stmPWRCR, stmDBP, stmRCCCSR, 1, stmRCC, 0x10083, stmRCC+8, 8<<16, stmBDCR, bdcr&1)
		b.wait(2 * second)
		b.write(stmBDCR, bdcr)
		b.wait(1000*second + 100)
		seconds := int(1000 * hz / defaultDivisor)
		b.expect("the time", rtcTR, inBCD(seconds/3600)<<16|inBCD(seconds/60%60)<<8|inBCD(seconds%60))
		b.noticed()
	}

	b := newRTC(t)
	b.write(stmBDCR, onHSE)
	b.expect("the choice is made once", stmBDCR, onLSI)
	b.noticed(finding.BadSetting)
	b.write(stmBDCR, 1<<16, 0)
	b.write(rtcWPR, 0xCA, 0x53)
	b.write(rtcISR, rtcINIT)
	b.wait(second)
	b.expect("INITF with no clock", rtcISR, rtcINIT|7)
	b.noticed(finding.ClockOff)
}

// The figures are those of RM0090, 26.3.10 and 26.3.11.
func TestSTM32RTCCalibration(t *testing.T) {
	for _, tc := range []struct {
		calr, calibr, cr uint32
		ppm              float64
	}{{calr: 1 << 15, ppm: 488.5}, {calr: 511, ppm: -487.1}, {calibr: 31, cr: 1 << 7, ppm: 31 * 4.069}, {calibr: 1<<7 | 31, cr: 1 << 7, ppm: -31 * 2.035}, {calibr: 31}} {
		const seconds = 50_000
		b := newRTC(t)
		b.setCalendar(0, 0x2101, rtcCALR, tc.calr, rtcCALIBR, tc.calibr, rtcWUTR, seconds-1, rtcCR, tc.cr|rtcBypass|rtcWakeUp|4)
		const margin = 0.1e-6
		b.wait(uint64(seconds * second / (1 + tc.ppm/1e6 + margin)))
		early := b.get(rtcISR) & rtcWakeUp
		b.wait(2 * margin * seconds * second)
		if early != 0 || b.get(rtcISR)&rtcWakeUp == 0 {
			t.Errorf("%+v: the clock is not that fast, to within 0.1 ppm", tc)
		}
	}
	b := newRTC(t)
	b.write(rtcCALR, 1<<14|7)
	b.expect("a cycle of 8 s", rtcCALR, 1<<14|4)
	b.changes("RECALPF", rtcISR, 1<<16|7, 7, 3*subsecond+lsiTick) // a slow clock needs a tick more
}

// RM0090, 26.6.3 and 26.6.12.
func TestSTM32RTCShiftsAndSummerTime(t *testing.T) {
	b := newRTC(t)
	b.write(rtcSHIFTR, 1<<31|64) // ahead by three quarters of a second
	b.same("TR and SSR", []uint32{b.get(rtcTR), b.get(rtcSSR)}, []uint32{1, 255 + 64})
	b.changes("SHPF", rtcISR, 1<<3|7, 7, 2*lsiTick)
	b.changes("the next second", rtcTR, 1, 2, second+second/4-2*lsiTick)
	b.write(rtcCR, rtcBypass|1<<17)
	b.expect("no hour is taken from hour 0", rtcTR, 2)
	b.write(rtcCR, rtcBypass|1<<16, rtcBypass|1<<16, rtcBypass|1<<17)
	b.expect("two hours on and one back", rtcTR, 0x10002)
}

// RM0090, 26.3.12.
func TestSTM32RTCTimeStamp(t *testing.T) {
	const line = 1 << 21
	b := newRTC(t)
	b.setCalendar(0x123456, 0x24E229)
	b.set(0, stmEXTI, line, stmEXTI+8, line, rtcCR, rtcBypass|1<<15|1<<11|1<<3)
	b.pin("PC13").Drive(wiring.High)
	b.wait(second + 5*subsecond)
	b.pin("PC13").Drive(wiring.Low)
	b.changes("TSF", stmEXTI+0x14, 0, line, 2*subsecond)
	b.pin("PC13").Drive(wiring.High)
	b.pin("PC13").Drive(wiring.Low)
	b.same("the first stamp, and TSOVF", []uint32{b.get(rtcTSTR), b.get(rtcTSDR), b.get(rtcTSSSR), b.get(rtcISR) >> 11}, []uint32{0x123457, 0xE229, 250, 3})
	b.write(rtcISR, 0)
	b.expect("once TSF is clear", rtcTSTR, 0)
}

// RM0090, 26.3.13.
func TestSTM32RTCTamperErasesTheBackupRegisters(t *testing.T) {
	b := newRTC(t)
	b.set(0, rtcBKP19R, 7, rtcTAFCR, 1<<7|1)
	b.expect("before the edge", rtcBKP19R, 7)
	b.pin("PC13").Drive(wiring.High)
	b.same("after it, with a time stamp", []uint32{b.get(rtcBKP19R), b.get(rtcISR)}, []uint32{0, rtcTamper1 | rtcStamp | 7})
	b.set(0, rtcTAFCR, 0, rtcISR, 0, rtcTAFCR, 1)
	b.expect("turned on at its active level", rtcISR, rtcTamper1|7)

	b = newRTC(t)
	b.write(rtcTAFCR, 2<<11|7<<8|1<<3) // the second input, low for four samples at RTCCLK/256
	b.same("the pull-up", b.pin("PI8").Level(), wiring.High)
	b.pin("PI8").Drive(wiring.Low)
	b.wait(3 * 256 * lsiTick)
	b.pin("PI8").Drive(wiring.Floating)
	b.wait(250 * lsiTick)
	b.pin("PI8").Drive(wiring.Low)
	b.setsFlag("four samples in a row", rtcTamper1<<1, 4*256*lsiTick)
}

// RM0090, 26.3.15.
func TestSTM32RTCAlarmOutput(t *testing.T) {
	b := newRTC(t)
	b.set(0, rtcALRMAR, 0x80808002, rtcCR, 1<<21|1<<20|rtcAlarmA)
	b.same("an open drain", b.pin("PC13").Level(), wiring.Floating)
	b.write(rtcTAFCR, 1<<18)
	edges := b.edgesOf("PC13")
	b.wait(3 * second)
	b.write(rtcISR, 0)
	b.same("low from the alarm until its flag is cleared", *edges, []uint64{2 * second, 3 * second})
}

// RM0090, 5.1.2 and 6.1.3.
func TestSTM32BackupDomainOutlastsResets(t *testing.T) {
	type kept struct{ RTC, Register, SRAM bool }
	cut := func(b stm32) { b.CutPower() }
	for name, tc := range map[string]struct {
		vbat  float64
		bre   uint32
		reset func(stm32)
		want  kept
	}{
		"a system reset":             {reset: func(b stm32) { b.Reset(emulator.SystemReset) }, want: kept{true, true, true}},
		"BDRST":                      {bre: 1 << 9, reset: func(b stm32) { b.write(stmBDCR, 1<<16, 0) }, want: kept{SRAM: true}},
		"a power cut":                {bre: 1 << 9, reset: cut},
		"one with a battery":         {vbat: 3, bre: 1 << 9, reset: cut, want: kept{true, true, true}},
		"one with the regulator off": {vbat: 3, reset: cut, want: kept{RTC: true, Register: true}},
		"one with a flat battery":    {vbat: 1.5, bre: 1 << 9, reset: cut},
	} {
		b := newSTM32(t)
		if tc.vbat != 0 {
			b.pin("VBAT").DriveVoltage(tc.vbat)
		}
		b.set(0, stmRCC+0x30, 1<<18, stmPWRCR, stmDBP, stmPWRCSR, tc.bre, stmBDCR, onLSE, rtcBKP19R, 42, stmBackupSRAM, 42)
		b.wait(12*second + second/2) // the LSE takes two of them to start
		tc.reset(b)
		b.wait(5 * second)
		b.write(stmRCC+0x30, 1<<18)
		b.same(name, kept{b.get(rtcTR) == 0x15, b.get(rtcBKP19R) == 42, b.get(stmBackupSRAM) == 42}, tc.want)
	}
}
