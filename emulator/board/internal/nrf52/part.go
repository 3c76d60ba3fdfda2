package nrf52

import "github.com/embsim/embsim/emulator"

// A part is a member of the family: all that tells one chip from another.
type part struct {
	number     uint32 // FICR.INFO.PART
	flash, ram uint32
	irqs, pins int
	resetPin   uint32
	maxCount   uint32 // of an EasyDMA transfer by a serial peripheral
	features   feature

	ppiChannels uint32 // those that firmware can program

	variant, packaging uint32 // FICR.INFO
	design, revision   uint32 // by which Nordic's start-up code finds the errata that apply

	rcStart, wordWrite uint64 // in microseconds

	// Between two erases, each writeUnit bytes of flash may be written maxWrites times.
	writeUnit, maxWrites uint32

	tempCurve tempCurve

	// The instances of each peripheral, by their number. A plain number is an ID, which gives
	// both the address and the interrupt.
	timers, rtcs       []counterInstance
	controllers        []controllerInstance
	egus, uartes, pwms []int

	unmodelled []emulator.Range
}

type counterInstance struct {
	id       int
	channels uint32
}

type controllerInstance struct {
	id int

	// These are its numbers as an SPI controller and as an I2C controller. One of them may be [absent].
	spim, twim int

	fast bool // its SPIM reaches 32 MHz, and drives CSN and DCX
}

const absent = -1

// A feature is something that only some parts have.
type feature uint32

const (
	usb                feature = 1 << iota // USBD, and the detection of its supply
	quadSPI                                // QSPI
	highVoltage                            // VDDH and its regulator
	partialErase                           // of a page of flash
	accessControl                          // ACL
	blockProtection                        // BPROT
	ramon                                  // the deprecated RAMON and RAMONB
	secondStopBit                          // in the UARTE
	fpu                                    // the floating-point unit
	cache                                  // for instructions from flash
	analogInputs                           // SAADC
	firstRegulatorDCDC                     // VDDH's regulator can be a DC/DC converter
	clockTrim                              // what start-up code writes for erratum 31
	errata52832                            // the trims that the nRF52832's start-up code writes
)

func (p *part) has(f feature) bool { return p.features&f != 0 }

// nrf52832 returns the nRF52832-QFAA, of build code G.
func nrf52832() *part {
	return &part{
		number: 0x52832, flash: 512 << 10, ram: 64 << 10, irqs: 39, pins: 32, resetPin: 21, maxCount: 0xFF,
		features: fpu | cache | analogInputs | blockProtection | ramon | clockTrim | errata52832, ppiChannels: ppiProgrammable,
		variant: 0x41414730, packaging: 0x2000, design: 6, revision: 7,
		rcStart: 600, wordWrite: 68, writeUnit: 512, maxWrites: 181,
		tempCurve: tempCurve{
			slopes:  [...]uint32{0x320, 0x343, 0x35D, 0x400, 0x47F, 0x37B},
			offsets: [...]uint32{0x3FCC, 0x3F98, 0x3F98, 0x12, 0x6A, 0x3DD0},
			ends:    [...]uint32{0xE2, 0, 0x14, 0x19, 0x50},
		},
		timers:      []counterInstance{{id: 8, channels: 4}, {id: 9, channels: 4}, {id: 10, channels: 4}, {id: 26, channels: 6}, {id: 27, channels: 6}},
		rtcs:        []counterInstance{{id: 11, channels: 3}, {id: 17, channels: 4}, {id: 36, channels: 4}},
		controllers: []controllerInstance{{id: 3}, {id: 4, spim: 1, twim: 1}, {id: 35, spim: 2, twim: absent}},
		egus:        []int{20, 21, 22, 23, 24, 25},
		uartes:      []int{2},
		pwms:        []int{28, 33, 34},
		unmodelled: []emulator.Range{
			placeOf("RADIO", 1), placeOf("NFCT", 5), placeOf("CCM/AAR", 15), placeOf("QDEC", 18),
			placeOf("COMP/LPCOMP", 19), placeOf("PDM", 29), placeOf("MWU", 32), placeOf("I2S", 37),
		},
	}
}

// nrf52832AB returns the nRF52832-QFAB, which has half the memory.
func nrf52832AB() *part {
	p := nrf52832()
	p.flash, p.ram, p.variant = 256<<10, 32<<10, 0x41424730
	return p
}

