package emulator

import "github.com/embsim/embsim/emulator/cpu"

// Masked is a stretch for which PRIMASK, FAULTMASK or BASEPRI was set.
type Masked struct {
	From, To uint32 // the instructions that began and ended it
	Cycles   uint64 // from the start of the one to the start of the other, less any sleep
}

// OnMasked calls f at the end of each stretch with interrupts masked that is
// longer than all before it.
func (m *Machine) OnMasked(f func(Masked)) Hook {
	h := m.redecoding(m.hooks.masked.add(f))
	m.s.Masking.Timed = true
	return Hook{func() {
		h.Remove()
		m.s.Masking.Timed = len(m.hooks.masked) != 0
	}}
}

// MaskedNow returns the stretch that is still going on, if there is one and
// [Machine.OnMasked] was attached when it began.
func (m *Machine) MaskedNow() (Masked, bool) {
	return m.maskedUntil(m.Cycles()), m.s.Masking.Timed && m.s.Masked()
}

func (m *Machine) maskedUntil(cycle uint64) Masked {
	return Masked{From: m.s.Masking.PC, To: m.s.R[cpu.PC], Cycles: cycle - m.s.Masking.Since}
}

// timeMask follows an instruction that may have changed a mask, and began at a cycle.
func (m *Machine) timeMask(wasMasked bool, began uint64) {
	t := &m.s.Masking
	switch stretch := m.maskedUntil(began); {
	case !t.Timed || m.rehearsing():
	case !wasMasked:
		t.Since, t.PC = began, m.s.R[cpu.PC]
	case !m.s.Masked() && stretch.Cycles > t.Longest:
		t.Longest = stretch.Cycles
		m.hooks.masked.call(stretch)
	}
}
