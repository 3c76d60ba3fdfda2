package armv7m

// PeekPrivate is [Core.ReadPrivate] for a debugger, whose read of SYST_CSR leaves
// COUNTFLAG set (B3.3.3).
func (c *Core) PeekPrivate(addr uint32, size uint8) (uint32, bool) {
	if addr&^3 != regSYSTCSR {
		return c.ReadPrivate(addr, size, true)
	}
	c.sysTick.settle()
	return c.sysTick.csr >> (addr % 4 * 8) & sizeMask(size), true
}
