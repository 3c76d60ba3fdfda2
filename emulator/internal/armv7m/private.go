package armv7m

import "github.com/embsim/embsim/emulator/clock"

// The components on the private peripheral bus, of 4 KiB each.
const (
	baseITM      = 0xE0000000
	baseDWT      = 0xE0001000
	baseFPB      = 0xE0002000
	baseSCS      = 0xE000E000
	baseTPIU     = 0xE0040000
	baseETM      = 0xE0041000
	baseExternal = 0xE0042000 // a chip's own, up to the ROM table
	baseROMTable = 0xE00FF000
	privateEnd   = 0xE0100000

	componentSize = 0x1000
)

// IsPrivate reports whether addr is on the private peripheral bus.
func IsPrivate(addr uint32) bool { return baseITM <= addr && addr < privateEnd }

// ReadPrivate reads from the private peripheral bus.
func (c *Core) ReadPrivate(addr uint32, size uint8, privileged bool) (uint32, bool) {
	component, word := addr&^(componentSize-1), addr&^3
	if !privileged && component != baseITM {
		return 0, false
	}
	var value uint32
	switch component {
	case baseSCS:
		value = c.readSCS(word)
	case baseDWT:
		value = c.readDWT(word)
	case baseITM, baseTPIU:
		value = c.itm.read(word)
	default:
		if !c.unmodelled(addr, false) {
			return c.host.Read(addr, size)
		}
	}
	return value >> (addr % 4 * 8) & sizeMask(size), true
}

// PeekPrivate is [Core.ReadPrivate] for a debugger, whose read of SYST_CSR leaves
// COUNTFLAG set (B3.3.3).
func (c *Core) PeekPrivate(addr uint32, size uint8) (uint32, bool) {
	if addr&^3 != regSYSTCSR {
		return c.ReadPrivate(addr, size, true)
	}
	c.sysTick.settle()
	return c.sysTick.csr >> (addr % 4 * 8) & sizeMask(size), true
}

// WritePrivate writes to the private peripheral bus.
func (c *Core) WritePrivate(addr uint32, size uint8, value uint32, privileged bool) bool {
	component, word := addr&^(componentSize-1), addr&^3
	if !privileged && component != baseITM && (word != regSTIR || c.scb.ccr&ccrUSERSETMPEND == 0) {
		return false
	}
	lanes := sizeMask(size) << (addr % 4 * 8)
	placed := value << (addr % 4 * 8) & lanes
	switch component {
	case baseSCS:
		c.writeSCS(word, placed, lanes)
	case baseDWT:
		c.writeDWT(word, placed, lanes)
	case baseITM, baseTPIU:
		c.writeITM(word, size, placed, lanes, privileged)
	default:
		return c.unmodelled(addr, true) || c.host.Write(addr, size, value)
	}
	return true
}

// unmodelled reports an access to a debug component of the core that reads as
// zero here, and returns false for an address that is the chip's business.
func (c *Core) unmodelled(addr uint32, write bool) bool {
	var name string
	switch addr &^ (componentSize - 1) {
	case baseFPB:
		name = "FPB"
	case baseETM:
		name = "ETM"
	case baseROMTable:
		name = "ROM table"
	default:
		if addr >= baseExternal {
			return false
		}
		name = "reserved system space"
	}
	c.host.Unmodelled(name, addr, write)
	return true
}

func sizeMask(size uint8) uint32 { return 1<<(8*size) - 1 }

// Steady reports whether the word at addr, on the private peripheral bus, keeps
// its value until something writes it or an event fires.
func (c *Core) Steady(addr uint32) bool {
	switch addr &^ 3 {
	case regSYSTCSR:
		c.sysTick.settle()
		return c.sysTick.csr&systCOUNTFLAG == 0 && (!c.sysTick.counting() || c.sysTick.source().zero.Scheduled())
	case regSYSTCVR:
		return !c.sysTick.counting()
	case regCYCCNT:
		return !c.dwt.enabled(dwtCYCCNTENA)
	}
	return addr < regCPICNT || addr > regFOLDCNT || !c.dwt.countsEvents()
}

// Ramp returns the course of CYCCNT or of SysTick's count, if addr is that register and it is counting.
func (c *Core) Ramp(addr uint32) (ramp clock.Ramp, ok bool) {
	switch d, t := &c.dwt, &c.sysTick; {
	case addr == regCYCCNT && d.enabled(dwtCYCCNTENA) && !d.halted:
		d.settle()
		return clock.Ramp{Clock: d.cycles, Value: d.cyccnt, Since: d.settledAt, TicksPerCount: 1, Counts: ^d.cyccnt}, true
	case addr == regSYSTCVR && t.counting():
		t.settle()
		return clock.Ramp{Clock: t.source().clock, Value: t.value, Since: t.settledAt, TicksPerCount: 1, Down: true, Counts: t.value}, true
	}
	return ramp, false
}
