package armv7m

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
)

// Registers of SysTick (B3.3.2).
const (
	regSYSTCSR   = 0xE000E010
	regSYSTRVR   = 0xE000E014
	regSYSTCVR   = 0xE000E018
	regSYSTCALIB = 0xE000E01C
)

// Their fields.
const (
	systENABLE    = 1 << 0
	systTICKINT   = 1 << 1
	systCLKSOURCE = 1 << 2
	systCOUNTFLAG = 1 << 16
	systRELOAD    = 0xFFFFFF
	systNOREF     = 1 << 31
)

// A source is a clock that SysTick can count, with the event of reaching zero.
type source struct {
	clock *clock.Clock
	zero  *clock.Event
}

type sysTick struct {
	core, reference source

	csr, reload uint32
	value       uint32 // at the tick settledAt
	settledAt   uint64
	halted      bool // the chip has stopped its clock
}

func (t *sysTick) init(core, reference *clock.Clock, interrupt func()) {
	fire := func() {
		t.settle()
		t.schedule()
		if t.csr&systTICKINT != 0 {
			interrupt()
		}
	}
	t.core = source{core, core.NewEvent(clock.Effect(cpu.SysTick), fire)}
	if reference != nil {
		t.reference = source{reference, reference.NewEvent(clock.Effect(cpu.SysTick), fire)}
	}
}

func (t *sysTick) reset() {
	t.csr = flag(t.reference.clock == nil, systCLKSOURCE)
	t.reload = 0
	t.value = 0
	t.schedule()
}

func (t *sysTick) source() source {
	if t.csr&systCLKSOURCE != 0 {
		return t.core
	}
	return t.reference
}

func (t *sysTick) counting() bool { return t.csr&systENABLE != 0 && !t.halted }

// ticksToZero returns the time until the counter next goes from 1 to 0, or 0 if it never will.
func (t *sysTick) ticksToZero() uint64 {
	if t.value == 0 && t.reload != 0 {
		return uint64(t.reload) + 1
	}
	return uint64(t.value)
}

// settle brings the counter and COUNTFLAG up to the present.
func (t *sysTick) settle() {
	now := t.source().clock.Now()
	elapsed := now - t.settledAt
	t.settledAt = now
	if !t.counting() {
		return
	}
	if toZero := t.ticksToZero(); toZero != 0 && elapsed >= toZero {
		t.csr |= systCOUNTFLAG
	}
	if elapsed <= uint64(t.value) {
		t.value -= uint32(elapsed)
	} else {
		t.value = t.reload - uint32((elapsed-uint64(t.value)-1)%(uint64(t.reload)+1))
	}
}

// schedule starts from the settled state, on whichever clock is selected now.
func (t *sysTick) schedule() {
	t.core.zero.Cancel()
	if t.reference.zero != nil {
		t.reference.zero.Cancel()
	}
	t.settledAt = t.source().clock.Now()
	if t.csr&systTICKINT != 0 {
		t.awaitZero()
	}
}

// awaitZero makes an event of the next time that the counter reaches zero.
func (t *sysTick) awaitZero() {
	if toZero, zero := t.ticksToZero(), t.source().zero; t.counting() && toZero != 0 && !zero.Scheduled() {
		zero.At(t.settledAt + toZero)
	}
}

func (t *sysTick) read(addr, calib uint32) uint32 {
	t.settle()
	switch addr {
	case regSYSTCSR:
		csr := t.csr
		t.csr &^= systCOUNTFLAG
		t.awaitZero() // so that a delay loop, which polls COUNTFLAG, can be skipped
		return csr
	case regSYSTRVR:
		return t.reload
	case regSYSTCVR:
		return t.value
	default:
		return calib | flag(t.reference.clock == nil, systNOREF)
	}
}

func (t *sysTick) write(addr, value, mask uint32) {
	t.settle()
	switch addr {
	case regSYSTCSR:
		t.csr = merge(t.csr, value, mask&(systENABLE|systTICKINT|flag(t.reference.clock != nil, systCLKSOURCE)))
	case regSYSTRVR:
		t.reload = merge(t.reload, value, mask&systRELOAD)
	case regSYSTCVR:
		t.value, t.csr = 0, t.csr&^systCOUNTFLAG
	}
	t.schedule()
}

// Gate stops or restarts the clock of SysTick and CYCCNT, as some chips do in sleep.
func (c *Core) Gate(halted bool) {
	c.sysTick.settle()
	c.sysTick.halted = halted
	c.sysTick.schedule()
	c.dwt.settle()
	c.dwt.halted = halted
}
