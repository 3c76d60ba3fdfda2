package emulator

import "github.com/embsim/embsim/emulator/cpu"

// OnStackLow calls f when the stack pointer in use has gone below its stack's
// floor: after the instruction that lowered it, or in the middle of an exception
// entry, with the frame pushed. The floor is then that new low.
func (m *Machine) OnStackLow(f func()) Hook { return m.hooks.stackLow.add(f) }

// SetStackFloor sets the floor of the process or the main stack. Both start at 0.
func (m *Machine) SetStackFloor(process bool, floor uint32) {
	if process {
		m.stackFloor[1] = floor
	} else {
		m.stackFloor[0] = floor
	}
}

// LowWater returns the lowest stack pointer that instructions have left since
// [Machine.SetLowWater], or its mark if none was lower. Exception frames do not count.
func (m *Machine) LowWater() uint32 { return m.lowWater }

// SetLowWater starts [Machine.LowWater] anew. Only a new low costs the host any time.
func (m *Machine) SetLowWater(mark uint32) {
	m.lowWater = mark
	m.s.StackFloor = max(m.floorInUse, mark)
}

// checkStack tells the hooks if the stack in use has reached a new low.
func (m *Machine) checkStack() {
	m.floorInUse = *m.floor()
	m.s.StackFloor = max(m.floorInUse, m.lowWater)
	if sp := m.s.R[cpu.SP]; sp < m.s.StackFloor || sp%4 != 0 {
		m.lowerFloor()
	}
}

// floor returns that of the stack in use.
func (m *Machine) floor() *uint32 { return &m.stackFloor[m.s.Control/cpu.SPSEL&1] }

func (m *Machine) lowerFloor() {
	floor := m.floor()
	// The low bits of the SP are always 0, which Unicorn does not know.
	m.s.R[cpu.SP] &^= 3
	if m.s.R[cpu.SP] < *floor {
		*floor = m.s.R[cpu.SP]
		m.hooks.stackLow.call()
	}
	m.floorInUse = *floor
	m.SetLowWater(min(m.lowWater, m.s.R[cpu.SP]))
}
