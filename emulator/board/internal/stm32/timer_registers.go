package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator/device"
)

// The offsets of those registers that the model refers to.
const (
	timCR1   = 0x00
	timSR    = 0x10
	timCCMR1 = 0x18
	timCNT   = 0x24
	timCCR1  = 0x34
	timDMAR  = 0x4C
)

// The fields of CR1.
const (
	timCEN       = 1 << 0
	timUDIS      = 1 << 1
	timURS       = 1 << 2
	timOPM       = 1 << 3
	timDIR       = 1 << 4
	timMatchDown = 1 << 5 // in CMS: a match on the way down sets the channel's flag
	timMatchUp   = 1 << 6 // in CMS: so does one on the way up
	timCMS       = timMatchDown | timMatchUp
	timARPE      = 1 << 7
	timCKD       = 3 << 8
)

// The fields of CR2.
const (
	timCCDS  = 1 << 3 // the channels ask for DMA at an update
	timMMS   = 7 << 4
	timOIS1  = 1 << 8 // each further channel has these two bits above those of the last
	timOIS1N = 1 << 9
)

// The option register, and the one field of it that is modelled.
const (
	timOR      = 0x50
	timITR1RMP = 3 << 10
)

// The fields of SMCR.
const (
	timSMS = 7 << 0
	timTS  = 7 << 4
	timECE = 1 << 14
	timETP = 1 << 15
)

// The timer's events, as bits of SR, DIER and EGR.
const (
	timUpdate   = 1 << 0
	timChannel1 = 1 << 1
	timChannels = 0xF * timChannel1
	timTrigger  = 1 << 6

	timEvents = 7 // how many of the low bits those take up

	// DIER's enables for DMA, and SR's flags for a lost capture, are this many bits higher.
	timUpperShift = 8
)

// The fields of a channel's byte of CCMR. All but the first differ for inputs and outputs.
const (
	ccmrInput = 3 << 0 // CCxS

	ccmrFast    = 1 << 2
	ccmrPreload = 1 << 3
	ccmrMode    = 7 << 4
	ccmrClear   = 1 << 7

	ccmrPrescaler = 3 << 2
	ccmrFilter    = 0xF << 4
)

// A channel's four bits of CCER.
const (
	ccerEnable          = 1 << 0
	ccerPolarity        = 1 << 1
	ccerInverseEnable   = 1 << 2
	ccerInversePolarity = 1 << 3
)

// The fields of BDTR and DCR.
const (
	timDTG  = 0xFF
	timOSSI = 1 << 10
	timOSSR = 1 << 11
	timAOE  = 1 << 14
	timMOE  = 1 << 15

	timDBA = 0x1F << 0
	timDBL = 0x1F << 8
)

// A timerKind is one of the manual's classes of timer, described by what it has.
type timerKind struct {
	channels int
	count    uint32 // the bits of its counter

	master   bool // it has a trigger output, and asks for DMA at an update
	slave    bool // it has a slave mode controller
	general  bool // it counts both ways, and has an external trigger and DMA for all of its events
	advanced bool // it has complementary outputs and a repetition counter
}

var (
	basicTimer      = timerKind{count: 0xFFFF, master: true}
	oneChannelTimer = timerKind{channels: 1, count: 0xFFFF}
	twoChannelTimer = timerKind{channels: 2, count: 0xFFFF, slave: true}
	generalTimer    = timerKind{channels: 4, count: 0xFFFF, master: true, slave: true, general: true}
	wideTimer       = timerKind{channels: 4, count: device.Word, master: true, slave: true, general: true}
	advancedTimer   = timerKind{channels: 4, count: 0xFFFF, master: true, slave: true, general: true, advanced: true}
)

// These return the bits of a field if the kind has it.
func (k *timerKind) ifMaster(bits uint32) uint32   { return device.Bits(k.master, bits) }
func (k *timerKind) ifSlave(bits uint32) uint32    { return device.Bits(k.slave, bits) }
func (k *timerKind) ifGeneral(bits uint32) uint32  { return device.Bits(k.general, bits) }
func (k *timerKind) ifAdvanced(bits uint32) uint32 { return device.Bits(k.advanced, bits) }

// perChannel returns the fields of every channel, given those of the first.
func (k *timerKind) perChannel(stride int, fields ...device.Field) []device.Field {
	return repeated(1, k.channels, stride, fields...)
}

