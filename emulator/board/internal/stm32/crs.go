package stm32

import "github.com/embsim/embsim/emulator/device"

// crs is the clock recovery system (RM0440, 8), which trims the HSI48 to the USB host's frames. That
// oscillator is exact here, so there is nothing to trim, and the system's flags are not modelled.
type crs struct {
	*slot
	crsState
}

type crsState struct{ cr, cfgr uint32 }

func newCRS(s *slot) *crs {
	const interrupts, softwareSync = 0xF, 1 << 7
	c := &crs{slot: s}
	device.Keep(s.Block, &c.crsState)
	s.declare([]device.Register{
		{Name: "CR", Reset: 0x2000, Value: &c.cr, Fields: rules{lacks(interrupts, "interrupts"), writeOnly(softwareSync)}},
		{Name: "CFGR", Reset: 0x2022BB7F, Value: &c.cfgr},
		{Name: "ICR"},
	}...)
	return c
}
