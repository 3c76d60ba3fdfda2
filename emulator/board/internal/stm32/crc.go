package stm32

import (
	"math/bits"

	"github.com/embsim/embsim/emulator/device"
)

const (
	crcInitial    = 0xFFFFFFFF
	crcPolynomial = 0x04C11DB7 // Ethernet's
)

// The fields of CR.
const (
	crcRESET    = 1 << 0
	crcPOLYSIZE = 3 << 3
	crcREVIN    = 3 << 5
	crcREVOUT   = 1 << 7
)

// crc is the CRC unit (RM0090, 4, and RM0351, 15). It takes the most significant bit first, and makes no final
// inversion. That of the STM32F4 takes only words, and has none of the settings.
type crc struct {
	*slot
	crcState
}

type crcState struct{ sum, idr, cr, init, pol uint32 }

func newCRC(s *slot) *crc {
	c := &crc{slot: s}
	device.Keep(s.Block, &c.crcState)
	s.declare([]device.Register{
		{Name: "DR", Reset: crcInitial, Value: &c.sum, Peek: c.result},
		{Name: "IDR", Value: &c.idr, Fields: rules{reserved(device.Bits(s.part.family == &f4 || s.part.family == &f3, 0xFFFFFF00))}},
		{Name: "CR", Value: &c.cr, Fields: rules{writeOnly(crcRESET)}, OnWrite: c.control},
		{Name: "INIT", Reset: crcInitial, Value: &c.init, OnWrite: func(_, _ uint32) { c.sum = c.init }},
		{Name: "POL", Reset: crcPolynomial, Value: &c.pol},
	}...)
	return c
}

// Write implements [emulator.Device]. The size of a write to DR says how much data it brings.
func (c *crc) Write(offset uint32, size uint8, value uint32) {
	switch {
	case wordOf(offset) != 0:
		c.Block.Write(offset, size, value)
	case c.part.family == &f4:
		c.add(value<<(offset*8), 32)
	default:
		c.add(value, 8*int(size))
	}
}

func (c *crc) width() int { return [...]int{32, 16, 8, 7}[device.Extract(c.cr, crcPOLYSIZE)] }

func (c *crc) add(data uint32, length int) {
	// REV_IN mirrors the data within each byte, halfword or word.
	if unit := min(4<<device.Extract(c.cr, crcREVIN), length); unit >= 8 {
		var mirrored uint32
		for at := 0; at < length; at += unit {
			mirrored |= bits.Reverse32(data>>at) >> (32 - unit) << at
		}
		data = mirrored
	}
	spare := 32 - c.width()
	sum, polynomial := c.sum<<spare, c.pol<<spare
	for data <<= 32 - length; length > 0; length, data = length-1, data<<1 {
		sum = sum<<1 ^ device.Bits((sum^data)>>31 != 0, polynomial)
	}
	c.sum = sum >> spare
}

func (c *crc) result() uint32 {
	spare := 32 - c.width()
	if c.cr&crcREVOUT != 0 {
		return bits.Reverse32(c.sum) >> spare
	}
	return c.sum << spare >> spare
}

func (c *crc) control(_, written uint32) {
	if written&crcRESET != 0 {
		c.sum = c.init
	}
}
