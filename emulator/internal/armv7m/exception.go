package armv7m

import "github.com/embsim/embsim/emulator/cpu"

// The parts of an EXC_RETURN value (B1.5.8).
const (
	excReturnPrefix  = 0xF0000000
	excReturnBase    = 0xFFFFFFE1
	excReturnBasic   = 1 << 4 // the frame has no floating-point registers
	excReturnThread  = 1 << 3
	excReturnProcess = 1 << 2
)

// The exception frame (B1.5.7), in words.
const (
	frameR12      = 4
	frameLR       = 5
	framePC       = 6
	frameXPSR     = 7
	basicFrame    = 8
	extendedFrame = 26

	xpsrRealigned = 1 << 9
)

// Stack is the first half of taking an exception: it pushes the frame and leaves
// EXC_RETURN in LR. It reports whether it also wrote the floating-point
// registers. [Core.Vector] must follow.
func (c *Core) Stack() (pushedFP bool) {
	r := &c.s.Registers
	extended := r.Control&cpu.FPCA != 0
	realign := r.R[cpu.SP]&4 != 0 && (extended || c.scb.ccr&ccrSTKALIGN != 0)
	sp := r.R[cpu.SP]&^flag(realign, 4) - 4*frameWords(extended)
	xpsr := r.XPSR() | flag(realign, xpsrRealigned)
	frame := [basicFrame]uint32{r.R[0], r.R[1], r.R[2], r.R[3], r.R[12], r.R[cpu.LR], r.R[cpu.PC], xpsr}

	ok := c.push(sp, frame[:])
	switch {
	case !extended:
	case c.fpu.fpccr&fpccrLSPEN != 0:
		c.deferFP(sp + 4*basicFrame)
	case !c.fpu.permitted(r):
		c.Raise(cpu.Fault{Cause: cpu.NOCP})
	case ok:
		pushedFP = c.push(sp+4*basicFrame, c.fpContext())
	}
	r.R[cpu.SP] = sp
	r.R[cpu.LR] = excReturnBase | flag(!extended, excReturnBasic) | flag(r.IPSR == 0, excReturnThread) |
		flag(r.OnProcessStack(), excReturnProcess)
	return pushedFP
}

func frameWords(extended bool) uint32 {
	if extended {
		return extendedFrame
	}
	return basicFrame
}

func (c *Core) push(addr uint32, words []uint32) bool {
	fault, ok := c.storeWords(addr, words, c.s.Privileged())
	if !ok {
		c.Raise(during(fault, cpu.MSTKERR, cpu.STKERR))
	}
	return ok
}

// during renames the fault of a data access that exception handling made.
func during(f cpu.Fault, memManage, bus cpu.Cause) cpu.Fault {
	if f.Cause == cpu.DACCVIOL {
		f.Cause = memManage
	} else {
		f.Cause = bus
	}
	return f
}

// Vector is the second half of taking an exception (B1.5.6). It enters the one
// that is now the most urgent, which may have arrived after the frame was
// pushed, and returns it. It returns 0 if the core locks up instead.
func (c *Core) Vector() cpu.Exception {
	e := c.nvic.next
	if e == 0 {
		return 0
	}
	handler, ok := c.host.Read(c.scb.vtor+4*uint32(e), 4)
	if !ok {
		fault := cpu.Fault{Cause: cpu.VECTTBL, Addr: c.scb.vtor + 4*uint32(e)}
		if e <= cpu.HardFault {
			c.report(fault, 0)
			return 0
		}
		c.Raise(fault)
		return c.Vector()
	}
	r := &c.s.Registers
	r.SelectStack(false)
	r.Jump(handler)
	r.IPSR = e
	r.Control &^= cpu.FPCA
	r.Exclusive = false
	r.Event = true
	c.nvic.pending.remove(e)
	c.nvic.active.add(e)
	c.prioritise()
	c.Refresh()
	return e
}

// Returning reports whether the last branch asked for an exception return.
func (c *Core) Returning() bool { return c.s.R[cpu.PC] >= excReturnPrefix && c.s.IPSR != 0 }

