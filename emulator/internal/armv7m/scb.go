package armv7m

import "github.com/embsim/embsim/emulator/cpu"

// Registers of the system control space (B3.2.2) and of core debug (C1.6).
const (
	regICTR  = 0xE000E004
	regACTLR = 0xE000E008
	regCPUID = 0xE000ED00
	regICSR  = 0xE000ED04
	regVTOR  = 0xE000ED08
	regAIRCR = 0xE000ED0C
	regSCR   = 0xE000ED10
	regCCR   = 0xE000ED14
	regSHPR1 = 0xE000ED18
	regSHPR2 = 0xE000ED1C
	regSHPR3 = 0xE000ED20
	regSHCSR = 0xE000ED24
	regCFSR  = 0xE000ED28
	regHFSR  = 0xE000ED2C
	regMMFAR = 0xE000ED34
	regBFAR  = 0xE000ED38
	regPFR0  = 0xE000ED40
	regISAR4 = 0xE000ED70
	regDHCSR = 0xE000EDF0
	regDEMCR = 0xE000EDFC
	regSTIR  = 0xE000EF00
)

// Fields of those registers.
const (
	actlrMask   = 0x007 // DISMCYCINT, DISDEFWBUF, DISFOLD
	actlrMaskFP = 0x300 // DISFPCA, DISOOFP

	icsrRETTOBASE   = 1 << 11
	icsrVECTPENDING = 12
	icsrISRPENDING  = 1 << 22
	icsrPENDSTCLR   = 1 << 25
	icsrPENDSTSET   = 1 << 26
	icsrPENDSVCLR   = 1 << 27
	icsrPENDSVSET   = 1 << 28
	icsrNMIPENDSET  = 1 << 31

	vtorMask = 0xFFFFFF80

	aircrVECTRESET     = 1 << 0
	aircrVECTCLRACTIVE = 1 << 1
	aircrSYSRESETREQ   = 1 << 2
	aircrPRIGROUP      = 8
	aircrVECTKEY       = 0x05FA
	aircrVECTKEYSTAT   = 0xFA05 << 16

	scrSLEEPONEXIT = 1 << 1
	scrSLEEPDEEP   = 1 << 2
	scrSEVONPEND   = 1 << 4

	ccrNONBASETHRDENA = 1 << 0
	ccrUSERSETMPEND   = 1 << 1
	ccrUNALIGNTRP     = 1 << 3
	ccrDIV0TRP        = 1 << 4
	ccrBFHFNMIGN      = 1 << 8
	ccrSTKALIGN       = 1 << 9
	ccrMask           = ccrNONBASETHRDENA | ccrUSERSETMPEND | ccrUNALIGNTRP | ccrDIV0TRP | ccrBFHFNMIGN | ccrSTKALIGN

	// embsim answers BKPT as a probe does, and firmware asks before it uses one.
	dhcsrDEBUGEN = 1 << 0

	stirINTID = 0x1FF
)

type scb struct {
	actlr, vtor, scr, ccr uint32
	cfsr, hfsr            uint32
	faultAddr             uint32 // MMFAR and BFAR are one register (Cortex-M4 TRM, 4.1)
}

// SleepsDeeply reports whether SCR.SLEEPDEEP is set.
func (c *Core) SleepsDeeply() bool { return c.scb.scr&scrSLEEPDEEP != 0 }

