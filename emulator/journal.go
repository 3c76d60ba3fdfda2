package emulator

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/armv7m"
)

// A journal records what a stretch of single-stepped firmware does to the world
// outside the registers. It serves a rehearsal, which is undone, and the trial
// of a loop, which must have done nothing.
type journal struct {
	rehearsal *rehearsal // nil in a trial

	old   []savedByte // in the order of the writes
	reads []uint32    // in a trial

	polled     uint32 // the last register of a device that was read
	polls      bool
	pollsModel bool // one that was read is modelled
	unsteady   bool // a device was written, or read where it changes by itself
}

type savedByte struct {
	addr  uint32
	value byte
}

// save is called before n bytes of memory are written.
func (j *journal) save(m *Machine, addr uint32, n int) {
	for i := range uint32(n) {
		if bytes := m.mem.From(addr + i); bytes != nil {
			j.old = append(j.old, savedByte{addr + i, bytes[0]})
		}
	}
}

func (j *journal) undo(m *Machine) {
	for _, saved := range slices.Backward(j.old) {
		m.mem.Write(saved.addr, []byte{saved.value})
	}
}

// unchanged reports whether memory is as it was when the journal began.
func (j *journal) unchanged(m *Machine) bool {
	seen := map[uint32]bool{}
	for _, saved := range j.old {
		if !seen[saved.addr] && m.mem.From(saved.addr)[0] != saved.value {
			return false
		}
		seen[saved.addr] = true
	}
	return true
}

// admits is asked before each data access.
func (j *journal) admits(m *Machine, addr uint32, store bool) bool {
	if target, _, ok := m.bitBand(addr, 1); ok {
		addr = target
	}
	if !store && j.rehearsal == nil {
		j.reads = append(j.reads, addr)
	}
	if w := m.mem.Find(addr); w != nil && (!store || !w.Flash) {
		return true
	}
	if j.rehearsal != nil && j.rehearsal.polls && m.steady(addr, store) {
		return true
	}
	if m.refusedInRehearsal("a peripheral") {
		return false
	}
	if !store {
		j.polled, j.polls = addr, true
		j.pollsModel = j.pollsModel || m.bus.find(addr) != nil || armv7m.IsPrivate(addr)
	}
	j.unsteady = j.unsteady || !m.steady(addr, store)
	return true
}

// steady reports whether making an access again is sure to come out the same.
func (m *Machine) steady(addr uint32, store bool) bool {
	p := m.bus.find(addr)
	switch {
	case p != nil:
		return !store && p.steady(addr)
	case armv7m.IsPrivate(addr):
		return !store && m.core.Steady(addr)
	}
	return m.mem.Find(addr) == nil // what is not modelled never changes
}