// registers follows the advanced timers' (RM0090, 17.4). The other kinds lack some of the
// fields, and a register that is left with none reads as 0.
func (t *timer) registers() []device.Register {
	return slices.Concat(t.controlRegisters(), t.eventRegisters(), t.counterRegisters(), t.channelRegisters())
}

func (t *timer) controlRegisters() []device.Register {
	k := t.kind
	return []device.Register{
		{
			Name: "CR1", Offset: timCR1, Value: &t.cr1,
			Fields: []device.Field{
				device.Plain("CEN", timCEN), device.Plain("UDIS", timUDIS), device.Plain("URS", timURS), device.Plain("OPM", timOPM),
				device.Plain("DIR", k.ifGeneral(timDIR)), device.Plain("CMS", k.ifGeneral(timCMS)),
				device.Plain("ARPE", timARPE), device.Plain("CKD", device.Bits(k.channels > 0, timCKD)),
			},
			Locked: func() uint32 { return device.Bits(t.centred() || t.encodes(), timDIR) },
			Steady: func() bool { return !t.ticking() || t.cr1&(timCMS|timOPM) == 0 },
		},
		{Name: "CR2", Offset: 0x04, Value: &t.cr2, Fields: slices.Concat(
			[]device.Field{
				device.NotModelled("CCPC", k.ifAdvanced(1<<0), "commutation"), device.Plain("CCUS", k.ifAdvanced(1<<2)),
				device.Plain("CCDS", k.ifGeneral(timCCDS)), device.Plain("MMS", k.ifMaster(timMMS)),
				device.NotModelled("TI1S", k.ifGeneral(1<<7), "XOR of inputs"),
			},
			k.perChannel(2, device.Plain("OISx", k.ifAdvanced(timOIS1))),
			repeated(1, inverseChannels, 2, device.Plain("OISxN", k.ifAdvanced(timOIS1N))),
		)},
		{Name: "SMCR", Offset: 0x08, Value: &t.smcr, OnWrite: func(_, _ uint32) { t.checkModes(0x08) }, Fields: []device.Field{
			device.Plain("SMS", k.ifSlave(timSMS)), device.Plain("TS", k.ifSlave(timTS)), device.Plain("MSM", k.ifSlave(1<<7)),
			device.NotModelled("ETF", k.ifGeneral(0xF<<8), "input filter"), device.NotModelled("ETPS", k.ifGeneral(3<<12), "trigger prescaler"),
			device.Plain("ECE", k.ifGeneral(timECE)), device.Plain("ETP", k.ifGeneral(timETP)),
		}},
		{Name: "BDTR", Offset: 0x44, Value: &t.bdtr, Fields: []device.Field{
			device.Plain("DTG", k.ifAdvanced(timDTG)), device.Plain("OSSI", k.ifAdvanced(timOSSI)), device.Plain("OSSR", k.ifAdvanced(timOSSR)),
			device.NotModelled("BKE", k.ifAdvanced(1<<12), "break input"), device.Plain("BKP", k.ifAdvanced(1<<13)),
			device.Plain("AOE", k.ifAdvanced(timAOE)), device.Plain("MOE", k.ifAdvanced(timMOE)),
			device.NotModelled("LOCK", k.ifAdvanced(3<<8), "lock"),
		}},
		{Name: "DCR", Offset: 0x48, Value: &t.dcr, Fields: []device.Field{device.Plain("DBA", k.ifGeneral(timDBA)), device.Plain("DBL", k.ifGeneral(timDBL))}},
		{Name: "DMAR", Offset: timDMAR, Steady: device.Never}, // see [timer.redirect]
		{
			Name: "OR", Offset: timOR, Value: &t.or, Fields: []device.Field{device.Plain("RMP", 0xFFF)},
			OnWrite: func(_, _ uint32) { t.checkRemapping() },
		},
	}
}

