package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// adcV3 is an analog-to-digital converter of the STM32F3, G4, L4 or WB (RM0440, 21). The WL and the small
// WBs have a reduced one, with no injected group. Its registers are in adc_v3_registers.go, and its
// conversions in adc_v3_conversion.go. Its slot's clock is the converter's own, after the prescaler.
type adcV3 struct {
	*slot
	*analogInputs
	layout  *adcLayout
	reduced bool
	ccr     *uint32 // the common register's, or its own if it is reduced

	irq       device.Interrupt
	request   *request
	triggers  [2]*tap
	converted *clock.Event
	prepared  *clock.Event // the end of a calibration, or of the start-up after ADEN
	adcV3State
}

type adcV3State struct {
	isr, ier, cr, cfgr, cfgr2, jsqr, dr uint32
	difsel, calfact, chselr, ownCCR     uint32
	smpr                                [2]uint32
	tr                                  [3]uint32
	awdcr                               [2]uint32
	sqr, ofr, jdr                       [4]uint32

	origin uint32 // the last write to CR
	groups [2]group
	ends   uint64 // the tick at which the conversion in progress ends
	waits  bool   // in auto-delayed mode, the next conversion waits until the last result has been read
}

// adcV3Common is the registers that some converters share.
type adcV3Common struct {
	*slot
	converters []*adcV3
	ccr        uint32
}

func newADCV3Common(s *slot) *adcV3Common {
	const dualMode, secondHalf = 0x1F, 16
	c := &adcV3Common{slot: s}
	device.Keep(s.Block, &c.ccr)
	s.declare([]device.Register{
		{Name: "CSR", Steady: device.Never, Peek: func() (flags uint32) {
			for n, a := range c.converters[:min(len(c.converters), 2)] {
				a.settle()
				flags |= a.isr << (secondHalf * n)
			}
			return flags
		}},
		{Name: "CCR", Value: &c.ccr, Fields: rules{lacks(dualMode, "dual mode")}, OnWrite: func(_, _ uint32) { s.chip.reclock() }},
	}...)
	return c
}

func newADCV3(s *slot, common *adcV3Common, batteryVolts func() float64) *adcV3 {
	a := &adcV3{
		slot: s, analogInputs: newAnalogInputs(s, batteryVolts), layout: adcLayoutOf(s.at.Version), reduced: common == nil,
		irq: s.newInterrupt("GLOBAL"), request: s.newRequest("ADC"),
	}
	device.Keep(s.Block, &a.adcV3State)
	if a.ccr = &a.ownCCR; !a.reduced {
		a.ccr, common.converters = &common.ccr, append(common.converters, a)
	}
	a.converted = s.NewEvent("conversion done", clock.Anything, a.update)
	a.prepared = s.NewEvent("ready", clock.Anything, a.finishPreparing)
	a.request.changed = a.served
	for g := range a.triggers {
		a.triggers[g] = s.newTap(func(rising bool) { a.triggered(g, rising) })
	}
	s.source = a.clockSource()
	s.declare(a.registers()...)
	return a
}

// clockSource returns the converter's clock, which is a fraction of its bus's, or else of one that the RCC chooses.
func (a *adcV3) clockSource() source {
	bus, kernel := a.chip.clock(a.at.Bus()), a.chip.clock(a.at.Kernel())
	divisors := [16]uint64{1, 2, 4, 6, 8, 10, 12, 16, 32, 64, 128, 256, 256, 256, 256, 256}
	prescaler := bitField{a.ccr, adcPRESC}
	mode, busDivisors := bitField{a.ccr, adcCKMODE}, [4]uint64{1: 1, 2, 4}
	switch {
	case a.reduced:
		mode, busDivisors = bitField{&a.cfgr2, adcReducedCKMODE}, [4]uint64{1: 2, 4, 1}
	case a.part.family == &f3: // whose prescaler is in the RCC, with a top bit that turns the clock on
		const clockOn = 1 << 4
		pll, inRCC := a.chip.clock("PLL1_P"), a.chip.clockSetting([...]string{"ADC12PRES", "ADC34PRES"}[(instanceNumber(a.Name)-1)/2])
		kernel = func() uint64 { return pll() * uint64(inRCC.get()/clockOn) / divisors[inRCC.get()%clockOn] }
	}
	return func() uint64 {
		if mode.isSet() {
			return bus() / busDivisors[mode.get()]
		}
		return kernel() / divisors[prescaler.get()]
	}
}

func (a *adcV3) limit() softLimit {
	most := map[*family]uint64{&f3: 72e6, &g4: 60e6, &l4: 80e6, &wb: 64e6}[a.part.family]
	if a.reduced {
		most = 35e6
	}
	return softLimit{
		subject: a.Name, most: most, advice: "its readings may be less accurate than specified; raise its prescaler",
		hz: func() uint64 {
			if a.cr&adcADEN == 0 || a.closed() {
				return 0
			}
			return a.source()
		},
	}
}

// Reset implements [emulator.Device].
func (a *adcV3) Reset(cause emulator.ResetCause) {
	a.adcV3State = adcV3State{}
	a.Block.Reset(cause)
	a.prepared.Cancel()
	a.listen()
	a.update()
}

// Read implements [emulator.Device].
func (a *adcV3) Read(offset uint32, size uint8) uint32 {
	a.settle()
	return a.Block.Read(offset, size)
}

// Write implements [emulator.Device].
func (a *adcV3) Write(offset uint32, size uint8, value uint32) {
	a.settle()
	a.Block.Write(offset, size, value)
	a.update()
}

