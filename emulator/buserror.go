package emulator

// RefuseAccess makes the access that is under way a bus error, for which the core takes a
// precise bus fault. It is for a device's Read or Write, and for the function of a [Machine.Watch].
func (m *Machine) RefuseAccess() { m.bus.refused = true }

// ReadCounts is for a device's Read that keeps count of the reads of a steady register. It makes
// sure that the device also sees the next one, which translated code might otherwise answer itself.
func (m *Machine) ReadCounts() { m.s.Steady.Size = 0 }

// answered ends an access, and reports whether nothing has refused it.
func (b *bus) answered() bool {
	refused := b.refused
	b.refused = false
	return !refused
}

// Stall holds the core for some cycles, as a device does that cannot answer at once. Events fire
// meanwhile, and interrupts wait. It is for a device's Read or Write.
func (m *Machine) Stall(cycles uint64) { m.time.Advance(cycles) }
