package stm32

import (
	"fmt"

	"github.com/embsim/embsim/finding"
)

const (
	usbHz        = 48_000_000
	usbTolerance = usbHz / 400 // 0.25% (USB 2.0, 7.1.11)

	usbIsSilent = "it does not answer the host"
)

// usbClockWorks reports whether a USB controller's clock lets it take part in a transaction. If
// not, it raises a finding that blames the instruction at origin.
func (s *slot) usbClockWorks(origin uint32) bool {
	switch hz := s.Clock.Hz(); {
	case s.access == stoppedToSavePower:
		s.report(finding.ClockOff, origin, "has no clock while the core sleeps, so "+usbIsSilent,
			"keep its clock on for Sleep mode in the RCC, and enter Stop mode only while the bus is suspended")
	case s.closed():
		s.report(finding.ClockOff, origin, "has its pull-up on and its clock off, so "+usbIsSilent, "disconnect before turning the clock off")
	case hz == 0:
		s.report(finding.ClockOff, origin, "has no 48 MHz clock, so "+usbIsSilent, "start the PLL or the oscillator that it runs on, and start it again after Stop mode")
	case hz < usbHz-usbTolerance || hz > usbHz+usbTolerance:
		s.report(finding.USBController, origin, fmt.Sprintf("runs at %s and needs 48 MHz, so %s", megahertz(hz), usbIsSilent),
			"its clock must be within 0.25% of that; if embsim has assumed the wrong crystal, --crystal gives the real one")
	default:
		return true
	}
	return false
}

func (s *slot) reportNoUSBSupply(origin uint32) {
	s.report(finding.USBController, origin, "has no supply for its transceiver, so the host has seen no device", "turn on the clock of PWR, and set USV in PWR_CR2")
}
