package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

const (
	rtcISR   = 0x0C
	rtcWPR   = 0x24
	rtcBKP0R = 0x50 // in version 2
	rtcSR    = 0x50 // in version 3
)

// The fields of CR. The bits of alarm B and of the wake-up timer follow those of alarm A.
const (
	rtcWUCKSEL         = 7 << 0
	rtcWakeUpInSeconds = 4 // the values of WUCKSEL that have this bit
	rtcWakeUpLong      = 6 // and those that have both of these add 65536 to WUT

	rtcTSEDGE  = 1 << 3
	rtcREFCKON = 1 << 4
	rtcBYPSHAD = 1 << 5
	rtcFMT     = 1 << 6
	rtcDCE     = 1 << 7
	rtcALRAE   = 1 << 8
	rtcWUTE    = 1 << 10
	rtcTSE     = 1 << 11
	rtcADD1H   = 1 << 16
	rtcSUB1H   = 1 << 17
	rtcPOL     = 1 << 20
	rtcOSEL    = 3 << 21
)

// The fields of ISR.
const (
	rtcALRAWF  = 1 << 0
	rtcWUTWF   = 1 << 2
	rtcSHPF    = 1 << 3
	rtcINITS   = 1 << 4
	rtcRSF     = 1 << 5
	rtcINITF   = 1 << 6
	rtcINIT    = 1 << 7
	rtcALRAF   = 1 << 8
	rtcALRBF   = 1 << 9
	rtcWUTF    = 1 << 10
	rtcTSF     = 1 << 11
	rtcTSOVF   = 1 << 12
	rtcTAMP1F  = 1 << 13
	rtcTAMP2F  = 1 << 14
	rtcRECALPF = 1 << 16

	rtcEventFlags = 0x7F << 8
)

// The fields of PRER, WUTR, CALIBR, SSR, SHIFTR, CALR, and ALRMASSR and ALRMBSSR.
const (
	rtcPredivS = 0x7FFF
	rtcPredivA = 0x7F << 16

	rtcWUT = 0xFFFF

	rtcDC  = 0x1F
	rtcDCS = 1 << 7

	rtcSS = 0xFFFF

	rtcSUBFS = 0x7FFF
	rtcADD1S = 1 << 31

	rtcCALM   = 0x1FF
	rtcCALW16 = 1 << 13
	rtcCALW8  = 1 << 14
	rtcCALP   = 1 << 15

	alarmMASKSS = 0xF << 24
)

// The fields of TAFCR.
const (
	rtcTAMP1E       = 1 << 0
	rtcTAMP1TRG     = 1 << 1
	rtcTamperStride = 3 // from the bits of the first input to those of the second
	rtcTAMPIE       = 1 << 2
	rtcTAMPTS       = 1 << 7
	rtcTAMPFREQ     = 7 << 8
	rtcTAMPFLT      = 3 << 11
	rtcTAMPPUDIS    = 1 << 15
	rtcTAMP1INSEL   = 1 << 16
	rtcTSINSEL      = 1 << 17
	rtcALARMOUTTYPE = 1 << 18
)

// The keys that unlock the registers, in their order.
const rtcFirstKey, rtcSecondKey = 0xCA, 0x53

