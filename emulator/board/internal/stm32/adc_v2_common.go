package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

// The fields of CCR.
const (
	adcADCPRE  = 3 << 16
	adcVBATE   = 1 << 22
	adcTSVREFE = 1 << 23
)

// adcV2Common is the registers that the converters share (RM0090, 13.13.15 and 13.13.16).
type adcV2Common struct {
	*slot
	converters []*adcV2
	adcV2CommonState
}

type adcV2CommonState struct {
	ccr  uint32
	used bool // a conversion has been started, and the converter is still on
}

func newADCV2Common(s *slot) *adcV2Common {
	c := &adcV2Common{slot: s}
	device.Keep(s.Block, &c.adcV2CommonState)
	s.declare([]device.Register{
		{Name: "CSR", Peek: c.status},
		{Name: "CCR", Value: &c.ccr, OnWrite: func(_, _ uint32) { s.chip.reclock() }, Fields: rules{lacks(0x1F, "multi mode")}},
	}...)
	return c
}

// limit is only a warning, since much firmware leaves the prescaler as it is after a reset, as libopencm3's examples do.
func (c *adcV2Common) limit() softLimit {
	bus := c.chip.clock("PCLK2")
	return softLimit{
		subject: "the ADC", most: 36e6, advice: "its readings may be less accurate than specified; raise ADCPRE in ADC_CCR",
		hz: func() uint64 { return uint64(device.Bits(c.used, 1)) * bus() / c.divisor() },
	}
}

// Reset implements [emulator.Device].
func (c *adcV2Common) Reset(cause emulator.ResetCause) {
	c.Block.Reset(cause)
	c.used = false
}

// status returns CSR, which has a copy of each converter's flags.
func (c *adcV2Common) status() (flags uint32) {
	for n, a := range c.converters {
		flags |= a.sr << (8 * n)
	}
	return flags
}

// divisor returns the ticks of APB2 in one tick of the converters' clock.
func (c *adcV2Common) divisor() uint64 { return 2 * (uint64(device.Extract(c.ccr, adcADCPRE)) + 1) }

// setUsed says whether the converters' clock is in use, and so has to keep to its limit.
func (c *adcV2Common) setUsed(used bool) {
	if used != c.used {
		c.used = used
		c.chip.reclock()
	}
}
