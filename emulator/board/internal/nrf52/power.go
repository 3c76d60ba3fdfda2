package nrf52

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

const (
	powerPOFWARN    event = 0x108
	powerSLEEPENTER event = 0x114
	powerSLEEPEXIT  event = 0x118
)

// RESETREAS.
const (
	resetByPin      = 1 << 0
	resetByWatchdog = 1 << 1
	resetByRequest  = 1 << 2
	resetFromOff    = 1 << 16
	resetByVBUS     = 1 << 20
)

// power is the block of POWER and CLOCK. The supply never fails.
type power struct {
	peripheral
	powerState
	oscillators oscillators
	usb         usbSupply
	memory      *ramPower
	protection  *protection
	system      system
	part        *part
}

type powerState struct {
	pofcon, dcdcen, dcdcen0 uint32
	forceProtect, unprotect uint32
	clockTrim, powerTrim    uint32

	// These are retained registers, which only some resets clear.
	reasons  uint32
	retained [2]uint32

	off    bool // in System OFF
	waking bool // DETECT has asked for the reset that ends System OFF
	asleep bool

	pluggedIn bool // VBUS has asked for the reset that ends System OFF
}

// A system is the rest of the chip, as POWER controls it.
type system interface {
	resetter

	// switchOff resets the other peripherals and stops the core.
	switchOff()

	// detecting reports whether the GPIO's DETECT signal is high.
	detecting() bool
}

func newPower(s slot, part *part, lfclk *lowFrequencyClock, memory *ramPower, protection *protection, system system) *power {
	p := &power{memory: memory, protection: protection, system: system, part: part}
	p.oscillators = oscillators{peripheral: &p.peripheral, lfclk: lfclk, rcStart: part.rcStart * microsecond}
	p.usb.peripheral = &p.peripheral
	p.install(s, p)
	device.Keep(p.Block, &p.powerState)
	p.oscillators.init()
	return p
}

func (p *power) declare(t *table) {
	p.oscillators.declare(t)
	p.memory.declare(t)
	t.task("TASKS_CONSTLAT", 0x078, func() {}) // waking takes no time in either mode
	t.task("TASKS_LOWPWR", 0x07C, func() {})
	t.event("EVENTS_POFWARN", powerPOFWARN)
	t.event("EVENTS_SLEEPENTER", powerSLEEPENTER)
	t.event("EVENTS_SLEEPEXIT", powerSLEEPEXIT)
	dcdc, trim := fields(device.Plain("DCDCEN", 1)), fields(device.Plain("TRIM", device.Word))
	t.add([]device.Register{
		{Name: "RESETREAS", Offset: 0x400, Value: &p.reasons, Fields: fields(
			device.OneClears("RESETPIN", resetByPin), device.OneClears("DOG", resetByWatchdog), device.OneClears("SREQ", resetByRequest),
			device.OneClears("LOCKUP", 1<<3), device.OneClears("OFF", resetFromOff), device.OneClears("VBUS", resetByVBUS),
		)},
		{Name: "RAMSTATUS", Offset: 0x428, Reset: 0xF, Fields: fields(device.ReadOnly("RAMBLOCK", 0xF))},
		t.command("SYSTEMOFF", 0x500, device.WriteOnly("SYSTEMOFF", 1), p.writeSYSTEMOFF),
		{
			Name: "POFCON", Offset: 0x510, Value: &p.pofcon,
			Fields: fields(device.Plain("POF", 1), device.Plain("THRESHOLD", 0xF<<1), device.Plain("THRESHOLDVDDH", 0xF<<8)),
		},
		{Name: "GPREGRET", Offset: 0x51C, Value: &p.retained[0], Fields: fields(device.Plain("GPREGRET", 0xFF))},
		{Name: "GPREGRET2", Offset: 0x520, Value: &p.retained[1], Fields: fields(device.Plain("GPREGRET", 0xFF))},
		{Name: "APPROTECT.FORCEPROTECT", Offset: 0x550, Reset: device.Word, Value: &p.forceProtect, Fields: fields(device.Plain("FORCEPROTECT", 0xFF))},
		{Name: "APPROTECT.DISABLE", Offset: 0x558, Value: &p.unprotect, Fields: fields(device.Plain("DISABLE", 0xFF))},
		{Name: "DCDCEN", Offset: 0x578, Value: &p.dcdcen, Fields: dcdc},
		// The trims are undocumented. Start-up code copies values from the FICR to them.
		{Name: "POWERTRIM", Offset: 0xEE4, Value: &p.powerTrim, Fields: trim},
	}...)
	if p.part.has(clockTrim) {
		t.add(device.Register{Name: "CLOCKTRIM", Offset: 0x53C, Value: &p.clockTrim, Fields: trim})
	}
	if p.part.has(blockProtection) {
		p.protection.declareBPROT(t)
	}
	if p.part.has(highVoltage) {
		t.add(device.Register{Name: "MAINREGSTATUS", Offset: 0x640, Fields: fields(device.ReadOnly("MAINREGSTATUS", 1))})
	}
	if p.part.has(firstRegulatorDCDC) {
		t.add(device.Register{Name: "DCDCEN0", Offset: 0x580, Value: &p.dcdcen0, Fields: dcdc})
	}
	if p.part.has(usb) {
		p.usb.declare(t)
	}
}

