package stm32f4

import (
	"strconv"

	"github.com/embsim/embsim/emulator"
)

// A chip holds what its peripherals need of one another.
type chip struct {
	*part
	m *emulator.Machine

	slots    []*slot
	irqLines map[int]*irqLine
	pads     [maxPorts * padsPerPort]*pad // nil in a port that the line lacks
	signals  map[alternate][]*signal

	rcc    *rcc
	pwr    *pwr
	exti   *exti
	dma    [2]*dma
	timers [15]*timer // by number
}

// build maps the RCC first, so that a reset stops every clock before it reaches
// the peripherals.
func build(m *emulator.Machine, p *part) {
	c := &chip{part: p, m: m, irqLines: map[int]*irqLine{}, signals: map[alternate][]*signal{}}
	c.addRCC()
	c.addGPIO()
	c.addDMA()
	c.addTimers()
	c.addEXTI()
	for _, s := range usartSites() {
		if c.is(s.on) {
			c.addUSART(s)
		}
	}
	for _, s := range spiSites() {
		if c.is(s.on) {
			c.addSPI(s)
		}
	}
	for _, s := range i2cSites() {
		c.addI2C(s)
	}
	c.addADCs()
	if c.is(large) {
		c.addRNG()
	}
	c.addCRC()
	c.addIWDG()
	c.addFlash()
	c.addPWR()
	c.addIdentity()
}

func numbered(name string, n int) string { return name + strconv.Itoa(n) }
