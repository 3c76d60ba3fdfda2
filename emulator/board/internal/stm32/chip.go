package stm32

import (
	"cmp"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/snapshot"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/internal/stm32data"
)

// A chip is the wiring between the peripherals. They see it only as their [connections].
type chip struct {
	*pinMux
	part *part
	m    *emulator.Machine

	rcc    *rcc
	syscfg *syscfg
	exti   *exti

	lines       map[int]*device.SharedLine // by the number of the interrupt
	sinks       map[string]requestSink     // by a name such as DMA1_CH3
	triggers    map[string]*trigger
	closedReads closedReads
}

// independentModels returns those of the models that need nothing but their slots, by the start of their versions.
// They are made in this order, which is also that of the serial ports and buses for a scenario.
func independentModels() []model {
	return []model{
		{"timer_", plainly(newTimer)},
		{"lptim_", plainly(newLPTIM)},
		{"usart_", plainly(newUSART)},
		{"spi_", plainly(newSPI)},
		{"i2c_v1", plainly(newI2CV1)},
		{"i2c_v2", plainly(newI2CV2)},
		{"fmpi2c_", plainly(newI2CV2)},
		{"dac_", plainly(newDAC)},
		{"rng_", plainly(newRNG)},
		{"crc_", plainly(newCRC)},
		{"crs_", plainly(newCRS)},
		{"hsem_", plainly(newHSEM)},
	}
}

type model struct {
	version string
	build   func(*slot) peripheral
}

func plainly[P peripheral](build func(*slot) P) func(*slot) peripheral {
	return func(s *slot) peripheral { return build(s) }
}

// isModelled reports whether [build] makes a model of a peripheral.
func isModelled(at *stm32data.Peripheral) bool {
	kind, _, _ := strings.Cut(at.Version, "_")
	switch kind {
	case "adc", "adccommon", "bdma", "bkpsram", "can", "crc", "crs", "dac", "dbgmcu", "dma", "dmamux", "exti", "flash", "fmpi2c", "gpio", "hsem",
		"i2c", "iwdg", "lptim", "otg", "pwr", "rcc", "rng", "rtc", "spi", "syscfg", "tamp", "timer", "usart", "usb", "wwdg":
		return at.Name != "SUBGHZSPI" // the radio is all that is on that bus
	}
	return false
}

// isPartOfAnother reports whether users think of a block as a part of some other peripheral.
func isPartOfAnother(at *stm32data.Peripheral) bool {
	kind, _, _ := strings.Cut(at.Version, "_")
	return slices.Contains([]string{"adccommon", "fdcanram", "tamp", "uid", "usbram", "vrefintcal"}, kind)
}

// build makes the peripherals of a part. They are reset in the order in which they are
// added here. The RCC is first, so that a reset stops every clock before it reaches the others.
func build(m *emulator.Machine, p *part) {
	c := &chip{
		part: p, pinMux: newPinMux(), m: m,
		lines: map[int]*device.SharedLine{}, sinks: map[string]requestSink{}, triggers: map[string]*trigger{},
	}
	snapshot.Keep(m.Parts(), "the count of reads without a clock", &c.closedReads)
	limits, backup := &limits{part: p, m: m}, &backupDomain{m: m}
	c.rcc = newRCC(c.slotNamed("RCC"), limits, backup)
	c.add(c.rcc)

	ports := addAll(c, "gpio_", func(s *slot) *gpio { return newGPIO(s, c.pinMux) })
	backup.battery = m.Wiring().AddPin("VBAT")
	c.syscfg = newSYSCFG(c.slotNamed("SYSCFG"))
	c.exti = newEXTI(c.slotNamed("EXTI"), c.syscfg.padOfLine)
	c.syscfg.changed = append(c.syscfg.changed, c.exti.listen)
	for _, port := range ports {
		port.configured = c.exti.listen
	}
	c.addDMA()
	c.add(c.exti)
	c.add(c.syscfg)

	for _, model := range independentModels() {
		addAll(c, model.version, model.build)
	}
	c.addADCs(limits, backup.volts)
	c.addCAN()

	flash, nrst := c.addFlash(limits), addResetPin(m)
	c.add(newIWDG(c.slotNamed("IWDG"), c.rcc, func() bool { return flash.startsWatchdog() && nrst.Level() == wiring.High }))
	c.add(newWWDG(c.slotNamed("WWDG"), c.rcc))

	dbgmcu := newDBGMCU(c.slotNamed("DBGMCU"))
	backup.rtc = newRTC(c.slotNamed("RTC"), backup)
	c.add(backup.rtc)
	addAll(c, "tamp_", backup.rtc.newTAMP)
	for _, sram := range addAll(c, "bkpsram_", func(s *slot) *backupSRAM { return newBackupSRAM(s, backup.writable) }) {
		backup.sram = sram
	}
	pwr := newPWR(c.slotNamed("PWR"), c.rcc, backup, flash, dbgmcu, limits)
	pwr.wakesUpFromStop = c.exti.passDirectLines
	if i := slices.IndexFunc(ports, func(g *gpio) bool { return g.Name == "GPIOG" }); i >= 0 {
		pwr.supply(ports[i])
	}
	c.add(pwr)
	c.add(newSignature(c.slotAt("OTP", p.signature.base, p.signature.size())))
	c.add(dbgmcu)
	c.addUSBs(pwr, dbgmcu)

	backup.rcc, backup.pwr = c.rcc, pwr
	c.rcc.flashWaitStates, c.exti.wakeUpTime = flash.waitStates, pwr.wakeUpTime
	limits.watch(c.rcc, pwr, flash)
}