// Reset implements [emulator.Device].
func (p *power) Reset(cause emulator.ResetCause) {
	if p.off {
		p.memory.loseUnretained()
	}
	// The block gives every row its reset value, so the retained ones are put back afterwards.
	reasons, retained, ram := p.reasons, p.retained, p.memory.ramRegisters
	switch {
	case cause == emulator.PowerOn:
		reasons = 0
	case cause == emulator.PinReset:
		reasons |= resetByPin
	case cause == emulator.WatchdogReset:
		reasons |= resetByWatchdog
	case p.wakesBy(cause) && p.pluggedIn:
		reasons |= resetByVBUS
	case p.wakesBy(cause):
		reasons |= resetFromOff
	default:
		reasons |= resetByRequest
	}
	p.peripheral.Reset(cause)
	p.reasons = reasons
	if cause == emulator.SystemReset {
		p.retained, p.memory.ramRegisters = retained, ram
	} else {
		p.memory.switchSections()
	}
}

func (p *power) afterReset(emulator.ResetCause) {
	p.off, p.waking, p.pluggedIn = false, false, false
	p.oscillators.cancel()
	p.usb.restart()
}

// wakesBy reports whether a reset is the one with which a pin ends System OFF.
func (p *power) wakesBy(cause emulator.ResetCause) bool {
	return p.waking && cause == emulator.SystemReset
}

func (p *power) plan() { p.oscillators.plan() }

// writeSYSTEMOFF enters System OFF, in which only a pin's sense mechanism and the detection of VBUS work. RAM is
// left for a debugger to read, and loses its contents at the reset that follows.
func (p *power) writeSYSTEMOFF(written uint32) {
	if written&1 == 0 {
		return
	}
	p.system.switchOff()
	p.oscillators.cancel()
	p.off, p.enabled = true, 0
	if p.system.detecting() {
		p.detected()
	}
}

func (p *power) isOff() bool { return p.off }

// detected takes a rising edge of the GPIO's DETECT signal.
func (p *power) detected() {
	if p.off {
		p.waking = true
		p.system.RequestReset(emulator.SystemReset)
	}
}

// coreSleeps is told when the core goes to sleep and when it wakes.
func (p *power) coreSleeps(asleep bool) {
	if asleep == p.asleep {
		return
	}
	if p.asleep = asleep; asleep {
		p.raise(powerSLEEPENTER)
	} else {
		p.raise(powerSLEEPEXIT)
	}
}
