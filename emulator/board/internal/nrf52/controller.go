package nrf52

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// busSTOPPED is an event of both SPIM and TWIM.
const busSTOPPED event = 0x104

// Values of ENABLE.
const (
	enableSPI  = 1
	enableSPIS = 2
	enableTWI  = 5
	enableTWIM = 6
	enableSPIM = 7
	enableTWIS = 9
)

// A controller is the block that the SPI and I2C peripherals of one number
// share, registers and all. ENABLE chooses which of them it is.
type controller struct {
	peripheral
	busRegisters
	instance controllerInstance
	spim     *spim // it is never enabled if the instance has none
	twim     *twim // nil if the instance has none
}

// busRegisters are those that SPIM and TWIM share.
type busRegisters struct {
	enable, frequency uint32
	psel              [4]uint32 // SCK, MOSI, MISO and CSN, or SCL and SDA
	rxd, txd          channel
}

// A busSide is what a controller gives to its SPIM and its TWIM.
type busSide struct {
	*peripheral
	regs *busRegisters
	dma  dmaPort
	ring padRing
}

// pin returns the pad that one of the PSEL registers selects, or nil.
func (b *busSide) pin(n int) *pad { return b.ring.selected(b.regs.psel[n]) }

func (i controllerInstance) name() string {
	switch {
	case i.twim == absent:
		return numbered("SPIM", i.spim)
	case i.spim == absent:
		return numbered("TWIM", i.twim)
	}
	return numbered("SPIM", i.spim) + numbered("/TWIM", i.twim)
}

// namesOf returns those of a bus, given its kind and its number. Embassy has one name for an instance that is of both kinds.
func (i controllerInstance) namesOf(kind string, n int) (name string, aliases []string) {
	aliases = []string{numbered(kind, n)}
	if i.spim == i.twim {
		aliases = append(aliases, numbered("TWISPI", n))
	}
	return numbered(kind+"M", n), aliases
}

func newController(s slot, dma *easyDMA, pads padRing, outside *wiring.Wiring, instance controllerInstance) {
	c := &controller{instance: instance}
	c.slot = s // SPIM and TWIM need the block before it is on the bus
	side := busSide{peripheral: &c.peripheral, regs: &c.busRegisters, dma: dma.portFor(&c.peripheral), ring: pads}
	if name, aliases := instance.namesOf("TWI", instance.twim); instance.twim != absent {
		c.twim = newTWIM(side, name, outside.AddI2C(name, aliases...))
	}
	if name, aliases := instance.namesOf("SPI", instance.spim); instance.spim != absent {
		c.spim = newSPIM(side, name, outside.AddSPI(name, aliases...), instance.fast)
	} else {
		c.spim = newSPIM(side, s.Name, new(wiring.SPI), false)
	}
	c.install(s, c)
	device.Keep(c.Block, &c.busRegisters)
}

