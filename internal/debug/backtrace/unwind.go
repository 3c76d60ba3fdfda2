// Package backtrace recovers the chain of calls from a core's registers and
// stack, through exception frames, and names it from the ELF's debug information.
//
// It only reads. It knows nothing of why a chain is wanted, nor of tasks.
package backtrace

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
)

// MaxFrames bounds a backtrace, and with it the walk of a corrupt stack.
const MaxFrames = 1000

// Memory is the firmware's memory as a debugger sees it.
type Memory interface {
	Read32(addr uint32) (uint32, bool)
}

// A Site is where one frame of the stack stands in its code.
type Site struct {
	// Addr is an address within the instruction: the call, for a frame that
	// waits for a return. PC is where the frame will go on.
	Addr, PC uint32
	// The frame reaches from SP up to CFA, the canonical frame address, which is 0 if it is not known.
	SP, CFA uint32
	// Preempted is the exception that stopped the frame, if it made no call.
	Preempted cpu.Exception
	// Process says that the frame is on the process stack.
	Process bool
}

// An Unwinder walks the stacks of one machine.
type Unwinder struct {
	image  *firmware.Image
	others []*firmware.Image
	memory Memory
	rows   map[uint32]*row `snapshot:"-"` // a cache of the ELF's; nil where it has none
}

// New returns an Unwinder for image, which runs in memory. The others are
// programs that are in memory too, such as a bootloader whose code image may call.
func New(image *firmware.Image, memory Memory, others ...*firmware.Image) *Unwinder {
	return &Unwinder{image: image, others: others, memory: memory, rows: make(map[uint32]*row)}
}

// Image returns the image that the Unwinder is for.
func (u *Unwinder) Image() *firmware.Image { return u.image }

// imageAt returns the image whose code is at addr, or else the Unwinder's own.
func (u *Unwinder) imageAt(addr uint32) *firmware.Image {
	for _, other := range u.others {
		if other.IsConstant(uint64(addr)) && u.image.SectionAt(uint64(addr)) == nil {
			return other
		}
	}
	return u.image
}

// A cursor holds the registers of one frame.
type cursor struct {
	r    [16]uint32
	psp  uint32
	ipsr cpu.Exception
	// calling says that the frame has made a call, which overwrote its LR.
	calling bool
	// preempted is the exception that stopped the frame, which then has the xpsr that was stacked.
	preempted cpu.Exception
	xpsr      uint32

	process bool
}

func (c *cursor) site() Site {
	s := Site{Addr: c.r[cpu.PC], PC: c.r[cpu.PC], SP: c.r[cpu.SP], Preempted: c.preempted, Process: c.process}
	if c.calling {
		s.Addr--
	}
	return s
}

// Walk appends the frames of the stack to sites, innermost first, until it
// holds limit of them or no caller can be found. It names nothing, so it is
// cheap enough to call while firmware runs.
func (u *Unwinder) Walk(sites []Site, regs *cpu.Registers, limit int) []Site {
	c := u.innermost(regs)
	for more := true; more && len(sites) < limit; {
		site := c.site()
		more = u.toCaller(&c, &site)
		sites = append(sites, site)
	}
	return sites
}

// A Context is the registers of code that an exception has pre-empted.
type Context struct {
	R    [16]uint32
	XPSR uint32
	By   cpu.Exception
}

// Preempted returns the code that each active exception will return to, innermost first.
func (u *Unwinder) Preempted(regs *cpu.Registers) (contexts []Context) {
	c := u.innermost(regs)
	for range MaxFrames {
		site := c.site()
		if c.ipsr == 0 || !u.toCaller(&c, &site) {
			break
		}
		if c.preempted != 0 {
			contexts = append(contexts, Context{R: c.r, XPSR: c.xpsr, By: c.preempted})
		}
	}
	return contexts
}

func (u *Unwinder) innermost(regs *cpu.Registers) cursor {
	c := cursor{r: regs.R, psp: regs.PSP(), ipsr: regs.IPSR, process: regs.OnProcessStack()}
	if u.entering(regs) {
		u.popExceptionFrame(&c, regs.R[cpu.LR])
	}
	return c
}

// toCaller moves c from site to the frame that called it or that it pre-empted, and
// reports whether there is one. On the way it learns site's CFA.
func (u *Unwinder) toCaller(c *cursor, site *Site) bool {
	target, ok := u.leave(c, site.Addr)
	if ok || c.r[cpu.SP] > site.SP {
		site.CFA = c.r[cpu.SP]
	}
	switch {
	case !ok:
		return false
	case c.ipsr != 0 && isExceptionReturn(target):
		c.preempted = c.ipsr
		return u.popExceptionFrame(c, target)
	case u.followsCall(target):
		c.r[cpu.PC], c.calling, c.preempted = target&^1, true, 0
		return true
	}
	return false
}

// leave restores the caller's registers and returns the return address.
func (u *Unwinder) leave(c *cursor, addr uint32) (target uint32, ok bool) {
	row := u.row(addr)
	switch {
	case row == nil && !c.calling && u.justReturned(c):
		return 0, false
	case !c.calling && u.justCalled(c):
		return c.r[cpu.LR], true // a wild pointer may lead into the middle of a function, whose frame is not there
	case row == nil:
		return u.leaveByFramePointer(c, addr)
	}
	callee := c.r
	cfa := callee[row.cfaRegister] + row.cfaOffset
	if row.outermost || c.calling && !row.savesLR {
		c.r[cpu.SP] = cfa
		return 0, false
	}
	for _, rule := range row.rules {
		switch rule.Kind {
		case firmware.AtOffset:
			if c.r[rule.register], ok = u.word(cfa + uint32(rule.Offset)); !ok {
				return 0, false
			}
		case firmware.IsOffset:
			c.r[rule.register] = cfa + uint32(rule.Offset)
		case firmware.InRegister:
			c.r[rule.register] = callee[rule.Register]
		case firmware.SameValue, firmware.Undefined:
		}
	}
	c.r[cpu.SP] = cfa
	return c.r[cpu.LR], cfa > callee[cpu.SP] || cfa == callee[cpu.SP] && !c.calling
}

