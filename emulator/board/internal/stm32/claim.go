package stm32

import (
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// A claim lets a peripheral use a pin without its being switched to an alternate function.
// The data sheets call these additional functions: the DAC's outputs, the RTC's pins and WKUP.
type claim struct {
	pad *pad
	claimState
}

type claimState struct {
	use         claimUse
	drive, pull wiring.Level
	volts       float64
}

type claimUse uint8

const (
	unclaimed    claimUse = iota
	digitalUse            // the port's settings have no effect
	analogOutput          // the port's driver is the stronger, if it is on
)

// newClaim returns a claim that is not yet in use, or nil if the chip lacks the pad.
func (s *slot) newClaim(id padID) *claim {
	p := s.chip.pad(id)
	if p == nil {
		return nil
	}
	c := &claim{pad: p}
	device.Keep(s.Block, &c.claimState)
	p.claims = append(p.claims, c)
	return c
}

// pin returns nil if the claim is nil.
func (c *claim) pin() *wiring.Pin {
	if c == nil {
		return nil
	}
	return c.pad.pin
}

func (c *claim) take(drive, pull wiring.Level) {
	c.set(claimState{use: digitalUse, drive: drive, pull: pull})
}

func (c *claim) output(volts float64) { c.set(claimState{use: analogOutput, volts: volts}) }

func (c *claim) release() { c.set(claimState{}) }

// set does nothing if the claim is nil.
func (c *claim) set(state claimState) {
	if c != nil && state != c.claimState {
		c.claimState = state
		c.pad.apply()
	}
}
