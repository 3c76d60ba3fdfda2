package emulator

import "github.com/embsim/embsim/emulator/cpu"

// StallFlash holds the core for some cycles if it runs from flash, as a flash
// controller does while it programs or erases. Events fire meanwhile, and
// interrupts wait. It is for a device's Write.
func (m *Machine) StallFlash(cycles uint64) {
	if w := m.mem.Find(m.s.R[cpu.PC]); w != nil && w.Flash {
		m.time.Advance(cycles)
	}
}
