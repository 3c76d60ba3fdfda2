package stm32f4

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
)

// The registers that the converters share, and the fields of CCR.
const (
	adcCSR = 0x00
	adcCCR = 0x04

	adcMULTI   = 0x1F
	adcVBATE   = 1 << 22
	adcTSVREFE = 1 << 23
)

type adcCommon struct {
	*slot
	steadyRegisters
	converters []*adc
	ccr        uint32
}

func (c *adcCommon) Reset(emulator.ResetCause) { c.ccr = 0 }

func (c *adcCommon) Read(offset uint32) (value uint32, ok bool) {
	if offset == adcCSR {
		for n, a := range c.converters {
			value |= a.sr << (8 * n)
		}
		return value, true
	}
	return apb.Bits(offset == adcCCR, c.ccr), offset == adcCCR
}

func (c *adcCommon) Write(offset, value uint32) bool {
	if offset == adcCCR {
		c.check(offset, value, feature{adcMULTI, "multi mode"})
		c.ccr = value & 0xC3EF1F
	}
	return offset <= adcCCR
}
