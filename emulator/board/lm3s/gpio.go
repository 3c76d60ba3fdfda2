package lm3s

import "github.com/embsim/embsim/emulator"

// The registers of a GPIO port. Bits 9 to 2 of an address below DIR choose the
// pins of DATA that the access sees.
const (
	gpioDIR   = 0x400
	gpioIS    = 0x404
	gpioIBE   = 0x408
	gpioIEV   = 0x40C
	gpioIM    = 0x410
	gpioICR   = 0x41C
	gpioAFSEL = 0x420
	gpioDR2R  = 0x500
	gpioDR4R  = 0x504
	gpioDR8R  = 0x508
	gpioODR   = 0x50C
	gpioPUR   = 0x510
	gpioPDR   = 0x514
	gpioSLR   = 0x518
	gpioDEN   = 0x51C

	allPins = 0xFF
)

// gpio is a port with nothing wired to it: an output reads as it was written,
// and an input as its pull-up leaves it. Pin interrupts are not modelled.
type gpio struct {
	data     uint32
	settings map[uint32]uint32
}

func (g *gpio) Reset(emulator.ResetCause) {
	*g = gpio{settings: map[uint32]uint32{
		gpioDIR: 0, gpioIS: 0, gpioIBE: 0, gpioIEV: 0, gpioIM: 0, gpioAFSEL: 0, gpioDR2R: allPins, gpioDR4R: 0,
		gpioDR8R: 0, gpioODR: 0, gpioPUR: 0, gpioPDR: 0, gpioSLR: 0, gpioDEN: 0,
	}}
}

func (g *gpio) Steady(uint32) bool { return true }

func (g *gpio) Read(offset uint32) (uint32, bool) {
	if offset < gpioDIR {
		outputs := g.settings[gpioDIR]
		return (g.data&outputs | g.settings[gpioPUR]&^outputs) & (offset >> 2), true
	}
	value, ok := g.settings[offset]
	return value, ok
}

func (g *gpio) Write(offset, value uint32) bool {
	if offset < gpioDIR {
		pins := offset >> 2 & g.settings[gpioDIR]
		g.data = g.data&^pins | value&pins
		return true
	}
	if _, ok := g.settings[offset]; !ok {
		return offset == gpioICR
	}
	g.settings[offset] = value & allPins
	return offset != gpioIM || value == 0
}
