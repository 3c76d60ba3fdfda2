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
	regTPIUFFSR  = 0xE0040300
	regTPIUFFCR  = 0xE0040304
	regTPIUTYPE  = 0xE0040FC8
)

// Their fields and values.
const (
	itmFIFOREADY = 1 << 0
	itmITMENA    = 1 << 0
	itmPRIVMASK  = 0xF

	tpiuPortSizes = 0xB    // 1, 2 and 4 bits
	tpiuNonStop   = 1 << 3 // the formatter cannot be stopped
	tpiuType      = 0xCA0  // SWO, in either encoding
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
	case addr == regTPIUFFSR:
		return tpiuNonStop
	case addr == regTPIUTYPE:
		return tpiuType
	}
	return 0
}

// open returns the ports that code may write to and enable. Each bit of TPR keeps
// eight of them for privileged code.
func (t *itm) open(privileged bool) (ports uint32) {
	for group := range itmPorts / 8 {
		ports |= flag(privileged || t.tpr>>group&1 == 0, 0xFF<<(8*group))
	}
	return ports
}

// writeITM ignores what unprivileged code may not do; it does not fault (Cortex-M4 TRM, 10.2).
func (c *Core) writeITM(addr uint32, size uint8, value, mask uint32, privileged bool) {
	t := &c.itm
	switch port, register := (addr-baseITM)/4, t.register(addr); {
	case port < itmPorts:
		if t.tcr&itmITMENA != 0 && (t.ter&t.open(privileged))>>port&1 != 0 {
			c.host.Stimulus(int(port), size, value)
		}
	case addr == regITMTER:
		t.ter = merge(t.ter, value, mask&t.open(privileged))
	case register != nil && privileged:
		*register = merge(*register, value, mask)
		t.tpr &= itmPRIVMASK
	}
}
