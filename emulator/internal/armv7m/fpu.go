package armv7m

import "github.com/embsim/embsim/emulator/cpu"

// Registers that control the FPU (B3.2.20 to B3.2.23).
const (
	regCPACR  = 0xE000ED88
	regFPCCR  = 0xE000EF34
	regFPCAR  = 0xE000EF38
	regFPDSCR = 0xE000EF3C
	regMVFR0  = 0xE000EF40
	regMVFR1  = 0xE000EF44
)

// Their fields and values.
const (
	cpacrCP10       = 20
	cpacrMask       = 0xF << cpacrCP10
	cpacrPrivileged = 1
	cpacrFull       = 3

	fpccrLSPACT = 1 << 0
	fpccrUSER   = 1 << 1
	fpccrTHREAD = 1 << 3
	fpccrHFRDY  = 1 << 4
	fpccrMMRDY  = 1 << 5
	fpccrBFRDY  = 1 << 6
	fpccrMONRDY = 1 << 8
	fpccrLSPEN  = 1 << 30
	fpccrASPEN  = 1 << 31
	fpccrStatus = fpccrLSPACT | fpccrUSER | fpccrTHREAD | fpccrHFRDY | fpccrMMRDY | fpccrBFRDY | fpccrMONRDY

	fpdscrMask = 0x07C00000
	fpscrMask  = 0xF7C0009F

	mvfr0 = 0x10110021
	mvfr1 = 0x11000011
)

// An exception frame holds s0 to s15, and then FPSCR.
const (
	fpSavedSingles = 16
	fpContextWords = fpSavedSingles + 1
)

type fpu struct {
	cpacr, fpccr, fpcar, fpdscr uint32
	context                     [fpContextWords]uint32 // room for fpContext
}

// FPUPermitted reports whether the CPACR lets the code that runs now use the FPU.
func (c *Core) FPUPermitted() bool { return c.fpu.permitted(&c.s.Registers) }

func (f *fpu) permitted(r *cpu.Registers) bool { return f.permittedTo(r.Privileged()) }

func (f *fpu) permittedTo(privileged bool) bool {
	access := f.cpacr >> cpacrCP10 & 3
	return access == cpacrFull || access == cpacrPrivileged && privileged
}

func (f *fpu) ready(r *cpu.Registers) bool {
	return f.permitted(r) && f.fpccr&fpccrLSPACT == 0 && (r.Control&cpu.FPCA != 0 || f.fpccr&fpccrASPEN == 0)
}

// PrepareFP is the manual's ExecuteFPCheck(): all that happens before a
// floating-point instruction. It reports whether it pushed registers that an
// exception entry had left for later. The instruction may go ahead if
// State.FPReady is set afterwards; otherwise a fault has been raised.
func (c *Core) PrepareFP() (stacked bool) {
	r := &c.s.Registers
	if !c.fpu.permitted(r) {
		c.Raise(cpu.Fault{Cause: cpu.NOCP})
		return false
	}
	stacked = c.fpu.fpccr&fpccrLSPACT != 0
	if stacked && !c.stackDeferredFP() {
		return true
	}
	if c.fpu.fpccr&fpccrASPEN != 0 && r.Control&cpu.FPCA == 0 {
		r.FPSCR = merge(r.FPSCR, c.fpu.fpdscr, fpdscrMask)
		r.Control |= cpu.FPCA
	}
	c.Refresh()
	return stacked
}

// deferFP is the manual's UpdateFPCCR(). It notes where the registers belong, and
// which faults the interrupted code could have taken.
func (c *Core) deferFP(addr uint32) {
	r := &c.s.Registers
	c.fpu.fpcar = addr &^ 7
	c.fpu.fpccr = c.fpu.fpccr&^fpccrStatus | fpccrLSPACT | flag(!r.Privileged(), fpccrUSER) | flag(r.IPSR == 0, fpccrTHREAD) |
		flag(c.CouldPreempt(cpu.HardFault, false), fpccrHFRDY) | flag(c.CouldPreempt(cpu.MemManage, false), fpccrMMRDY) |
		flag(c.CouldPreempt(cpu.BusFault, false), fpccrBFRDY)
}

// stackDeferredFP reports whether execution goes on. A fault here belongs to
// the interrupted code, so it waits if it cannot pre-empt the handler.
func (c *Core) stackDeferredFP() bool {
	status := c.fpu.fpccr
	if fault, ok := c.storeWords(c.fpu.fpcar, c.fpContext(), status&fpccrUSER == 0); !ok {
		ready := uint32(fpccrBFRDY)
		if fault.Cause == cpu.DACCVIOL {
			ready = fpccrMMRDY
		}
		c.escalate(during(fault, cpu.MLSPERR, cpu.LSPERR), status&ready != 0, status&fpccrHFRDY != 0)
		if c.Preempted() {
			return false
		}
	}
	c.fpu.fpccr &^= fpccrLSPACT
	return true
}

func (c *Core) fpContext() []uint32 {
	copy(c.fpu.context[:], c.s.S[:fpSavedSingles])
	c.fpu.context[fpSavedSingles] = c.s.FPSCR
	return c.fpu.context[:]
}

func (c *Core) readFPU(addr uint32) uint32 {
	if !c.config.FPU {
		return 0
	}
	switch addr {
	case regCPACR:
		return c.fpu.cpacr
	case regFPCCR:
		return c.fpu.fpccr
	case regFPCAR:
		return c.fpu.fpcar
	case regFPDSCR:
		return c.fpu.fpdscr
	case regMVFR0:
		return mvfr0
	case regMVFR1:
		return mvfr1
	}
	return 0
}

func (c *Core) writeFPU(addr, value, mask uint32) {
	if !c.config.FPU {
		return
	}
	switch addr {
	case regCPACR:
		c.fpu.cpacr = merge(c.fpu.cpacr, value, mask&cpacrMask)
	case regFPCCR:
		c.fpu.fpccr = merge(c.fpu.fpccr, value, mask&(fpccrASPEN|fpccrLSPEN|fpccrStatus))
	case regFPCAR:
		c.fpu.fpcar = merge(c.fpu.fpcar, value, mask&^7)
	case regFPDSCR:
		c.fpu.fpdscr = merge(c.fpu.fpdscr, value, mask&fpdscrMask)
	}
	c.Refresh()
}
