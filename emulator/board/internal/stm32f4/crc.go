package stm32f4

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/embsim/embsim/emulator"
)

// The CRC unit's registers (RM0090, 4.4).
const (
	crcDR  = 0x00
	crcIDR = 0x04
	crcCR  = 0x08
)

// crc is Ethernet's CRC-32, but with the most significant bit first and with no
// final inversion. So its register is package crc32's sum, inverted and mirrored.
type crc struct {
	steadyRegisters
	sum, idr uint32
}

func (c *chip) addCRC() { c.gated("CRC", 0x40023000, ahb1, 12).fill(&crc{}) }

func (c *crc) Reset(emulator.ResetCause) { *c = crc{} }

func (c *crc) Read(offset uint32) (uint32, bool) {
	switch offset {
	case crcDR:
		return bits.Reverse32(^c.sum), true
	case crcIDR:
		return c.idr, true
	}
	return 0, offset == crcCR
}

func (c *crc) Write(offset, value uint32) bool {
	switch {
	case offset == crcDR:
		c.sum = crc32.Update(c.sum, crc32.IEEETable, binary.LittleEndian.AppendUint32(nil, bits.Reverse32(value)))
	case offset == crcIDR:
		c.idr = value & 0xFF
	case offset == crcCR && value&1 != 0:
		c.sum = 0
	}
	return offset <= crcCR
}
