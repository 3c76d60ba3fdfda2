package emulator

// An Assumption is a frequency that a chip has taken its board's crystal to have.
type Assumption struct {
	Hz     uint64
	Reason string
}

// CrystalHz returns [Config.CrystalHz].
func (m *Machine) CrystalHz() uint64 { return m.config.CrystalHz }

// AssumeCrystal is how a chip that was given no frequency says which it has taken.
func (m *Machine) AssumeCrystal(hz uint64, reason string) {
	m.outside.assumed.call(Assumption{hz, reason})
}

// OnAssumeCrystal calls f when firmware first runs on a crystal whose frequency was not given.
func (m *Machine) OnAssumeCrystal(f func(Assumption)) Hook { return m.outside.assumed.add(f) }
