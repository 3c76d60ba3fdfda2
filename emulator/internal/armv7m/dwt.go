package armv7m

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/timing"
)

// Registers of the DWT.
const (
	regDWTCTRL  = 0xE0001000
	regCYCCNT   = 0xE0001004
	regCPICNT   = 0xE0001008
	regEXCCNT   = 0xE000100C
	regSLEEPCNT = 0xE0001010
	regLSUCNT   = 0xE0001014
	regFOLDCNT  = 0xE0001018
	regPCSR     = 0xE000101C
	regCOMP0    = 0xE0001020 // COMP, MASK and FUNCTION, for each comparator
	dwtCompEnd  = 0xE0001060
)

// Their fields, and those of DEMCR (C1.6.5).
const (
	dwtCYCCNTENA = 1 << 0
	dwtCPIEVTENA = 1 << 17 // the enables of the other counters follow, in order
	dwtEVTENA    = 0x1F * dwtCPIEVTENA
	dwtCtrlMask  = 0x007F1FFF
	dwtNUMCOMP   = 4 << 28

	dwtComparatorSize = 16
	dwtFUNCTION       = 8

	demcrMonitor = 7 << 16 // MON_EN, MON_PEND and MON_STEP
	demcrTRCENA  = 1 << 24
	demcrMask    = 0x010F07F1
)

const eventCounters = (regFOLDCNT-regCPICNT)/4 + 1

type dwt struct {
	cycles *clock.Clock

	demcr, ctrl uint32
	cyccnt      uint32 // at the cycle settledAt
	settledAt   uint64
	halted      bool
	events      [eventCounters]uint8
	comparators [(dwtCompEnd - regCOMP0) / 4]uint32
}

func (d *dwt) reset() { *d = dwt{cycles: d.cycles} }

func (d *dwt) enabled(counters uint32) bool { return d.demcr&demcrTRCENA != 0 && d.ctrl&counters != 0 }

func (d *dwt) countsEvents() bool { return d.enabled(dwtEVTENA) }

func (d *dwt) settle() {
	now := d.cycles.Now()
	if d.enabled(dwtCYCCNTENA) && !d.halted {
		d.cyccnt += uint32(now - d.settledAt)
	}
	d.settledAt = now
}

func (d *dwt) count(register uint32, n uint8) {
	if i := (register - regCPICNT) / 4; d.enabled(dwtCPIEVTENA << i) {
		d.events[i] += n
	}
}

// Count adds to the DWT's event counters.
func (c *Core) Count(e timing.Events) {
	c.dwt.count(regCPICNT, e.CPI)
	c.dwt.count(regEXCCNT, e.Exc)
	c.dwt.count(regLSUCNT, e.LSU)
	c.dwt.count(regFOLDCNT, e.Fold)
}

// CountSleep adds cycles to SLEEPCNT.
func (c *Core) CountSleep(cycles uint64) { c.dwt.count(regSLEEPCNT, uint8(cycles)) }

func (c *Core) readDWT(addr uint32) uint32 {
	d := &c.dwt
	switch {
	case addr == regPCSR:
		return c.s.R[cpu.PC]
	case addr == regDWTCTRL:
		return dwtNUMCOMP | d.ctrl
	case addr == regCYCCNT:
		d.settle()
		return d.cyccnt
	case addr <= regFOLDCNT:
		return uint32(d.events[(addr-regCPICNT)/4])
	case regCOMP0 <= addr && addr < dwtCompEnd:
		return d.comparators[(addr-regCOMP0)/4]
	}
	return 0
}

// writeDWT also takes DEMCR, whose TRCENA powers the unit.
func (c *Core) writeDWT(addr, value, mask uint32) {
	d := &c.dwt
	d.settle()
	switch {
	case addr == regDEMCR:
		d.demcr, c.Reconfigured = merge(d.demcr, value, mask&demcrMask), true
		if value&demcrMonitor != 0 {
			c.host.Unmodelled("DebugMonitor", addr, true)
		}
	case addr == regDWTCTRL:
		for i := range d.events { // enabling an event counter clears it
			if value&^d.ctrl&(dwtCPIEVTENA<<i) != 0 {
				d.events[i] = 0
			}
		}
		d.ctrl, c.Reconfigured = merge(d.ctrl, value, mask&dwtCtrlMask), true
	case addr == regCYCCNT:
		d.cyccnt = merge(d.cyccnt, value, mask)
	case addr <= regFOLDCNT:
		counter := &d.events[(addr-regCPICNT)/4]
		*counter = uint8(merge(uint32(*counter), value, mask))
	case regCOMP0 <= addr && addr < dwtCompEnd:
		register := &d.comparators[(addr-regCOMP0)/4]
		*register = merge(*register, value, mask)
		if addr%dwtComparatorSize == dwtFUNCTION && value != 0 {
			c.host.Unmodelled("DWT comparator", addr, true)
		}
	}
}