// registers follows RM0090, 26.6.
func (r *rtc) registers() []device.Register {
	dbp := backupProtection(r.domain.writable)
	keys := writeRule{
		bits: device.Word, allowed: r.unlocked, finding: finding.WriteProtected,
		when: "while it is write-protected", advice: "write 0xCA and then 0x53 to RTC_WPR first",
	}
	keyed := func(row device.Register, more ...writeRule) device.Register {
		return r.guard(row, append([]writeRule{dbp, keys}, more...)...)
	}
	inInitialization := func(bits uint32) writeRule {
		return settingRule(bits, r.initializing, "outside initialization mode", "set INIT first, and wait for INITF")
	}
	wakeUpOff := func(bits, reset uint32) writeRule {
		rule := settingRule(bits, func() bool { return r.isr&rtcWUTWF != 0 },
			"before the wake-up timer has stopped", "clear WUTE in RTC_CR first, and wait for WUTWF")
		// ST's HAL_RTC_DeInit writes every register's reset value, and does not wait.
		rule.meant = func(_, written uint32) bool { return written != reset || !r.initializing() }
		return rule
	}
	notPending := func(name string, flag uint32) writeRule {
		return settingRule(device.Word, func() bool { return r.isr&flag == 0 },
			"while the last write is still pending", "wait until "+name+" is clear")
	}

	const calibrationOutput, secondOutput, laterTamperBits = 1 << 23, 1 << 31, 0xFFFF<<16 | 3<<5
	laterTamper := lacks(device.Bits(r.part.family != &f4, laterTamperBits)&^device.Bits(r.part.family == &f3, rtcALARMOUTTYPE), "further settings of its pins")
	rows := []device.Register{
		keyed(device.Register{
			Name: "TR", Value: &r.calendar.time, Peek: func() uint32 { return r.shown().time }, OnRead: r.readTime, OnWrite: r.timeWritten,
		}, inInitialization(device.Word)),
		keyed(device.Register{
			Name: "DR", Reset: rtcFirstDate, Value: &r.calendar.date, Peek: func() uint32 { return r.shown().date }, OnRead: r.readDate, OnWrite: r.dateWritten,
		}, inInitialization(device.Word)),
		keyed(device.Register{
			Name: "CR", Value: &r.cr, OnWrite: r.controlWritten,
			Fields: rules{
				lacks(rtcREFCKON, "reference clock"), writeOnly(rtcADD1H | rtcSUB1H), lacks(calibrationOutput, "calibration output"),
				lacks(device.Bits(r.third, secondOutput), "second output"),
			},
		}, inInitialization(device.Bits(!r.third, rtcDCE)|rtcFMT|rtcREFCKON), wakeUpOff(rtcWUCKSEL, 0)),
		r.statusRegister(dbp, keys),
		keyed(device.Register{Name: "PRER", Reset: 0x7F00FF, Value: &r.prer}, inInitialization(device.Word)),
		keyed(device.Register{
			Name: "WUTR", Reset: rtcWUT, Value: &r.wutr, Fields: rules{lacks(^uint32(rtcWUT), "automatic clearing of WUTF")},
		}, wakeUpOff(device.Word, rtcWUT)),
		keyed(device.Register{Name: "CALIBR", Value: &r.calibr}, inInitialization(device.Word)),
		{Name: "WPR", OnWrite: r.takeKey},
		{Name: "SSR", Peek: func() uint32 { return r.shown().subsecond }, OnRead: r.readSubseconds},
		keyed(device.Register{Name: "SHIFTR", OnWrite: r.shift}, notPending("SHPF", rtcSHPF)),
		{Name: "TSTR", Value: &r.stamp.time},
		{Name: "TSDR", Value: &r.stamp.date},
		{Name: "TSSSR", Value: &r.stamp.subsecond},
		keyed(device.Register{Name: "CALR", Value: &r.calr, OnWrite: func(_, _ uint32) { r.recalibrate() }}, notPending("RECALPF", rtcRECALPF)),
		r.guard(device.Register{Name: "TAFCR", Value: &r.tafcr, Fields: rules{laterTamper}}, dbp),
		r.guard(device.Register{Name: "TAMPCR", Value: &r.tafcr, Fields: rules{laterTamper}}, dbp),
		r.guard(device.Register{Name: "OR", Value: &r.or, Fields: rules{lacks(1<<1, "second output")}}, dbp),
	}

	for n, name := range [...]string{"A", "B"} {
		when, advice := "before alarm "+name+" has stopped", "clear ALR"+name+"E in RTC_CR first, and wait for ALR"+name+"WF if the RTC has that flag"
		isOff := func() bool { return r.cr&(rtcALRAE<<n) == 0 || r.initializing() }
		rows = append(rows,
			keyed(device.Register{Name: "ALRM" + name + "R", Value: &r.alarms[n]},
				settingRule(device.Word, func() bool { return r.isr&(rtcALRAWF<<n|rtcINITF) != 0 || r.third && isOff() }, when, advice)),
			keyed(device.Register{Name: "ALRM" + name + "SSR", Value: &r.subsecondAlarms[n]}, settingRule(device.Word, isOff, when, advice)),
		)
	}
	if r.third {
		return append(rows, r.flagRegisters(dbp)...)
	}
	return append(rows, r.backupRegisters(r.slot)...)
}

