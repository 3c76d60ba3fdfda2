package stm32

import "github.com/embsim/embsim/emulator/device"

const (
	adcISR    = 0x00
	adcCFGR   = 0x0C
	adcV3DR   = 0x40
	adcV3JDR1 = 0x80
)

// The flags in ISR, each of which has its interrupt enable at the same bit of IER.
const (
	adcADRDY  = 1 << 0
	adcEOSMP  = 1 << 1
	adcV3EOC  = 1 << 2
	adcEOS    = 1 << 3
	adcV3OVR  = 1 << 4
	adcV3JEOC = 1 << 5
	adcJEOS   = 1 << 6
	adcAWD1   = 1 << 7 // the other two watchdogs' follow
	adcEOCAL  = 1 << 11
	adcCCRDY  = 1 << 13
)

// The fields of CR. The injected group's ADSTART and ADSTP each lie one bit above the regular group's.
const (
	adcADEN     = 1 << 0
	adcADDIS    = 1 << 1
	adcADSTART  = 1 << 2
	adcADSTP    = 1 << 4
	adcADVREGEN = 1 << 28
	adcDEEPPWD  = 1 << 29 // on the STM32F3, the upper bit of ADVREGEN, which works alike
	adcADCALDIF = 1 << 30
	adcADCAL    = 1 << 31
)

// The fields of CFGR.
const (
	adcDMAEN     = 1 << 0
	adcDMACFG    = 1 << 1
	adcV3RES     = 3 << 3
	adcV3EXTEN   = 3 << 10
	adcOVRMOD    = 1 << 12
	adcV3CONT    = 1 << 13
	adcAUTDLY    = 1 << 14
	adcV3DISCEN  = 1 << 16
	adcV3DISCNUM = 7 << 17
	adcV3JDISCEN = 1 << 20
	adcJQM       = 1 << 21
	adcAWD1SGL   = 1 << 22
	adcAWD1EN    = 1 << 23 // JAWD1EN follows
	adcV3JAUTO   = 1 << 25
	adcAWD1CH    = 0x1F << 26
	adcJQDIS     = 1 << 31

	// The reduced converter has these.
	adcSCANDIR   = 1 << 2
	adcCHSELRMOD = 1 << 21
)

// The fields of CFGR2, of an OFR and of CCR.
const (
	adcROVSE         = 1 << 0 // JOVSE follows
	adcOVSR          = 7 << 2
	adcOVSS          = 0xF << 5
	adcReducedCKMODE = 3 << 30

	adcOFFSET    = 0xFFF
	adcOFFSETPOS = 1 << 24
	adcSATEN     = 1 << 25
	adcOFFSETCH  = 0x1F << 26
	adcOFFSETEN  = 1 << 31

	adcCKMODE   = 3 << 16
	adcPRESC    = 0xF << 18
	adcVREFEN   = 1 << 22
	adcTSEN     = 1 << 23
	adcV3VBATEN = 1 << 24
)

// An adcLayout has the fields that lie in different places in each version.
type adcLayout struct {
	align, extsel   uint32 // in CFGR
	jextsel, jexten uint32 // in JSQR
	firstJSQ        int    // the lowest bit of the first channel in JSQR

	// sampling has the ticks for each value of SMP, and half a tick of the conversion.
	sampling [8]uint32
}

func adcLayoutOf(version string) *adcLayout {
	l := &adcLayout{align: 1 << 5, extsel: 0xF << 6, jextsel: 0xF << 2, jexten: 3 << 6, firstJSQ: 8, sampling: [...]uint32{3, 7, 13, 25, 48, 93, 248, 641}}
	switch version {
	case "adc_g4":
		l.align, l.extsel, l.jextsel, l.jexten, l.firstJSQ = 1<<15, 0x1F<<5, 0x1F<<2, 3<<7, 9
	case "adc_f3v1":
		l.sampling = [...]uint32{2, 3, 5, 8, 20, 62, 182, 602}
	case "adc_g0":
		l.extsel, l.sampling = 7<<6, [...]uint32{2, 4, 8, 13, 20, 40, 80, 161}
	}
	return l
}