func (t *timer) eventRegisters() []device.Register {
	k := t.kind
	return []device.Register{
		{Name: "DIER", Offset: 0x0C, Value: &t.dier, Fields: append(
			k.perChannel(1, device.Plain("CCxIE", timChannel1), device.Plain("CCxDE", k.ifGeneral(timChannel1<<timUpperShift))),
			device.Plain("UIE", timUpdate), device.Plain("UDE", k.ifMaster(timUpdate<<timUpperShift)),
			device.Plain("TIE", k.ifSlave(timTrigger)), device.Plain("TDE", k.ifGeneral(timTrigger<<timUpperShift)),
			device.Plain("COMIE", k.ifAdvanced(1<<5)), device.Plain("COMDE", k.ifAdvanced(1<<13)), device.Plain("BIE", k.ifAdvanced(1<<7)),
		)},
		{
			Name: "SR", Offset: timSR, Value: &t.sr, Peek: afterSettling(t.settle, &t.sr), OnRead: t.readStatus,
			Fields: append(
				k.perChannel(1, device.ZeroClears("CCxIF", timChannel1), device.ZeroClears("CCxOF", timChannel1<<timUpperShift)),
				device.ZeroClears("UIF", timUpdate), device.ZeroClears("TIF", k.ifSlave(timTrigger)),
				device.ZeroClears("COMIF", k.ifAdvanced(1<<5)), device.ZeroClears("BIF", k.ifAdvanced(1<<7)),
			),
			// Once SR is polled, [timer.schedule] makes an event for each flag that will be set.
			Steady: func() bool { return !t.ticking() || t.polled() },
		},
		{Name: "EGR", Offset: 0x14, OnWrite: t.generate, Fields: append(
			k.perChannel(1, device.WriteOnly("CCxG", timChannel1)),
			device.WriteOnly("UG", timUpdate), device.WriteOnly("TG", k.ifSlave(timTrigger)),
			device.NotModelled("COMG", k.ifAdvanced(1<<5), "commutation"), device.NotModelled("BG", k.ifAdvanced(1<<7), "break input"),
		)},
	}
}

func (t *timer) counterRegisters() []device.Register {
	k := t.kind
	return []device.Register{
		{
			Name: "CNT", Offset: timCNT, Value: &t.count, Fields: plain("CNT", k.count), Peek: afterSettling(t.settle, &t.count),
			Steady: func() bool { return !t.ticking() }, Ramp: t.ramp,
		},
		{Name: "PSC", Offset: 0x28, Value: &t.psc, Fields: plain("PSC", 0xFFFF)},
		{Name: "ARR", Offset: 0x2C, Reset: k.count, Value: &t.arr, Fields: plain("ARR", k.count)},
		{Name: "RCR", Offset: 0x30, Value: &t.rcr, Fields: plain("REP", k.ifAdvanced(0xFF))},
	}
}

func (t *timer) channelRegisters() []device.Register {
	k := t.kind
	rows := []device.Register{{
		Name: "CCER", Offset: 0x20, Value: &t.ccer, OnWrite: func(_, _ uint32) { t.origin = t.PC() },
		Fields: slices.Concat(
			k.perChannel(4, device.Plain("CCxE", ccerEnable), device.Plain("CCxP", ccerPolarity), device.Plain("CCxNP", ccerInversePolarity)),
			repeated(1, inverseChannels, 4, device.Plain("CCxNE", k.ifAdvanced(ccerInverseEnable))),
		),
	}}
	for i := range t.ccmr {
		first, offset := 2*i, timCCMR1+4*uint32(i)
		rows = append(rows, device.Register{
			Name: numbered("CCMR", i+1), Offset: offset, Value: &t.ccmr[i],
			// The fields have their names for an output.
			Fields: repeated(first+1, min(max(k.channels-first, 0), 2), 8,
				device.Plain("CCxS", ccmrInput), device.Plain("OCxFE", ccmrFast), device.Plain("OCxPE", ccmrPreload),
				device.Plain("OCxM", ccmrMode), device.Plain("OCxCE", ccmrClear),
			),
			// CCxS is fixed while its channel is on (RM0090, 17.4.7).
			Locked:  func() uint32 { return device.Bits(t.on(first), ccmrInput) | device.Bits(t.on(first+1), ccmrInput<<8) },
			OnWrite: func(_, _ uint32) { t.checkModes(offset) },
		})
	}
	for n := range t.ccr {
		name := numbered("CCR", n+1)
		rows = append(rows, device.Register{
			Name: name, Offset: timCCR1 + 4*uint32(n), Value: &t.ccr[n], Fields: plain(name, device.Bits(n < k.channels, k.count)),
			Locked: func() uint32 { return lockedIf(t.captures(n)) },
			OnRead: func() uint32 { return t.readChannel(n) },
			Steady: func() bool { return !t.captures(n) || t.sr&(timChannel1<<n) == 0 },
		})
	}
	return rows
}
