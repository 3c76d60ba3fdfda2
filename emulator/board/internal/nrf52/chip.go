package nrf52

import (
	"strconv"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/snapshot"
)

// A chip makes the peripherals of one machine and wires them together. It is the only type
// that knows them all. None of them refers to it, except POWER through [system].
type chip struct {
	machine *emulator.Machine
	irqs    int
	pclk    *clock.Clock
	dma     *easyDMA
	ppi     *ppi
	gpio    *gpio
	power   *power
	wdt     *wdt
}

// build adds the peripherals. A reset reaches them in this order, and GPIO must come before
// POWER, which it asks whether the reset is the end of System OFF.
func (p *part) build(m *emulator.Machine) {
	c := &chip{machine: m, irqs: p.irqs, pclk: m.NewClock(pclkHz), ppi: &ppi{programmable: p.ppiChannels}}
	c.dma = &easyDMA{bus: m, core: m.CoreClock(), flashSize: p.flash, ramSize: p.ram, maxCount: p.maxCount}
	lfclk, memory, history := &lowFrequencyClock{Clock: m.NewClock(0)}, newRAMPower(m, p, m.Random(ramBase)), &flashHistory{}
	guard := &protection{bus: m}
	snapshot.Keep(m.Parts(), "the protection of flash", &guard.protectionState)
	snapshot.Keep(m.Parts(), "EasyDMA", &c.dma.pacing)
	snapshot.Keep(m.Parts(), "LFCLK", &lfclk.users)
	snapshot.Keep(m.Parts(), "RAM's power", &memory.ramState)
	m.Parts().Add("the history of flash", history)

	newFICR(c.slotAt("FICR", ficrBase), p, m.Random(ficrBase))
	newROMTable(c.slotAt("ROM table", romBase), p)
	if p.has(errata52832) {
		for _, addr := range []uint32{compTrim, radioTrim} {
			newTrim(c.block(emulator.Range{Name: m.NameOf(addr), Base: addr, Size: 4}))
		}
	}
	programUICR(m, p.resetPin)

	c.gpio = newGPIO(c.slotAt("GPIO", gpioBase), p.pins, m.Wiring(), m, resetInput{p.resetPin, m})
	c.power = newPower(c.slot("POWER/CLOCK", 0), p, lfclk, memory, guard, c)
	c.gpio.power, c.gpio.events = c.power, newGPIOTE(c.slot("GPIOTE", 6), c.gpio)
	if p.has(analogInputs) {
		newSAADC(c.slot("SAADC", 7), c.dma, c.gpio)
	}
	newTEMP(c.slot("TEMP", 12), &p.tempCurve)
	newRNG(c.slot("RNG", 13), m.Random(uint64(baseOf(13))))
	c.wdt = newWDT(c.slot("WDT", 16), lfclk, m.NewClock(lfHz), m)
	newNVMC(c.slot("NVMC", 30), p, m, history, guard)
	c.ppi.init(c.slot("PPI", 31), m)
	for n, t := range p.timers {
		newTimer(c.slot(numbered("TIMER", n), t.id), t.channels)
	}
	for n, r := range p.rtcs {
		newRTC(c.slot(numbered("RTC", n), r.id), r.channels, lfclk.Clock, m.CoreClock())
	}
	for n, id := range p.egus {
		newEGU(c.slot(numbered("EGU", n), id))
	}
	for n, id := range p.uartes {
		name := numbered("UARTE", n)
		u := newUARTE(c.slot(name, id), c.dma, c.gpio, m.AddSerialPort(name, numbered("UART", n)), uarteKind{hasUART: n == 0, secondStopBit: p.has(secondStopBit)})
		m.OnDrain(u.drain)
	}
	for _, instance := range p.controllers {
		newController(c.slot(instance.name(), instance.id), c.dma, c.gpio, m.Wiring(), instance)
	}
	for n, id := range p.pwms {
		newPWM(c.slot(numbered("PWM", n), id), c.dma, c.gpio)
	}
	newECB(c.slot("ECB", 14), c.dma)
	if p.has(quadSPI) {
		q := newQSPI(c.slot("QSPI", 41), c.dma, c.gpio, m.Wiring().AddQuadSPI("QSPI"))
		newXIP(c.block(emulator.Range{Name: "QSPI's XIP window", Base: xipBase, Size: xipSize}), q, m)
	}
	if p.has(usb) {
		c.power.usb.connect(newUSBD(c.slot("USBD", 39), c.dma, c.power, newUSBTrims(c.block), m).connector)
	}

	m.OnSleep(c.coreSleeps)
	m.OnWake(c.coreWakes)
	m.OnSpin(func(spin emulator.Spin) { c.dma.postpone(spin.Reads) })
}

func numbered(name string, n int) string { return name + strconv.Itoa(n) }

func (c *chip) block(place emulator.Range) *device.Block {
	return device.NewBlock(c.machine, device.Site{Range: place, Clock: c.pclk, Narrow: device.ZeroOtherLanes})
}

// slotAt returns the slot of a block that has no interrupt.
func (c *chip) slotAt(name string, base uint32) slot {
	return slot{Block: c.block(emulator.Range{Name: name, Base: base, Size: blockSize}), ppi: c.ppi, warnings: c.machine}
}

// slot returns the slot of the peripheral with an ID.
func (c *chip) slot(name string, id int) slot {
	s := c.slotAt(name, baseOf(id))
	if id < c.irqs { // the smaller chips' table of interrupts ends before the NVMC and the PPI, which have none
		s.irq = c.machine.IRQ(id)
	}
	return s
}

func (c *chip) coreSleeps() {
	c.wdt.coreSleeps(true)
	c.power.coreSleeps(true)
	c.dma.postpone(nil)
}

func (c *chip) coreWakes() {
	c.dma.resume()
	c.wdt.coreSleeps(false)
	c.power.coreSleeps(false)
}

// RequestReset implements [system].
func (c *chip) RequestReset(cause emulator.ResetCause) { c.machine.RequestReset(cause) }

func (c *chip) switchOff() {
	for _, p := range c.ppi.connected {
		if p != nil && p != &c.power.peripheral {
			p.model.settle()
			p.model.Reset(emulator.SystemReset)
		}
	}
	c.wdt.Reset(emulator.PowerOn)
	c.machine.PowerDown()
}

func (c *chip) detecting() bool { return c.gpio.detect }
