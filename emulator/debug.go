package emulator

import (
	"errors"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/armv7m"
)

// ErrHalted is what Run returns after [Machine.Halt].
var ErrHalted = errors.New("halted")

// Halt stops the run for a debugger. It gives way to any other cause that comes
// before Run returns, so that halting never hides how a run would have ended.
func (m *Machine) Halt() { m.Stop(ErrHalted) }

// Redirect makes a core that is not running go on at pc, out of any IT block or sleep.
func (m *Machine) Redirect(pc uint32) {
	pc &^= 1
	if pc != m.s.R[cpu.PC] {
		m.abandonTrial()
		m.wake()
		m.s.R[cpu.PC], m.s.IT = pc, 0
	}
}

// Peek is [Machine.ReadRegister] unseen by the hooks. It fails for hardware that
// is not modelled.
func (m *Machine) Peek(addr uint32, size uint8) (value uint32, ok bool) {
	ok = m.unseen(func() bool {
		if armv7m.IsPrivate(addr) {
			value, ok = m.core.PeekPrivate(addr, size)
		} else {
			value, ok = m.BusRead(addr, size)
		}
		return ok
	})
	return value, ok
}

// Poke is the counterpart of [Machine.Peek].
func (m *Machine) Poke(addr uint32, size uint8, value uint32) bool {
	m.abandonTrial()
	return m.unseen(func() bool { return m.WriteRegister(addr, size, value) })
}

func (m *Machine) unseen(access func() bool) bool {
	h, modelled := &m.hooks, true
	watches, unmodelled := h.watches, h.unmodelled
	defer func() { h.watches, h.unmodelled = watches, unmodelled }()
	h.watches, h.unmodelled = nil, nil
	h.unmodelled.add(func(Unmodelled) { modelled = false })
	return access() && modelled
}