// addResetPin adds NRST, which has a pull-up of its own.
func addResetPin(m *emulator.Machine) *wiring.Pin {
	nrst := m.Wiring().AddPin("NRST", "RESET", "nRESET")
	nrst.Output(wiring.Floating, wiring.High)
	m.SetResetPin(nrst)
	return nrst
}

func (c *chip) addDMA() {
	for _, d := range addAll(c, "dma_", newDMA) {
		for n := range d.streams {
			c.sinks[numbered(d.Name+"_CH", n)] = &d.streams[n]
		}
	}
	var channels []*channel
	for _, d := range addAll(c, "bdma_", newBDMA) {
		for n := range d.channels {
			ch := &d.channels[n]
			c.sinks[ch.id], channels = ch, append(channels, ch)
			c.syscfg.changed = append(c.syscfg.changed, ch.reselect)
		}
	}
	for _, mux := range addAll(c, "dmamux_", func(s *slot) *dmamux { return newDMAMUX(s, channels) }) {
		c.sinks[mux.Name] = mux
	}
}

// addADCs adds the converters, each with the block of registers that it shares with its neighbours.
func (c *chip) addADCs(limits *limits, batteryVolts func() float64) {
	if c.part.family == &f4 || c.part.is("f373") {
		var common *adcV2Common
		if at := cmp.Or(c.part.Peripheral("ADC123_COMMON"), c.part.Peripheral("ADC1_COMMON")); at != nil {
			common = newADCV2Common(c.slotOf(at))
			limits.add(common.limit())
			c.add(common)
		}
		addAll(c, "adc_", func(s *slot) *adcV2 { return newADCV2(s, common, batteryVolts) })
		return
	}
	var commons []*adcV3Common
	for i := range c.part.Peripherals {
		if at := &c.part.Peripherals[i]; strings.HasPrefix(at.Version, "adccommon_") {
			commons = append(commons, newADCV3Common(c.slotOf(at)))
			c.addGatedAs(commons[len(commons)-1], c.part.Peripheral(at.Name[:len("ADC1")]))
		}
	}
	addAll(c, "adc_", func(s *slot) *adcV3 {
		var common *adcV3Common
		for _, common = range commons {
			if strings.Contains(common.Name, s.Name[len("ADC"):]) {
				break
			}
		}
		a := newADCV3(s, common, batteryVolts)
		limits.add(a.limit())
		return a
	})
}

func (c *chip) addCAN() {
	var first *bxcan
	addAll(c, "can_bxcan", func(s *slot) *bxcan {
		controller := newBxCAN(s, first)
		first = cmp.Or(first, controller)
		return controller
	})
	if at := c.part.Peripheral("FDCANRAM1"); at != nil {
		ram := newMessageRAM(c.slotAt("FDCANRAM", at.Base, messageRAMSpace))
		c.addGatedAs(ram, c.part.Peripheral("FDCAN1"))
		addAll(c, "can_fdcan", func(s *slot) *fdcan { return newFDCAN(s, ram) })
	}
}

func (c *chip) addFlash(limits clockWatcher) flashController {
	s := c.slotNamed("FLASH")
	switch c.part.family {
	case &f3:
		f := newFlashF3(s, limits)
		c.add(f)
		c.add(newOptionMemoryF3(c.slotAt("OB", 0x1FFFF800, optionMemorySize)))
		return f
	case &f4:
		f := newFlashF4(s, limits)
		c.add(f)
		c.add(newOptionMemoryF4(c.slotAt("OB", 0x1FFFC000, optionMemorySize), 0, f))
		if f.twoBanks {
			c.add(newOptionMemoryF4(c.slotAt("OB2", 0x1FFEC000, optionMemorySize), 1, f))
		}
		return f
	}
	f := newFlashL4(s, c.rcc, limits)
	c.add(f)
	return f
}

