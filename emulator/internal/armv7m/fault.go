package armv7m

import "github.com/embsim/embsim/emulator/cpu"

// Bits of the fault status registers that are no [cpu.Cause] (B3.2.15, B3.2.16).
const (
	cfsrMMARVALID = 1 << 7
	cfsrBFARVALID = 1 << 15
	hfsrVECTTBL   = 1 << 1
	hfsrFORCED    = 1 << 30
)

// Raise records a synchronous fault and makes its exception pending. One that
// cannot be taken at once escalates to HardFault, and if that cannot either,
// the core locks up (B1.5.4, B1.5.15).
func (c *Core) Raise(f cpu.Fault) {
	c.escalate(f, c.CouldPreempt(f.Cause.Exception(), false), c.CouldPreempt(cpu.HardFault, false))
}

func (c *Core) escalate(f cpu.Fault, ownReady, hardFaultReady bool) {
	switch {
	case ownReady:
		c.report(f, f.Cause.Exception())
	case hardFaultReady:
		c.scb.hfsr |= hfsrFORCED
		c.report(f, cpu.HardFault)
	default:
		c.report(f, 0)
	}
}

func (c *Core) report(f cpu.Fault, taken cpu.Exception) {
	c.record(f)
	if taken != 0 {
		c.Pend(taken)
	}
	f.PC, f.Taken = c.s.R[cpu.PC], taken
	c.host.Faulted(f)
}

// ignores reports whether CCR.BFHFNMIGN lets an instruction go on after its access
// has failed. The status bits are set even so, which is how firmware probes for
// memory (B1.5.15).
func (c *Core) ignores(f cpu.Fault) bool {
	if f.Cause != cpu.PRECISERR || c.scb.ccr&ccrBFHFNMIGN == 0 || c.executionPriority(false) >= 0 {
		return false
	}
	c.record(f)
	return true
}

// record sets a fault's status bits and address register.
func (c *Core) record(f cpu.Fault) {
	switch f.Cause {
	case cpu.DACCVIOL:
		c.scb.cfsr, c.scb.faultAddr = c.scb.cfsr&^cfsrBFARVALID|cfsrMMARVALID, f.Addr
	case cpu.PRECISERR:
		c.scb.cfsr, c.scb.faultAddr = c.scb.cfsr&^cfsrMMARVALID|cfsrBFARVALID, f.Addr
	case cpu.VECTTBL:
		c.scb.hfsr |= hfsrVECTTBL
	default:
	}
	c.scb.cfsr |= 1 << f.Cause // nothing, for a cause beyond the CFSR
}

// SupervisorCall raises SVCall. The PC must already be past the SVC.
func (c *Core) SupervisorCall() {
	if c.CouldPreempt(cpu.SVCall, false) {
		c.Pend(cpu.SVCall)
	} else {
		c.Raise(cpu.Fault{Cause: cpu.MaskedSVC})
	}
}
