package stm32f4

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
	"github.com/embsim/embsim/emulator/board/internal/irq"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// The EXTI's registers (RM0090, 12.3).
const (
	extiIMR   = 0x00
	extiEMR   = 0x04
	extiRTSR  = 0x08
	extiFTSR  = 0x0C
	extiSWIER = 0x10
	extiPR    = 0x14

	extiLines = 23 // those above the pins' belong to what is not modelled
	extiMask  = 1<<extiLines - 1
)

type exti struct {
	*slot
	steadyRegisters
	syscfg     *syscfg
	taps       [padsPerPort]tap
	interrupts [extiLines]irq.Source
	events     [padsPerPort]wiring.Pin // a pulse for each edge, which an ADC may wait for
	extiRegisters
}

type extiRegisters struct{ imr, emr, rtsr, ftsr, swier, pending uint32 }

func (c *chip) addEXTI() {
	e := &exti{slot: c.ungated("EXTI", 0x40013C00, apb2), syscfg: &syscfg{slot: c.onAPB("SYSCFG", 0x40013800)}}
	for n, number := range extiIRQs() {
		e.interrupts[n] = c.interrupt(number)
	}
	for n := range e.taps {
		e.taps[n].edge = func(rising bool) { e.edge(n, rising) }
		e.events[n].SetWaveform(e.listen)
	}
	c.exti = e
	e.fill(e)
	e.syscfg.fill(e.syscfg)
}

func (e *exti) Reset(emulator.ResetCause) {
	e.extiRegisters = extiRegisters{}
	e.listen()
	e.interrupt()
}

func (e *exti) setting(offset uint32) apb.Setting {
	switch offset {
	case extiIMR:
		return apb.Holds(&e.imr, extiMask)
	case extiEMR:
		return apb.Holds(&e.emr, extiMask)
	case extiRTSR:
		return apb.Holds(&e.rtsr, extiMask)
	case extiFTSR:
		return apb.Holds(&e.ftsr, extiMask)
	case extiSWIER:
		return apb.Holds(&e.swier, extiMask)
	case extiPR:
		return apb.Holds(&e.pending, 0)
	}
	return apb.Setting{}
}

func (e *exti) Read(offset uint32) (uint32, bool) { return e.setting(offset).Read() }

func (e *exti) Write(offset, value uint32) bool {
	switch offset {
	case extiSWIER:
		e.trigger(value &^ e.swier)
	case extiPR:
		e.pending &^= value
		e.swier &^= value
	}
	ok := e.setting(offset).Write(value)
	e.listen()
	e.interrupt()
	return ok
}

func (e *exti) edge(n int, rising bool) {
	if line := uint32(1) << n; rising && e.rtsr&line != 0 || !rising && e.ftsr&line != 0 {
		e.trigger(line)
		e.interrupt()
		pulseWire(&e.events[n])
	}
}

func (e *exti) trigger(set uint32) {
	e.pending |= set & e.imr
	if set&e.emr != 0 {
		e.chip.m.SignalEvent()
	}
}

func (e *exti) interrupt() {
	for n, i := range e.interrupts {
		i.Set((e.pending&e.imr)>>n&1 != 0)
	}
}

// listen taps only the pins whose edges matter, as a timer may be toggling one.
func (e *exti) listen() {
	for n := range e.taps {
		var a audience
		a.add(e.interrupts[n].Effect(true), e.imr>>n&1 != 0)
		a.add(clock.Anything, e.emr>>n&1 != 0)
		a.add(e.events[n].Watched())
		var pin *wiring.Pin
		if a.present && (e.rtsr|e.ftsr)>>n&1 != 0 {
			pin = e.chip.digital(padID(apb.Field(e.syscfg.exticr[n/4], n%4*4, 4))*padsPerPort + padID(n))
		}
		e.taps[n].listen(pin, a.effect)
	}
}