// Armed implements [emulator.ListeningDevice], as [adcV2.Armed] does.
func (a *adcV3) Armed() (all []emulator.Armed) {
	for g := range a.groups {
		for rank := range device.Bits(a.started(g), a.length(g)) {
			channel := a.channel(g, rank)
			if p := a.padOfChannel(channel); p != nil && drivable(p.pin) {
				all = append(all, emulator.Armed{
					Pin: p.pin, Effect: device.EffectOf(a.irq, a.watchdogsOf(g, channel)&a.ier != 0),
					Changes: a.addresses(adcISR, [...]uint32{regular: adcV3DR, injected: adcV3JDR1 + 4*rank}[g]),
				})
			}
		}
	}
	return all
}

func (a *adcV3) started(g int) bool { return a.cr&(adcADSTART<<g) != 0 }

func (a *adcV3) powered() bool { return a.cr&(adcADVREGEN|adcDEEPPWD) == adcADVREGEN }

// controlWritten carries out the commands in CR (RM0440, 21.4.6 to 21.4.10).
func (a *adcV3) controlWritten(old, written uint32) {
	const calibrationTicks, startUpTicks = 116, 10
	a.origin = a.PC()
	asked := written &^ old
	switch {
	case old&(adcADCAL|adcADEN) != 0:
		a.cr = a.cr&^(adcADCAL|adcADEN) | old&(adcADCAL|adcADEN)
	case asked&adcADCAL != 0:
		a.cr &^= adcADEN
		a.prepare(calibrationTicks, "its calibration does not end")
	case asked&adcADEN != 0:
		a.prepare(startUpTicks, "it does not become ready")
		a.chip.reclock()
	}
	for g := range a.groups {
		switch start := uint32(adcADSTART) << g; {
		case a.cr&adcADEN == 0 || written&(adcADSTP<<g) != 0:
			a.cr, a.groups[g], a.waits = a.cr&^start, group{}, a.waits && g != regular
		case asked&start != 0 && a.edges(g) == 0:
			a.start(g)
		}
	}
	if written&adcADDIS != 0 && !a.started(regular) && !a.started(injected) && a.cr&adcADEN != 0 {
		a.cr &^= adcADEN
		a.prepared.Cancel()
	}
	a.listen()
}

func (a *adcV3) prepare(ticks uint64, outcome string) {
	if !a.powered() {
		a.report(finding.BadSetting, 0, "is started while its regulator is off, so "+outcome, "clear DEEPPWD in ADC_CR if there is one, set ADVREGEN, and wait 20 µs")
		return
	}
	if a.Clock.Hz() == 0 {
		a.report(finding.ClockOff, 0, "is started while it has no clock of its own, so "+outcome, "choose a clock that runs for it in the RCC, or its bus's clock with CKMODE")
	}
	a.prepared.After(ticks)
}

func (a *adcV3) finishPreparing() {
	const middleFactor = 0x40
	if a.cr&adcADCAL != 0 {
		a.calfact |= middleFactor << (16 * device.Extract(a.cr, adcADCALDIF))
		a.cr, a.isr = a.cr&^adcADCAL, a.isr|device.Bits(a.reduced, adcEOCAL)
	} else {
		a.isr |= adcADRDY
	}
	a.update()
}

// edges returns EXTEN or JEXTEN.
func (a *adcV3) edges(g int) uint32 {
	if g == injected {
		return device.Extract(a.jsqr, a.layout.jexten)
	}
	return device.Extract(a.cfgr, adcV3EXTEN)
}

// listen taps the triggers that are in use.
func (a *adcV3) listen() {
	choices := [...]uint32{regular: device.Extract(a.cfgr, a.layout.extsel), injected: device.Extract(a.jsqr, a.layout.jextsel)}
	for g, tap := range a.triggers {
		var from *trigger
		if a.started(g) && a.edges(g) != 0 {
			from = a.chosenTrigger(a.triggerName(g, choices[g]), adcCFGR)
		}
		awaitTrigger(tap, from)
	}
}

func (a *adcV3) triggered(g int, rising bool) {
	if !a.closed() && takesEdge(a.edges(g), rising) {
		a.settle()
		a.start(g)
		a.update()
	}
}

func (a *adcV3) readData() uint32 {
	a.isr &^= adcV3EOC
	a.update()
	return a.dr
}

// served stops the converter after the last item of a transfer, unless DMACFG is set.
func (a *adcV3) served(served bool) {
	if served && a.cfgr&adcDMACFG == 0 && !a.request.midTransfer() {
		a.cr, a.groups[regular] = a.cr&^adcADSTART, group{}
		a.listen()
		a.update()
	}
}

func (a *adcV3) usesDMA() bool { return a.cfgr&adcDMAEN != 0 }

// update schedules no event for a conversion that could set no flag, as [adcV2.update] does.
func (a *adcV3) update() {
	a.settle()
	if a.waits && a.isr&adcV3EOC == 0 {
		a.waits, a.ends = false, a.Clock.Now()+a.ticks(a.current())
	}
	a.irq.Set(a.isr&a.ier != 0)
	a.request.set(a.usesDMA() && a.isr&adcV3EOC != 0 && (a.isr&adcV3OVR == 0 || a.cfgr&adcOVRMOD != 0))
	possible := uint32(adcEOSMP|adcV3EOC|adcEOS|adcV3OVR) | a.activeWatchdogs() |
		device.Bits(a.groups[injected].left > 0 || a.cfgr&adcV3JAUTO != 0, adcV3JEOC|adcJEOS)
	endless := a.cfgr&adcV3CONT != 0 && a.groups[injected].left == 0
	if !a.converting() || endless && possible&^a.isr == 0 && !a.request.heard() {
		a.converted.Cancel()
		return
	}
	a.converted.Effect = device.EffectOf(a.irq, possible&a.ier != 0)
	if a.usesDMA() {
		a.converted.Effect = clock.Anything
	}
	a.converted.At(a.ends)
}
