package emulator

import "github.com/embsim/embsim/emulator/cpu"

// Firmware waits on a device's flag far more briefly than the spin detector's interval: once for
// each byte that it prints, say. Such a wait is put on trial as soon as a read repeats, unless it
// is so short that translated code runs its laps in less time than a trial takes.

// A poll is the last read of a device's register.
type poll struct {
	registers [cpu.PC]uint32 // just after it; without the PC, as compilers unroll such loops
	repeats   int
}

// shortWait is the number of cycles whose laps cost about as much as a trial.
const shortWait = 4096

func (m *Machine) eventIsNear() bool { return m.time.Next() <= m.Cycles()+shortWait }

// polled follows each instruction that has read from something other than memory. It must ignore
// the reads of a short wait, since translated code makes those itself and other engines do not.
func (m *Machine) polled(addr uint32) {
	p, d := &m.lastPoll, &m.spin
	if m.eventIsNear() {
		return
	}
	m.noteRead()
	if registers := (*[cpu.PC]uint32)(m.s.R[:]); !sameWords(&p.registers, registers) {
		p.registers, p.repeats = *registers, 0
		return
	}
	// The detector's patience grows with each trial that fails.
	p.repeats++
	if p.repeats > d.patience && m.journal == nil && m.steady(addr, false) {
		p.repeats, d.retry, d.nextSample = 0, true, m.Cycles()
	}
}

// sameWords compares a word at a time. The host's processor would stall at a wide load of registers that have just been stored.
func sameWords(a, b *[cpu.PC]uint32) bool {
	for i := range a {
		if a[i] != b[i] {
			return false
		}
	}
	return true
}