func (c *controller) declare(t *table) {
	// Each task belongs to one of the two or to both. Triggering the other's is reported.
	task := func(name string, offset uint32, ofSPIM func(*spim), ofTWIM func(*twim)) {
		t.task(name, offset, func() {
			switch isSPIM, isTWIM := c.isSPIM(), c.enable == enableTWIM && c.twim != nil; {
			case isSPIM && ofSPIM != nil:
				ofSPIM(c.spim)
			case isTWIM && ofTWIM != nil:
				ofTWIM(c.twim)
			case isSPIM, isTWIM:
				c.reportMissing(offset, true)
			}
		})
	}
	task("TASKS_STARTRX", 0x000, nil, (*twim).startReading)
	task("TASKS_STARTTX", 0x008, nil, (*twim).startWriting)
	task("TASKS_START", 0x010, (*spim).start, nil)
	task("TASKS_STOP", 0x014, (*spim).stop, (*twim).requestStop)
	task("TASKS_SUSPEND", 0x01C, (*spim).suspend, (*twim).suspend)
	task("TASKS_RESUME", 0x020, (*spim).resume, (*twim).resume)
	t.event("EVENTS_STOPPED", busSTOPPED)
	t.add([]device.Register{
		{Name: "ENABLE", Offset: regENABLE, Value: &c.enable, Fields: fields(device.Plain("ENABLE", 0xF)), OnWrite: c.writeENABLE},
		pinSelect("PSEL.SCK", 0x508, &c.psel[pinSCK], nil),   // and TWIM's PSEL.SCL
		pinSelect("PSEL.MOSI", 0x50C, &c.psel[pinMOSI], nil), // and TWIM's PSEL.SDA
		pinSelect("PSEL.MISO", 0x510, &c.psel[pinMISO], nil),
		pinSelect("PSEL.CSN", 0x514, &c.psel[pinCSN], nil),
		{Name: "FREQUENCY", Offset: 0x524, Reset: 0x04000000, Value: &c.frequency, Fields: fields(device.Plain("FREQUENCY", device.Word))},
		c.rxd.listRow("RXD", regRXD),
		c.txd.listRow("TXD", regTXD),
	}...)
	t.add(c.rxd.rows("RXD", regRXD, c.spim.dma.maxCount)...)
	t.add(c.txd.rows("TXD", regTXD, c.spim.dma.maxCount)...)
	c.spim.declare(t)
	if c.twim != nil {
		c.twim.declare(t)
	}
}

func (c *controller) afterReset(emulator.ResetCause) { c.switchOver() }

func (c *controller) settle() { c.spim.settle() }
func (c *controller) plan()   { c.spim.plan() }

func (c *controller) writeENABLE(old, _ uint32) {
	if c.enable == old {
		return
	}
	c.switchOver()
	if name := c.unmodelledAs(c.enable); name != "" {
		c.warnings.ReportUnmodelled(name, c.Base+regENABLE, true)
	}
}

func (c *controller) isSPIM() bool { return c.enable == enableSPIM && c.instance.spim != absent }

func (c *controller) switchOver() {
	c.spim.setEnabled(c.isSPIM())
	if c.twim != nil {
		c.twim.setEnabled(c.enable == enableTWIM)
	}
}

// lacks names the peripheral that firmware takes the block for, if that is not modelled.
func (c *controller) lacks(offset uint32) string {
	// Only a target has these, and firmware sets them up before it enables one.
	const (
		spisACQUIRE, spisRELEASE, spisSEMSTAT, spisSTATUS, spisDEF = 0x024, 0x028, 0x400, 0x440, 0x55C
		twisPREPARERX, twisPREPARETX, twisADDRESS1, twisCONFIG     = 0x030, 0x034, 0x58C, 0x594
	)
	switch {
	case offset == regENABLE:
		return ""
	case slices.Contains([]uint32{spisACQUIRE, spisRELEASE, spisSEMSTAT, spisSTATUS, spisDEF}, offset) && !c.spim.fast:
		return c.unmodelledAs(enableSPIS)
	case slices.Contains([]uint32{twisPREPARERX, twisPREPARETX, twisADDRESS1, twisCONFIG}, offset):
		return c.unmodelledAs(enableTWIS)
	}
	return c.unmodelledAs(c.enable)
}

// unmodelledAs names the peripheral that a value of ENABLE selects, if that is not modelled.
func (c *controller) unmodelledAs(enable uint32) string {
	spi, twi := c.instance.spim, c.instance.twim
	switch {
	case spi == absent && (enable == enableSPI || enable == enableSPIS || enable == enableSPIM):
		return "SPI in " + c.Name + ", which this chip lacks"
	case twi == absent && (enable == enableTWI || enable == enableTWIS || enable == enableTWIM):
		return "I2C in " + c.Name + ", which this chip lacks"
	case enable == enableSPI:
		return numbered("SPI", spi) + " (without EasyDMA)"
	case enable == enableTWI:
		return numbered("TWI", twi) + " (without EasyDMA)"
	case enable == enableSPIS:
		return numbered("SPIS", spi)
	case enable == enableTWIS:
		return numbered("TWIS", twi)
	}
	return ""
}