// registers follows RM0440, 21.7, and RM0461, 16.12.
func (a *adcV3) registers() []device.Register {
	const (
		starts, stops                   = 3 * adcADSTART, 3 * adcADSTP
		triggeredOversampling, gain     = 1 << 9, 1 << 16
		controlledSampling, filterLimit = 7 << 25, 7 << 12
	)
	resultsAreSteady := func() bool { return !a.converting() && a.isr&(adcV3EOC|adcV3JEOC) == 0 }
	rows := []device.Register{
		{Name: "ISR", Value: &a.isr, Fields: rules{oneClears(device.Word)}},
		{Name: "IER", Value: &a.ier},
		{
			Name: "CR", Reset: device.Bits(!a.reduced, adcDEEPPWD), Value: &a.cr, OnWrite: a.controlWritten,
			Fields: rules{oneSets(adcADEN | starts | adcADCAL), writeOnly(adcADDIS | stops)},
		},
		{
			Name: "CFGR", Reset: device.Bits(!a.reduced && a.part.family != &f3, adcJQDIS), Value: &a.cfgr,
			Fields: rules{lacks(device.Bits(!a.reduced, adcJQM), "queue of injected contexts")}, OnWrite: a.channelsWritten,
		},
		{Name: "CFGR2", Value: &a.cfgr2, OnWrite: func(_, _ uint32) { a.chip.reclock() }, Fields: rules{
			lacks(triggeredOversampling, "triggered oversampling"), lacks(gain, "gain compensation"), lacks(controlledSampling, "control of the sampling time"),
		}},
		{Name: "SMPR1", Offset: 0x14, Value: &a.smpr[0]},
		{Name: "TR1", Offset: 0x20, Reset: adcFullScale << 16, Value: &a.tr[0], Fields: rules{lacks(filterLimit, "filter of the watchdog")}},
		{Name: "TR2", Offset: 0x24, Reset: a.fullThreshold() << 16, Value: &a.tr[1]},
		{Name: "TR3", Offset: 0x28 + device.Bits(a.reduced, 4), Reset: a.fullThreshold() << 16, Value: &a.tr[2]},
		{Name: "DR", Value: &a.dr, OnRead: a.readData, Peek: afterSettling(a.settle, &a.dr), Steady: resultsAreSteady},
		{Name: "AWD2CR", Offset: 0xA0, Value: &a.awdcr[0]},
		{Name: "AWD3CR", Offset: 0xA4, Value: &a.awdcr[1]},
		{Name: "CALFACT", Value: &a.calfact},
	}
	if a.reduced {
		return append(rows,
			device.Register{Name: "CHSELR", Value: &a.chselr, Fields: plain("CHSEL", device.Word), OnWrite: func(_, _ uint32) { a.isr |= adcCCRDY }},
			device.Register{Name: "CCR", Value: &a.ownCCR, OnWrite: func(_, _ uint32) { a.chip.reclock() }},
		)
	}
	rows = append(rows,
		device.Register{Name: "SMPR2", Offset: 0x18, Value: &a.smpr[1]},
		device.Register{Name: "JSQR", Value: &a.jsqr, OnWrite: func(_, _ uint32) { a.listen() }},
		device.Register{Name: "DIFSEL", Value: &a.difsel},
	)
	for n := range uint32(len(a.jdr)) {
		rows = append(rows,
			device.Register{Name: numbered("SQR", int(n)+1), Value: &a.sqr[n]},
			device.Register{Name: numbered("OFR", int(n)+1), Offset: 0x60 + 4*n, Value: &a.ofr[n]},
			device.Register{
				Name: numbered("JDR", int(n)+1), Offset: adcV3JDR1 + 4*n, Value: &a.jdr[n], Peek: afterSettling(a.settle, &a.jdr[n]), Steady: resultsAreSteady,
				OnRead: func() uint32 {
					a.isr &^= adcV3JEOC
					a.update()
					return a.jdr[n]
				},
			},
		)
	}
	return rows
}

// fullThreshold returns the highest that the second and the third watchdog can have.
func (a *adcV3) fullThreshold() uint32 { return max(0xFF, device.Bits(a.reduced, adcFullScale)) }

// channelsWritten lets the reduced converter say that it has taken a new order of channels.
func (a *adcV3) channelsWritten(old, _ uint32) {
	a.isr |= device.Bits(a.reduced && (old^a.cfgr)&(adcSCANDIR|adcCHSELRMOD) != 0, adcCCRDY)
}
