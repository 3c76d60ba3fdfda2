package armv7m

// Registers of the ITM, and of the TPIU that carries its output.
const (
	itmPorts = 32

	regITMTER = 0xE0000E00
	regITMTPR = 0xE0000E40
	regITMTCR = 0xE0000E80

	regTPIUSSPSR = 0xE0040000
	regTPIUCSPSR = 0xE0040004
	regTPIUACPR  = 0xE0040010
	regTPIUSPPR  = 0xE00400F0
	regTPIUFFCR  = 0xE0040304
	regTPIUTYPE  = 0xE0040FC8
)

// Their fields and values.
const (
	itmFIFOREADY = 1 << 0
	itmITMENA    = 1 << 0

	tpiuPortSizes = 0xB   // 1, 2 and 4 bits
	tpiuType      = 0xCA0 // SWO, in either encoding
)

// itm delivers stimulus writes at once, as if to a probe that never falls
// behind. The TPIU's settings are kept, but change nothing.
type itm struct {
	ter, tpr, tcr           uint32
	cspsr, acpr, sppr, ffcr uint32
}

// reset leaves every port enabled, as a probe that captures SWO does. Most
// firmware counts on the probe for that.
func (t *itm) reset() { *t = itm{ter: ^uint32(0), tcr: itmITMENA, cspsr: 1, sppr: 1, ffcr: 0x102} }

func (t *itm) register(addr uint32) *uint32 {
	switch addr {
	case regITMTER:
		return &t.ter
	case regITMTPR:
		return &t.tpr
	case regITMTCR:
		return &t.tcr
	case regTPIUCSPSR:
		return &t.cspsr
	case regTPIUACPR:
		return &t.acpr
	case regTPIUSPPR:
		return &t.sppr
	case regTPIUFFCR:
		return &t.ffcr
	}
	return nil
}

func (t *itm) read(addr uint32) uint32 {
	switch register := t.register(addr); {
	case register != nil:
		return *register
	case addr < baseITM+4*itmPorts:
		return itmFIFOREADY
	case addr == regTPIUSSPSR:
		return tpiuPortSizes
	case addr == regTPIUTYPE:
		return tpiuType
	}
	return 0
}

// writeITM ignores what unprivileged code may not do; it does not fault.
func (c *Core) writeITM(addr uint32, size uint8, value, mask uint32, privileged bool) {
	t := &c.itm
	if port := (addr - baseITM) / 4; port < itmPorts {
		if t.tcr&itmITMENA != 0 && t.ter>>port&1 != 0 && (privileged || t.tpr>>(port/8)&1 == 0) {
			c.host.Stimulus(int(port), size, value)
		}
	} else if register := t.register(addr); register != nil && privileged {
		*register = merge(*register, value, mask)
	}
}