// readSCS reads a word of the system control space. What is reserved reads as 0.
func (c *Core) readSCS(addr uint32) uint32 {
	switch {
	case regSYSTCSR <= addr && addr <= regSYSTCALIB:
		return c.sysTick.read(addr, c.config.SysTickCalib)
	case regISER <= addr && addr < nvicEnd:
		return c.readNVIC(addr)
	case regMPUTYPE <= addr && addr < mpuEnd:
		return c.mpu.read(addr, c.config.MPURegions)
	case regPFR0 <= addr && addr <= regISAR4:
		return featureRegisters(c.config.DSP)[(addr-regPFR0)/4]
	}
	switch addr {
	case regICTR:
		return uint32(c.config.IRQs-1) / 32
	case regACTLR:
		return c.scb.actlr
	case regCPUID:
		return c.config.CPUID
	case regICSR:
		return c.readICSR()
	case regVTOR:
		return c.scb.vtor
	case regAIRCR:
		return aircrVECTKEYSTAT | uint32(c.nvic.prigroup)<<aircrPRIGROUP
	case regSCR:
		return c.scb.scr
	case regCCR:
		return c.scb.ccr
	case regSHPR1, regSHPR2, regSHPR3:
		p := c.nvic.priorities[firstInSHPR(addr):]
		return uint32(p[0]) | uint32(p[1])<<8 | uint32(p[2])<<16 | uint32(p[3])<<24
	case regSHCSR:
		return c.readSHCSR()
	case regCFSR:
		return c.scb.cfsr
	case regHFSR:
		return c.scb.hfsr
	case regMMFAR, regBFAR:
		return c.scb.faultAddr
	case regDHCSR:
		return dhcsrDEBUGEN
	case regDEMCR:
		return c.dwt.demcr
	}
	return c.readFPU(addr)
}

// writeSCS writes the bytes of a word that mask selects. The rest of value is 0.
func (c *Core) writeSCS(addr, value, mask uint32) {
	switch {
	case regSYSTCSR <= addr && addr <= regSYSTCALIB:
		c.sysTick.write(addr, value, mask)
	case regISER <= addr && addr < nvicEnd:
		c.writeNVIC(addr, value, mask)
	case regMPUTYPE <= addr && addr < mpuEnd:
		c.mpu.write(addr, value, mask, c.config.MPURegions)
		c.Reconfigured = true
	default:
		c.writeSCB(addr, value, mask)
	}
}

func (c *Core) writeSCB(addr, value, mask uint32) {
	switch addr {
	case regACTLR:
		c.scb.actlr = merge(c.scb.actlr, value, mask&(actlrMask|flag(c.config.FPU, actlrMaskFP)))
		c.Reconfigured = true
	case regICSR:
		c.writeICSR(value)
	case regVTOR:
		c.scb.vtor = merge(c.scb.vtor, value, mask&vtorMask)
	case regAIRCR:
		c.writeAIRCR(value)
	case regSCR:
		c.scb.scr = merge(c.scb.scr, value, mask&(scrSLEEPONEXIT|scrSLEEPDEEP|scrSEVONPEND))
	case regCCR:
		c.scb.ccr, c.Reconfigured = merge(c.scb.ccr, value, mask&ccrMask), true
	case regSHPR1, regSHPR2, regSHPR3:
		c.writeSHPR(firstInSHPR(addr), value, mask)
	case regSHCSR:
		c.writeSHCSR(merge(c.readSHCSR(), value, mask))
	case regCFSR:
		c.scb.cfsr &^= value
	case regHFSR:
		c.scb.hfsr &^= value
	case regMMFAR, regBFAR:
		c.scb.faultAddr = merge(c.scb.faultAddr, value, mask)
	case regDEMCR:
		c.writeDWT(addr, value, mask)
	case regSTIR:
		if irq := int(value & stirINTID); irq < c.config.IRQs {
			c.Pend(cpu.IRQ(irq))
		}
	default:
		c.writeFPU(addr, value, mask)
	}
}

func (c *Core) readICSR() uint32 {
	n := &c.nvic
	external := n.pending
	external[0] &^= 1<<cpu.FirstIRQ - 1
	// VECTPENDING heeds BASEPRI and FAULTMASK, but not PRIMASK (DUI 0553, 4.3.3).
	masked := c.s.Faultmask && n.nextPriority >= priorityHardFault ||
		c.s.Basepri != 0 && n.nextPriority >= n.group(int(c.s.Basepri))
	return uint32(c.s.IPSR) | flag(n.active.count() <= 1, icsrRETTOBASE) | flag(!masked, uint32(n.next)<<icsrVECTPENDING) |
		flag(external != set{}, icsrISRPENDING) | flag(n.pending.has(cpu.SysTick), icsrPENDSTSET) |
		flag(n.pending.has(cpu.PendSV), icsrPENDSVSET) | flag(n.pending.has(cpu.NMI), icsrNMIPENDSET)
}

