package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator/device"
)

// The offsets of those registers that the model refers to.
const (
	timCR1   = 0x00
	timSMCR  = 0x08
	timSR    = 0x10
	timCCMR1 = 0x18
	timCNT   = 0x24
	timCCR1  = 0x34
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
	timMMS2  = 7 << 20 // the values that also have the bit above are not modelled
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

	timUpperTS = 3 << 20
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

// A timerKind is one of the manuals' classes of timer. The table of its registers says which fields it has.
type timerKind struct {
	channels int
	count    uint32 // the bits of its counter

	slave         bool // it has a slave mode controller
	bursts        bool // DMA can reach several registers through DMAR
	complementary bool // it has complementary outputs, and a switch for all outputs
}

func kindOfTimer(block string) *timerKind {
	switch block {
	case "TIM_BASIC":
		return &timerKind{count: 0xFFFF}
	case "TIM_1CH":
		return &timerKind{channels: 1, count: 0xFFFF}
	case "TIM_2CH":
		return &timerKind{channels: 2, count: 0xFFFF, slave: true}
	case "TIM_1CH_CMP":
		return &timerKind{channels: 1, count: 0xFFFF, bursts: true, complementary: true}
	case "TIM_2CH_CMP":
		return &timerKind{channels: 2, count: 0xFFFF, slave: true, bursts: true, complementary: true}
	case "TIM_GP32":
		return &timerKind{channels: 4, count: device.Word, slave: true, bursts: true}
	}
	return &timerKind{channels: 4, count: 0xFFFF, slave: true, bursts: true, complementary: block == "TIM_ADV"}
}

// registers follows the advanced timers' (RM0090, 17.4). The other kinds lack some of the fields. Drivers
// treat them all alike, so a register that is left with none reads as 0 and ignores writes.
func (t *timer) registers() []device.Register {
	return slices.Concat(t.controlRegisters(), t.eventRegisters(), t.counterRegisters(), t.channelRegisters())
}

// upperHalf returns the rule for the fields that the families after the STM32F4 have added in the upper half of a register.
func (t *timer) upperHalf(modelled uint32, feature string) device.Field {
	const upper = 0xFFFF << 16
	if t.part.family == &f4 {
		return reserved(upper)
	}
	return lacks(upper&^modelled, feature)
}

func (t *timer) controlRegisters() []device.Register {
	const (
		copiesFlag, dithers             = 1 << 11, 1 << 12
		commutates, xor                 = 1 << 0, 1 << 7
		etrFilter, etrPrescaler         = 0xF << 8, 3 << 12
		locks, breaks, secondBreak      = 3 << 8, 1 << 12, 1 << 24
		breakPinEnabled, externalChoice = 1 << 0, 0xF << 14
	)
	return []device.Register{
		{
			Name: "CR1", Value: &t.cr1, Fields: rules{lacks(copiesFlag, "copy of UIF in CNT"), lacks(dithers, "dithering")},
			Locked: func() uint32 { return device.Bits(t.centred() || t.encodes(), timDIR) },
			Steady: func() bool { return !t.ticking() || t.cr1&(timCMS|timOPM) == 0 },
		},
		{Name: "CR2", Offset: 0x04, Value: &t.cr2, Fields: rules{
			lacks(commutates, "commutation"), lacks(xor, "XOR of inputs"), t.upperHalf(timMMS2|0xF<<16, "further trigger outputs"),
		}},
		{Name: "SMCR", Offset: timSMCR, Value: &t.smcr, OnWrite: func(_, _ uint32) { t.checkModes(timSMCR) }, Fields: rules{
			lacks(etrFilter, "input filter"), lacks(etrPrescaler, "trigger prescaler"), t.upperHalf(timUpperTS, "combined slave modes"),
		}},
		{Name: "BDTR", Offset: 0x44, Value: &t.bdtr, Fields: rules{lacks(breaks, "break input"), lacks(locks, "lock"), lacks(secondBreak, "break input")}},
		{Name: "DCR", Offset: t.dmar - 4, Value: &t.dcr},
		{Name: "DMAR", Offset: t.dmar, Steady: device.Never}, // see [timer.redirect]
		{Name: "OR", Offset: device.Bits(t.part.family != &g4, timOR), Value: &t.or, OnWrite: func(_, _ uint32) { t.checkRemapping() }},
		{Name: "AF1", Reset: breakPinEnabled, Value: &t.af[0], Fields: rules{lacks(externalChoice, "remapping of inputs")}},
		{Name: "AF2", Reset: breakPinEnabled, Value: &t.af[1]},
	}
}

func (t *timer) eventRegisters() []device.Register {
	const commutation, breaks = 1 << 5, 3 << 7
	return []device.Register{
		{Name: "DIER", Value: &t.dier, Fields: rules{t.upperHalf(0, "interrupts of the encoder's index")}},
		{
			Name: "SR", Value: &t.sr, Peek: afterSettling(t.settle, &t.sr), OnRead: t.readStatus, Fields: rules{zeroClears(device.Word)},
			// Once SR is polled, [timer.schedule] makes an event for each flag that will be set.
			Steady: func() bool { return !t.ticking() || t.polled() },
		},
		{Name: "EGR", OnWrite: t.generate, Fields: rules{lacks(commutation, "commutation"), lacks(breaks, "break input")}},
	}
}

func (t *timer) counterRegisters() []device.Register {
	count := func(name string) rules { return rules{device.Plain(name, t.kind.count), reserved(device.Word)} }
	return []device.Register{
		{Name: "CNT", Value: &t.count, Fields: count("CNT"), Peek: afterSettling(t.settle, &t.count), Steady: func() bool { return !t.ticking() }, Ramp: t.ramp},
		{Name: "PSC", Value: &t.psc, Fields: rules{reserved(0xFFFF << 16)}},
		{Name: "ARR", Reset: t.kind.count, Value: &t.arr, Fields: count("ARR")},
		{Name: "RCR", Offset: 0x30, Value: &t.rcr, Fields: rules{reserved(device.Bits(t.part.family == &f4, 0xFF00))}},
	}
}

func (t *timer) channelRegisters() []device.Register {
	const upperModes = 1<<16 | 1<<24 // the fourth bits of OCxM
	rows := []device.Register{{Name: "CCER", Offset: 0x20, Value: &t.ccer, OnWrite: func(_, _ uint32) { t.origin = t.PC() }}}
	for i := range t.ccmr {
		first, offset := 2*i, timCCMR1+4*uint32(i)
		rows = append(rows, device.Register{
			Name: numbered("CCMR", i+1), Offset: offset, Value: &t.ccmr[i],
			Fields: rules{device.NotModelled("OCM_3", device.Bits(t.part.family != &f4, upperModes), "combined and asymmetric output modes")},
			// CCxS is fixed while its channel is on (RM0090, 17.4.7).
			Locked:  func() uint32 { return device.Bits(t.on(first), ccmrInput) | device.Bits(t.on(first+1), ccmrInput<<8) },
			OnWrite: func(_, _ uint32) { t.checkModes(offset) },
		})
	}
	for n := range t.ccr {
		rows = append(rows, device.Register{
			Name: numbered("CCR", n+1), Offset: timCCR1 + 4*uint32(n), Value: &t.ccr[n],
			Locked: func() uint32 { return lockedIf(t.captures(n)) },
			OnRead: func() uint32 { return t.readChannel(n) },
			Steady: func() bool { return !t.captures(n) || t.sr&(timChannel1<<n) == 0 },
		})
	}
	return rows
}