// nrf52840 returns the nRF52840-QIAA, of build code F. It has all the nRF52832's peripherals, and more.
func nrf52840() *part {
	smaller := nrf52832()
	return &part{
		number: 0x52840, flash: 1 << 20, ram: 256 << 10, irqs: 48, pins: 48, resetPin: 18, maxCount: 0xFFFF,
		features:    fpu | cache | analogInputs | usb | quadSPI | highVoltage | firstRegulatorDCDC | partialErase | accessControl | secondStopBit,
		ppiChannels: ppiProgrammable,
		variant:     0x41414630, packaging: 0x2004, design: 8, revision: 5,
		rcStart: 1000, wordWrite: 41, writeUnit: 4, maxWrites: 2,
		tempCurve: tempCurve{
			slopes:  [...]uint32{0x326, 0x348, 0x3AA, 0x40E, 0x4BD, 0x5A3},
			offsets: [...]uint32{0x3FEF, 0x3FBE, 0x3FBE, 0x12, 0x124, 0x27C},
			ends:    [...]uint32{0xE2, 0, 0x19, 0x3C, 0x50},
		},
		timers: smaller.timers, rtcs: smaller.rtcs, egus: smaller.egus,
		controllers: append(smaller.controllers, controllerInstance{id: 47, spim: 3, twim: absent, fast: true}),
		uartes:      append(smaller.uartes, 40),
		pwms:        append(smaller.pwms, 45),
		unmodelled: append(smaller.unmodelled,
			emulator.Range{Name: "CRYPTOCELL", Base: 0x5002A000, Size: 2 * blockSize},
		),
	}
}

// The parts below are each the nRF52840 with some things taken away. They have its flash, and are taken to have its start-up times.

// nrf52833 returns the nRF52833-QIAA, of build code B.
func nrf52833() *part {
	p := nrf52840()
	p.number, p.flash, p.ram, p.pins = 0x52833, 512<<10, 128<<10, 42
	p.variant, p.design, p.revision = 0x41414230, 0x0D, 2
	p.features &^= quadSPI | firstRegulatorDCDC
	p.unmodelled = nrf52832().unmodelled
	return p
}

// nrf52820 returns the nRF52820-QDAA, of build code D.
func nrf52820() *part {
	p := nrf52833()
	p.number, p.flash, p.ram, p.irqs, p.pins, p.maxCount = 0x52820, 256<<10, 32<<10, 40, 32, 1<<15-1
	p.variant, p.packaging, p.design, p.revision = 0x41414430, 0x2007, 0x10, 3
	p.features &^= fpu | cache | analogInputs
	p.timers, p.rtcs, p.controllers, p.uartes, p.pwms = p.timers[:4], p.rtcs[:2], p.controllers[:2], p.uartes[:1], nil
	p.unmodelled = []emulator.Range{placeOf("RADIO", 1), placeOf("CCM/AAR", 15), placeOf("QDEC", 18), placeOf("COMP", 19)}
	return p
}

// nrf52811 returns the nRF52811-QFAA, of build code B.
func nrf52811() *part {
	p := nrf52820()
	p.number, p.flash, p.ram, p.irqs, p.resetPin, p.maxCount = 0x52811, 192<<10, 24<<10, 30, 21, 1<<14-1
	p.variant, p.packaging, p.design, p.revision = 0x41414230, 0x2000, 0x0E, 1
	p.features = analogInputs | partialErase | blockProtection | secondStopBit
	p.timers, p.egus, p.pwms = p.timers[:3], p.egus[:2], []int{28}
	p.controllers = []controllerInstance{{id: 3, spim: 1}, {id: 4, twim: absent}}
	p.unmodelled = append(p.unmodelled, placeOf("PDM", 29))
	return p
}

// nrf52810 returns the nRF52810-QFAA, of build code E.
func nrf52810() *part {
	p := nrf52811()
	p.number, p.maxCount, p.variant, p.design, p.revision = 0x52810, 1<<10-1, 0x41414530, 0x0A, 2
	p.features |= clockTrim
	p.controllers[0].spim = absent
	return p
}

// nrf52805 returns the nRF52805-CAAA, of build code B.
func nrf52805() *part {
	p := nrf52811()
	p.number, p.irqs, p.packaging, p.design, p.ppiChannels = 0x52805, 26, 0x2004, 0x0F, 10
	p.controllers[0].spim, p.pwms, p.unmodelled = absent, nil, p.unmodelled[:3]
	return p
}