// An Outcome is what becomes of an exception return.
type Outcome uint8

// The outcomes. After TailChained and Restacked, [Core.Vector] must follow.
const (
	Returned    Outcome = iota
	ReturnedFP          // and popped the floating-point registers
	TailChained         // the frame stays, for a pending exception or a fault
	Restacked           // the frame was popped, found wrong and pushed again
)

// Return performs the exception return that the PC asks for (B1.5.8).
func (c *Core) Return() Outcome {
	r := &c.s.Registers
	excReturn := r.R[cpu.PC] | flag(r.Thumb, 1)
	toThread, process := excReturn&excReturnThread != 0, excReturn&excReturnProcess != 0
	legal := c.nvic.active.has(r.IPSR) && excReturn&3 == 1 && (toThread || !process) &&
		(!toThread || c.nvic.active.count() == 1 || c.scb.ccr&ccrNONBASETHRDENA != 0)
	c.deactivate()

	r.R[cpu.LR] = excReturn
	if !legal {
		c.Raise(cpu.Fault{Cause: cpu.INVPC, Addr: excReturn})
	}
	if !legal || c.Preempted() {
		return TailChained
	}
	outcome := c.unstack(excReturn)
	if outcome != TailChained && toThread != (r.IPSR == 0) {
		c.Raise(cpu.Fault{Cause: cpu.INVPC, Addr: excReturn})
		c.Stack()
		r.R[cpu.LR] = excReturn
		return Restacked
	}
	return outcome
}

func (c *Core) deactivate() {
	e := c.s.IPSR
	if e != cpu.NMI {
		c.s.Faultmask = false
	}
	if c.nvic.active.has(e) {
		c.nvic.active.remove(e)
		if e != cpu.NMI && c.nvic.level.has(e) {
			c.Pend(e)
		}
	}
	c.prioritise()
}

func (c *Core) unstack(excReturn uint32) Outcome {
	r := &c.s.Registers
	process := excReturn&excReturnProcess != 0
	extended := excReturn&excReturnBasic == 0 && c.config.FPU
	popFP := extended && c.fpu.fpccr&fpccrLSPACT == 0
	privileged := excReturn&excReturnThread == 0 || r.Control&cpu.NPRIV == 0
	sp := *r.StackPointer(process)

	var buffer [basicFrame + fpContextWords]uint32
	frame := buffer[:basicFrame]
	if popFP {
		if !c.fpu.permittedTo(privileged) {
			c.Raise(cpu.Fault{Cause: cpu.NOCP})
			return TailChained
		}
		frame = buffer[:]
	}
	if fault, ok := c.loadWords(sp, frame, privileged); !ok {
		c.Raise(during(fault, cpu.MUNSTKERR, cpu.UNSTKERR))
		return TailChained
	}

	realign := frame[frameXPSR]&xpsrRealigned != 0 && (extended || c.scb.ccr&ccrSTKALIGN != 0)
	r.SelectStack(process)
	r.R[cpu.SP] = (sp + 4*frameWords(extended)) | flag(realign, 4)
	copy(r.R[:4], frame)
	r.R[12], r.R[cpu.LR], r.R[cpu.PC] = frame[frameR12], frame[frameLR], frame[framePC]&^1
	r.SetXPSR(frame[frameXPSR])
	r.Control = r.Control&^cpu.FPCA | uint8(flag(extended, cpu.FPCA))
	r.Exclusive = false
	r.Event = true
	if extended {
		c.fpu.fpccr &^= fpccrLSPACT
	}
	c.Refresh()
	if !popFP {
		return Returned
	}
	copy(r.S[:], frame[basicFrame:][:fpSavedSingles])
	r.FPSCR = frame[basicFrame+fpSavedSingles] & fpscrMask
	return ReturnedFP
}

// SleepsOnExit reports whether the core goes to sleep, having just returned
// from an exception.
func (c *Core) SleepsOnExit() bool { return c.scb.scr&scrSLEEPONEXIT != 0 && c.s.IPSR == 0 }