// flagRegisters returns those in which version 3 has the flags of events, in their order in ISR.
func (r *rtc) flagRegisters(dbp writeRule) []device.Register {
	const flags = rtcALRAF | rtcALRBF | rtcWUTF | rtcTSF | rtcTSOVF
	return []device.Register{
		{Name: "SR", Peek: func() uint32 { return device.Extract(r.isr, flags) }},
		{Name: "MISR", Peek: func() uint32 { return device.Extract(r.interrupting(), flags) }},
		r.guard(device.Register{Name: "SCR", OnWrite: func(_, written uint32) {
			old := r.isr
			r.isr &^= written * rtcALRAF & flags
			r.statusWritten(old, 0)
		}}, dbp),
	}
}

// backupRegisters returns the rows of those, which belong to the RTC's slot or to the TAMP's.
func (r *rtc) backupRegisters(s *slot) (rows []device.Register) {
	count := r.part.backupRegisters
	if r.part.is("f373") {
		count = len(r.backup)
	}
	dbp := backupProtection(r.domain.writable)
	for n := range count {
		rows = append(rows, s.guard(device.Register{Name: numbered("BKP", n) + "R", Value: &r.backup[n]}, dbp))
	}
	return rows
}

// A tamp is the block that has the backup registers beside an RTC of version 3. Its detection of tampering is not modelled.
type tamp struct{ *slot }

func (r *rtc) newTAMP(s *slot) tamp {
	const externalInputs = 7
	s.declare(append(r.backupRegisters(s),
		device.Register{Name: "CR1", Fields: rules{lacks(externalInputs, "detection of tampering")}},
		device.Register{Name: "SR"}, device.Register{Name: "MISR"}, device.Register{Name: "SCR"},
	)...)
	return tamp{s}
}

// Reset implements [emulator.Device]. The RTC resets the backup registers, with the rest of their domain.
func (tamp) Reset(emulator.ResetCause) {}

// statusRegister returns ISR, whose event flags need no keys. Firmware often clears one by writing
// ones or zeros to all the other bits, and then does not mean to change INIT or RSF.
func (r *rtc) statusRegister(dbp, keys writeRule) device.Register {
	keys.bits = rtcINIT | rtcRSF
	keys.meant = func(old, written uint32) bool { return written&rtcINIT != 0 && old&^written&rtcEventFlags == 0 }
	const binaryMode = 0x1F << 8 // in ICSR
	row := device.Register{
		Name: "ISR", Reset: 7, Value: &r.isr, OnWrite: r.statusWritten,
		Fields: rules{device.Plain("", rtcINIT), zeroClears(rtcRSF | rtcEventFlags | rtcTAMP2F<<1), readOnly(device.Word)},
		Peek: func() uint32 {
			r.settle()
			return r.isr&^device.Bits(r.third, rtcEventFlags) | device.Bits(r.calendar.date&rtcYear != 0, rtcINITS)
		},
	}
	if r.third { // which has the flags elsewhere, and settings in their place
		row.Name, row.Fields = "ICSR", append(rules{lacks(binaryMode, "binary mode")}, row.Fields...)
		row.Locked = func() uint32 { return rtcEventFlags }
		keys.meant = func(_, written uint32) bool { return written&rtcINIT != 0 }
	}
	return r.guard(row, dbp, keys)
}

func (r *rtc) unlocked() bool { return r.keys == 2 }

// takeKey locks the registers again at any key that is out of turn.
func (r *rtc) takeKey(_, written uint32) {
	switch key := written & 0xFF; {
	case !r.domain.writable():
	case key == rtcFirstKey:
		r.keys = 1
	case key == rtcSecondKey && r.keys == 1:
		r.keys = 2
	default:
		r.keys = 0
	}
}
