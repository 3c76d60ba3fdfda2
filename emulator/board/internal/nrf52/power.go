package nrf52

import "github.com/embsim/embsim/emulator"

const (
	powerCONSTLAT task = 0x078
	powerLOWPWR   task = 0x07C

	powerSLEEPENTER  event = 0x114
	powerSLEEPEXIT   event = 0x118
	powerUSBDETECTED event = 0x11C
	powerUSBREMOVED  event = 0x120
	powerUSBPWRRDY   event = 0x124

	powerRESETREAS     = 0x400
	powerRAMSTATUS     = 0x428
	powerUSBREGSTATUS  = 0x438
	powerSYSTEMOFF     = 0x500
	powerPOFCON        = 0x510
	powerGPREGRET      = 0x51C // and GPREGRET2
	powerRAMON         = 0x524
	powerRAMONB        = 0x554
	powerDCDCEN        = 0x578
	powerDCDCEN0       = 0x580
	powerMAINREGSTATUS = 0x640
	powerRAM           = 0x900 // POWER, POWERSET and POWERCLR of each RAM block

	// Undocumented. Start-up code copies factory trims to them.
	clockTrim, powerTrim = 0x53C, 0xEE4

	approtectFORCEPROTECT = 0x550
	approtectDISABLE      = 0x558
	bprotCONFIG           = 0x600

	ramBlocks, ramStride = 9, 0x10
)

// RESETREAS.
const (
	resetByWatchdog = 1 << 1
	resetByRequest  = 1 << 2
	resetFromOff    = 1 << 16
)

// power is the block of POWER and CLOCK. The supply never fails, and RAM keeps
// its contents whatever is switched off.
type power struct {
	block
	oscillators oscillators

	reasons  uint32
	retained [2]uint32
	off      bool // in System OFF
	asleep   bool
}

func (c *chip) addPower(id int) {
	p := &power{}
	c.power = p
	layout := append(clockLayout(),
		word(powerRAMSTATUS, readOnly, 0xF), word(powerPOFCON, 0xF1F, 0), word(powerDCDCEN, 1, 0),
		word(powerRAM, fullWord, 0xFFFF).times(ramBlocks, ramStride),
		word(approtectFORCEPROTECT, 0xFF, fullWord), word(approtectDISABLE, 0xFF, 0), word(powerTrim, fullWord, 0),
	)
	if c.is52840() {
		layout = append(layout, word(powerDCDCEN0, 1, 0), word(powerMAINREGSTATUS, readOnly, 0))
	} else {
		layout = append(layout, word(powerRAMON, 0x30003, 3).times(2, powerRAMONB-powerRAMON), word(clockTrim, fullWord, 0))
	}
	c.add("POWER/CLOCK", id, p, &p.block, layout...)
	p.oscillators = newOscillators(&p.block)
	c.m.OnSleep(p.sleeps)
	c.m.OnWake(p.wakes)
}

func (p *power) reset(cause emulator.ResetCause) {
	switch {
	case cause == emulator.PowerOn:
		p.reasons, p.retained = 0, [2]uint32{}
	case cause == emulator.WatchdogReset:
		p.reasons, p.retained = p.reasons|resetByWatchdog, [2]uint32{}
	case p.off:
		p.reasons |= resetFromOff
	default:
		p.reasons |= resetByRequest
	}
	p.off = false
	p.oscillators.stop()
}

func (p *power) run(t task) bool {
	return t == powerCONSTLAT || t == powerLOWPWR || p.oscillators.run(t)
}

func (p *power) plan() {
	p.oscillators.plan()
	if usb := powerUSBDETECTED.set() | powerUSBREMOVED.set() | powerUSBPWRRDY.set(); p.enabled&usb != 0 && p.is52840() {
		p.enabled &^= usb
		p.m.ReportUnmodelled("USBD", p.base+regINTENSET, true)
	}
}

func (p *power) lacks(offset uint32) string {
	switch {
	case offset == powerUSBREGSTATUS && p.is52840():
		return "USBD"
	case offset&^0x1F == bprotCONFIG && !p.is52840():
		return "BPROT"
	}
	return ""
}

func (p *power) read(offset uint32) (uint32, bool) {
	if n, ok := index(offset, powerGPREGRET, 2, 4); ok {
		return p.retained[n], true
	}
	if offset == powerRESETREAS {
		return p.reasons, true
	}
	return p.block.read(offset)
}

func (p *power) write(offset, value uint32) bool {
	n, retained := index(offset, powerGPREGRET, 2, 4)
	switch distance := offset % ramStride; {
	case retained:
		p.retained[n] = value & 0xFF
	case offset == powerRESETREAS:
		p.reasons &^= value
	case offset == powerSYSTEMOFF:
		if value&1 != 0 {
			p.switchOff()
		}
	case offset-powerRAM < ramBlocks*ramStride && distance <= 8:
		sections := p.reg(offset - distance)
		*sections = setOrClear(*sections, distance, value)
	default:
		return p.block.write(offset, value)
	}
	return true
}

// switchOff enters System OFF, in which only a pin's sense mechanism works. As
// under a debugger, the core goes on to the loop that follows the write.
func (p *power) switchOff() {
	p.m.Drain()
	for _, b := range p.blocks {
		if b != nil && b != &p.block {
			b.model.settle()
			b.Reset(emulator.SystemReset)
		}
	}
	p.wdt.Reset(emulator.PowerOn)
	p.off, p.enabled = true, 0
	if p.gpio.detect {
		p.detected()
	}
}

// detected is a rising edge of the GPIO's DETECT signal.
func (p *power) detected() {
	if p.off {
		p.m.RequestReset(emulator.SystemReset)
	}
}

func (p *power) sleeps() {
	p.wdt.sleep(true)
	if !p.asleep {
		p.asleep = true
		p.raise(powerSLEEPENTER)
	}
}

func (p *power) wakes() {
	p.wdt.sleep(false)
	if p.asleep {
		p.asleep = false
		p.raise(powerSLEEPEXIT)
	}
}
