package emulator

// Firmware waits on a device's flag far more briefly than the spin detector's
// interval: once for each byte that it prints, say. Every lap of such a wait
// costs a call into Go, so it is worth a trial as soon as a read repeats.

// A poll is the last read of a device's register.
type poll struct {
	registers [16]uint32 // just after it
	cycle     uint64
	repeats   int
}

// worthwhileLaps is about what a trial costs.
const worthwhileLaps = 8

// polled follows each instruction that has read from something other than memory.
func (m *Machine) polled(addr uint32) {
	p, d, now := &m.bus.poll, &m.spin, m.Cycles()
	if p.registers != m.s.R {
		*p = poll{registers: m.s.R, cycle: now}
		return
	}
	lap := now - p.cycle
	p.cycle = now
	// The detector's patience grows with each trial that fails.
	if p.repeats++; p.repeats > d.patience && m.journal == nil && m.time.Next() > now+worthwhileLaps*lap && m.steady(addr, false) {
		p.repeats, d.retry, d.nextSample = 0, true, now
	}
}