func (c *Core) writeICSR(value uint32) {
	for _, f := range [...]struct {
		e          cpu.Exception
		set, clear uint32
	}{{cpu.NMI, icsrNMIPENDSET, 0}, {cpu.PendSV, icsrPENDSVSET, icsrPENDSVCLR}, {cpu.SysTick, icsrPENDSTSET, icsrPENDSTCLR}} {
		if value&f.set != 0 {
			c.Pend(f.e)
		} else if value&f.clear != 0 {
			c.unpend(f.e)
		}
	}
}

func (c *Core) writeAIRCR(value uint32) {
	if value>>16 != aircrVECTKEY {
		return
	}
	c.nvic.prigroup = uint8(value >> aircrPRIGROUP & 7)
	c.prioritise()
	if value&aircrSYSRESETREQ != 0 {
		c.host.ResetRequested()
	} else if value&(aircrVECTRESET|aircrVECTCLRACTIVE) != 0 { // which are for a debugger, with the core halted
		c.host.Unmodelled("a reset of the core alone", regAIRCR, true)
	}
}

func firstInSHPR(addr uint32) cpu.Exception { return cpu.MemManage + cpu.Exception(addr-regSHPR1) }

func (c *Core) writeSHPR(first cpu.Exception, value, mask uint32) {
	const configurable = 1<<cpu.MemManage | 1<<cpu.BusFault | 1<<cpu.UsageFault | 1<<cpu.SVCall |
		1<<cpu.DebugMonitor | 1<<cpu.PendSV | 1<<cpu.SysTick
	for i := range cpu.Exception(4) {
		if uint32(configurable)>>(first+i)&1 != 0 {
			c.setPriority(first+i, value>>(8*i), mask>>(8*i))
		}
	}
	c.prioritise()
}

// An shcsrBit is a bit of the SHCSR, which shows one exception in one set (B3.2.13).
type shcsrBit struct {
	bit uint8
	set *set
	e   cpu.Exception
}

func (n *nvic) shcsr() [14]shcsrBit {
	return [...]shcsrBit{
		{0, &n.active, cpu.MemManage},
		{1, &n.active, cpu.BusFault},
		{3, &n.active, cpu.UsageFault},
		{7, &n.active, cpu.SVCall},
		{8, &n.active, cpu.DebugMonitor},
		{10, &n.active, cpu.PendSV},
		{11, &n.active, cpu.SysTick},
		{12, &n.pending, cpu.UsageFault},
		{13, &n.pending, cpu.MemManage},
		{14, &n.pending, cpu.BusFault},
		{15, &n.pending, cpu.SVCall},
		{16, &n.enabled, cpu.MemManage},
		{17, &n.enabled, cpu.BusFault},
		{18, &n.enabled, cpu.UsageFault},
	}
}

func (c *Core) readSHCSR() (value uint32) {
	for _, b := range c.nvic.shcsr() {
		value |= flag(b.set.has(b.e), 1<<b.bit)
	}
	return value
}

func (c *Core) writeSHCSR(value uint32) {
	for _, b := range c.nvic.shcsr() {
		b.set.put(b.e, value>>b.bit&1 != 0)
	}
	c.prioritise()
}

// featureRegisters returns ID_PFR0 to ID_ISAR4, from the Technical Reference
// Manuals of the Cortex-M4 and, without DSP, the Cortex-M3.
func featureRegisters(dsp bool) [13]uint32 {
	if dsp {
		return [...]uint32{0x30, 0x200, 0x00100000, 0, 0x00100030, 0, 0x01000000, 0, 0x01141110, 0x02112000, 0x21232231, 0x01111131, 0x01310132}
	}
	return [...]uint32{0x30, 0x200, 0x00100000, 0, 0x00100030, 0, 0x01000000, 0, 0x01100110, 0x02111000, 0x21112231, 0x01111110, 0x01310132}
}
