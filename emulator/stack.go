package emulator

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// A StackCause is the way in which a stack pointer came to its value.
type StackCause uint8

// The causes.
const (
	// StackAdjusted is a push, a pop, an exception frame, or arithmetic on the stack pointer itself.
	StackAdjusted StackCause = iota
	// StackAssigned is an instruction that sets the stack pointer from another register or from
	// memory. The PC is just past it. It may make room in a frame, or switch to another stack.
	StackAssigned
	// StackSwitched is an MSR.
	StackSwitched
	// StackLowered is a lower value that a hook or a debugger has set.
	StackLowered
)

// A StackMove says how the stack pointer in use has left its window.
type StackMove struct {
	Cause StackCause

	// From is the stack pointer before the push or the exception frame that has just
	// lowered it. After anything else it is the present stack pointer.
	From uint32
}

// stacks is what the machine keeps to tell of the two stack pointers.
type stacks struct {
	windows [2]stackWindow // of the main and the process stack

	floorInUse  uint32 // when the stack was last checked
	lowWater    uint32
	checkPushes bool
	moved       bool `snapshot:"-"` // a window has been set since the stack was last checked

	// examinedAt is the instruction count when the stack was last examined, so that no guard is read twice.
	examinedAt uint64
}

// A stackWindow holds the values of a stack pointer that no hook needs to hear of.
type stackWindow struct {
	floor, ceiling uint32
	switched       bool // an MSR has written the stack pointer since it was last in use
}

func (s *stacks) window(process bool) *stackWindow {
	if process {
		return &s.windows[1]
	}
	return &s.windows[0]
}

// OnStackMove calls f when the stack pointer in use has left its window, which is then widened to
// hold it, and when a stack pointer that an MSR has written comes into use. That is after an
// instruction, or in the middle of an exception entry, with the frame pushed.
//
// A pop or an addition that passes the ceiling may be told late, or never: see [Machine.CheckPushes].
func (m *Machine) OnStackMove(f func(StackMove)) Hook { return m.hooks.stackMoved.add(f) }

// SetStackWindow sets the window of the process or the main stack pointer. At first both hold every address.
func (m *Machine) SetStackWindow(process bool, floor, ceiling uint32) {
	w := m.stacks.window(process)
	w.floor, w.ceiling, m.stacks.moved = floor, ceiling, true
}

// CheckPushes makes sure from now on that a stack pointer which has risen above its ceiling is told
// of no later than the next push, exception or DMA transfer. That costs the host a comparison at each push.
func (m *Machine) CheckPushes() {
	m.stacks.checkPushes = true
	m.core.Reconfigured = true
}

// OnProcessStackRead calls f when an MRS in a handler has read the process stack pointer,
// as one that switches threads does. The PC is on the MRS.
func (m *Machine) OnProcessStackRead(f func()) Hook { return m.hooks.pspRead.add(f) }

// setLowWater makes the engines stop for a stack pointer below mark, so that the lowest is known.
func (m *Machine) setLowWater(mark uint32) {
	m.stacks.lowWater = mark
	m.s.StackFloor = max(m.stacks.floorInUse, mark)
}

// specialRead follows an MRS.
func (m *Machine) specialRead(sysm uint32) {
	if sysm == armv7m.SysmPSP && m.s.IPSR != 0 && !m.rehearsing() {
		m.hooks.pspRead.call()
	}
}

// specialWritten follows an MSR.
func (m *Machine) specialWritten(sysm uint32) {
	if (sysm == armv7m.SysmMSP || sysm == armv7m.SysmPSP) && m.s.Privileged() && !m.rehearsing() {
		m.stacks.window(sysm == armv7m.SysmPSP).switched = true
	}
}

// checkStack tells the hooks if the stack pointer in use has left its window, and gives the engines that window.
func (m *Machine) checkStack() {
	s := m.s
	w, sp := &m.stacks.windows[s.Control/cpu.SPSEL&1], s.R[cpu.SP]
	m.stacks.floorInUse, m.stacks.moved = w.floor, false
	s.StackFloor, s.StackCeiling = max(w.floor, m.stacks.lowWater), w.ceiling
	if sp < s.StackFloor || sp > w.ceiling || sp%4 != 0 || w.switched {
		m.examineStack()
	}
}

// examineStack is the slow part of checkStack. An engine that finds the window left stops at the guard after
// the instruction, and from that guard this also learns of a push that began above the ceiling.
func (m *Machine) examineStack() {
	w := m.stacks.window(m.s.OnProcessStack())
	// The low bits of the SP are always 0, which Unicorn does not know.
	m.s.R[cpu.SP] &^= 3
	move, at := StackMove{From: m.s.R[cpu.SP]}, &m.s.Nodes[m.s.At]
	switch {
	case w.switched:
		move.Cause = StackSwitched
	case at.Kind != shared.GuardStack || at.Addr != m.s.R[cpu.PC] || m.s.Instructions == m.stacks.examinedAt:
		if move.From < w.floor {
			move.Cause = StackLowered
		}
	case at.Flags&shared.FlagAssigned != 0:
		move.Cause = StackAssigned
	default:
		move.From += at.Arg
	}
	m.stacks.examinedAt = m.s.Instructions
	if m.s.R[cpu.SP] < w.floor || move.From > w.ceiling || w.switched {
		m.tellOfStack(w, move)
	}
	m.setLowWater(min(m.stacks.lowWater, m.s.R[cpu.SP]))
}

// checkExceptionFrame is checkStack for a frame that the core has just pushed below from.
func (m *Machine) checkExceptionFrame(from uint32) {
	if w := m.stacks.window(m.s.OnProcessStack()); m.s.R[cpu.SP] < w.floor {
		m.tellOfStack(w, StackMove{From: from})
	}
}

func (m *Machine) tellOfStack(w *stackWindow, move StackMove) {
	w.floor, w.ceiling, w.switched = min(w.floor, m.s.R[cpu.SP]), max(w.ceiling, move.From), false
	m.hooks.stackMoved.call(move)
	m.stacks.floorInUse, m.s.StackCeiling = w.floor, w.ceiling
}