func (c *chip) addUSBs(pwr *pwr, debug *dbgmcu) {
	ulpiClock, ulpiClockInSleep := c.rcc.field("USB_OTG_HSULPIEN"), c.rcc.field("USB_OTG_HSULPILPEN")
	waitsForULPI := func() bool {
		if c.m.Asleep() && !debug.keepsClocksInSleep() {
			return ulpiClockInSleep.isSet()
		}
		return ulpiClock.isSet()
	}
	addAll(c, "otg_", func(s *slot) *usbOTG { return newUSBOTG(s, pwr, waitsForULPI) })
	if at := c.part.Peripheral("USBRAM"); at != nil {
		memory := newPacketMemory(c.slotOf(at))
		c.addGatedAs(memory, c.part.Peripheral("USB"))
		c.add(newUSBFS(c.slotNamed("USB"), memory, pwr))
	}
}

// addAll adds the part's peripherals whose versions begin in some way, and returns them in the order of their names.
func addAll[P peripheral](c *chip, version string, build func(*slot) P) (all []P) {
	var chosen []*stm32data.Peripheral
	for i := range c.part.Peripherals {
		if at := &c.part.Peripherals[i]; strings.HasPrefix(at.Version, version) && isModelled(at) {
			chosen = append(chosen, at)
		}
	}
	slices.SortStableFunc(chosen, func(a, b *stm32data.Peripheral) int { return instanceNumber(a.Name) - instanceNumber(b.Name) })
	for _, at := range chosen {
		p := build(c.slotOf(at))
		c.add(p)
		all = append(all, p)
	}
	return all
}

func (c *chip) slotOf(at *stm32data.Peripheral) *slot {
	return newSlot(c.m, c.part, at, c.part.sizeOf(at), c)
}

func (c *chip) slotNamed(name string) *slot { return c.slotOf(c.part.Peripheral(name)) }

// slotAt returns the slot of a block that the table does not have.
func (c *chip) slotAt(name string, base, size uint32) *slot {
	return newSlot(c.m, c.part, &stm32data.Peripheral{Name: name, Base: base}, size, c)
}

// add puts a peripheral on the bus, and under the control of the RCC.
func (c *chip) add(p peripheral) { c.addGatedAs(p, p.ownSlot().at) }

// addGatedAs is [chip.add] for a memory that has its clock from the peripheral which it serves.
func (c *chip) addGatedAs(p peripheral, owner *stm32data.Peripheral) {
	g := &gate{slot: p.ownSlot(), peripheral: p, closedReads: &c.closedReads, owner: owner}
	g.Map(g)
	c.rcc.control(g)
}

func (c *chip) connectInterrupt(at *stm32data.Peripheral, signal string) device.Interrupt {
	if signal == "GLOBAL" && c.exti != nil {
		if passed := c.exti.directInputOf(at.Name); passed != nil {
			return passed
		}
	}
	if number, ok := at.Interrupt(signal); ok {
		return c.connectIRQ(number)
	}
	return noInterrupt{}
}

func (c *chip) connectIRQ(number int) device.Interrupt {
	if c.lines[number] == nil {
		c.lines[number] = device.NewSharedLine(c.m, number)
	}
	return c.lines[number].NewInput()
}

// noInterrupt is an output that leads nowhere on this part.
type noInterrupt struct{}

func (noInterrupt) Set(bool)             {}
func (noInterrupt) Effect() clock.Effect { return clock.Quiet }

func (c *chip) connectRequest(r *request, route stm32data.Route) {
	if sink := c.sinks[route.To]; sink != nil {
		sink.connect(r, route)
	}
}

func (c *chip) connectTrigger(t *trigger, name string) { c.triggers[name] = t }
func (c *chip) trigger(name string) *trigger           { return c.triggers[name] }
func (c *chip) clock(name string) source               { return c.rcc.clock(name) }
func (c *chip) outlastsStop(field string) func() bool  { return c.rcc.outlastsStop(field) }
func (c *chip) reclock()                               { c.rcc.update() }
func (c *chip) powerMode() powerMode                   { return c.rcc.mode }
func (c *chip) setting(name string) bitField           { return c.syscfg.field(name) }
func (c *chip) clockSetting(name string) bitField      { return c.rcc.field(name) }