// justCalled reports whether the core stands where the BLX before LR has sent it.
func (u *Unwinder) justCalled(c *cursor) bool {
	before, _ := u.word(c.r[cpu.LR] - 5)
	register := before >> blxRegister & 0xF
	return before&blxMask == blx && register < cpu.LR && c.r[register]&^1 == c.r[cpu.PC]
}

// justReturned reports whether the PC was popped from the stack and lies outside the
// program. LR and the frame pointer are then left over, and lead to no caller.
func (u *Unwinder) justReturned(c *cursor) bool {
	pc := c.r[cpu.PC]
	popped, _ := u.word(c.r[cpu.SP] - 4)
	return pc != 0 && popped&^1 == pc && u.imageAt(pc).SectionAt(uint64(pc)) == nil
}

// leaveByFramePointer serves code that has no call frame information, as in
// Cargo's default release build. On Thumb targets rustc keeps r7 pointing at
// the caller's r7 and the return address.
func (u *Unwinder) leaveByFramePointer(c *cursor, addr uint32) (target uint32, ok bool) {
	const framePointer = 7
	record := c.r[framePointer]
	outer, _ := u.word(record)
	target, ok = u.word(record + 4)
	if lr := c.r[cpu.LR]; !c.calling && lr != target && u.isLeafReturn(lr, addr) {
		return lr, true
	}
	if !ok || record < c.r[cpu.SP] {
		return 0, false
	}
	c.r[framePointer], c.r[cpu.SP] = outer, record+8
	return target, true
}

// isLeafReturn reports whether lr leads out of the function at addr, and so is
// not left over from a call that the function made itself, or that its callee did.
func (u *Unwinder) isLeafReturn(lr, addr uint32) bool {
	const prologueSize = 4 // it pushes, and then points r7 at the record
	function, known := u.imageAt(addr).SymbolAt(uint64(addr))
	first, _ := u.word(uint32(function.Addr))
	recorded := first&pushRecordMask == pushRecord && addr-uint32(function.Addr) >= prologueSize
	return isExceptionReturn(lr) || u.followsCall(lr) && (!known || !recorded && !function.Contains(uint64(lr-2)))
}

// Thumb encodings (ARMv7-M ARM, A7.7), in a little-endian word. Each frame is
// tested at each new peak of the stack, which the decoder would make several times slower.
const (
	blMask, bl   = 0xD000_F800, 0xD000_F000 // A7.7.18
	blxMask, blx = 0xFF87_0000, 0x4780_0000 // A7.7.19, in the second halfword
	blxRegister  = 16 + 3

	pushRecordMask, pushRecord = 0xFF80, 0xB580 // push {..., r7, lr}
)

// followsCall reports whether target is the return address of a BL or BLX.
func (u *Unwinder) followsCall(target uint32) bool {
	before, ok := u.word(target - 5)
	return ok && target&1 != 0 && (before&blMask == bl || before&blxMask == blx)
}

// The parts of an EXC_RETURN value and of an exception frame (B1.5.6 to B1.5.8).
const (
	returnsToProcessStack = 1 << 2
	returnsBasicFrame     = 1 << 4

	stackedPC     = 0x18
	stackedXPSR   = 0x1C
	xpsrRealigned = 1 << 9
)

func isExceptionReturn(target uint32) bool {
	mode := target | returnsBasicFrame
	return mode == 0xFFFF_FFF1 || mode == 0xFFFF_FFF9 || mode == 0xFFFF_FFFD
}

// entering reports whether the core has pushed an exception frame and has yet
// to reach the handler, which is when a stack is often at its deepest.
func (u *Unwinder) entering(regs *cpu.Registers) bool {
	if !isExceptionReturn(regs.R[cpu.LR]) {
		return false
	}
	pc, _ := u.word(regs.R[cpu.SP] + stackedPC)
	xpsr, _ := u.word(regs.R[cpu.SP] + stackedXPSR)
	return pc == regs.R[cpu.PC] && xpsr&^xpsrRealigned == regs.XPSR()
}

func (u *Unwinder) popExceptionFrame(c *cursor, excReturn uint32) bool {
	frame := c.r[cpu.SP]
	if c.process = excReturn&returnsToProcessStack != 0; c.process {
		frame = c.psp
	}
	for i, register := range [...]int{0, 1, 2, 3, 12, cpu.LR, cpu.PC} {
		c.r[register], _ = u.word(frame + 4*uint32(i))
	}
	xpsr, ok := u.word(frame + stackedXPSR)
	c.r[cpu.SP] = frame + cpu.FrameSize(excReturn)
	if xpsr&xpsrRealigned != 0 {
		c.r[cpu.SP] += 4
	}
	var stacked cpu.Registers
	stacked.SetXPSR(xpsr)
	c.ipsr, c.xpsr, c.calling = stacked.IPSR, xpsr&^xpsrRealigned, false
	return ok
}

func (u *Unwinder) word(addr uint32) (uint32, bool) { return u.memory.Read32(addr) }
