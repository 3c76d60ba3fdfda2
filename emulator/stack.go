package emulator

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
	m.s.StackFloor = max(*m.floor(), mark)
}
