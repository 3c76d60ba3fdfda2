package emulator

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// Break calls f before each execution of the instruction at addr, even if its IT
// condition fails. If f changes the PC, that instruction is not executed. There
// need be no memory at addr.
//
// Adding or removing a break makes the machine decode its code anew, so keep
// one rather than set it again and again.
func (m *Machine) Break(addr uint32, f func()) Hook {
	addr &^= 1
	if m.hooks.breaks == nil {
		m.hooks.breaks = map[uint32]*signals{}
	}
	at := m.hooks.breaks[addr]
	if at == nil {
		at = new(signals)
		m.hooks.breaks[addr] = at
	}
	return m.redecoding(at.add(f))
}

// BreakWhileArmed is [Machine.Break] for an f that has nothing to do unless the
// machine is armed. Translated code then goes by without calling it.
func (m *Machine) BreakWhileArmed(addr uint32, f func()) {
	if m.hooks.gated == nil {
		m.hooks.gated = map[uint32]int{}
	}
	m.hooks.gated[addr&^1]++
	m.Break(addr, f)
}

// Arm says whether the breaks of [Machine.BreakWhileArmed] are needed now.
func (m *Machine) Arm(armed bool) { m.s.Armed = armed }

// redecoding flushes the graph now and when the hook is removed.
func (m *Machine) redecoding(h Hook) Hook {
	m.graph.Flush()
	return Hook{func() {
		h.Remove()
		m.graph.Flush()
	}}
}

// An ExclusiveStore is a STREX that is about to succeed.
type ExclusiveStore struct {
	Instruction
	Access
}

type exclusiveHook struct {
	f         func(ExclusiveStore) bool
	dismissed map[uint32]bool
}

// OnExclusiveStore calls f before each store-exclusive that will succeed. If f
// changes the PC, the store is not made. If it returns false, it is not called
// for that instruction again, which then runs at full speed.
func (m *Machine) OnExclusiveStore(f func(ExclusiveStore) (keep bool)) Hook {
	return m.redecoding(m.hooks.exclusive.add(exclusiveHook{f, map[uint32]bool{}}))
}

// attention returns what must happen before an instruction, or nil, and whether
// that matters only while the machine is armed.
func (m *Machine) attention(in *thumb.Inst) (hooks func(), gated bool) {
	var steps []func()
	if at := m.hooks.breaks[in.Addr]; at != nil {
		for _, f := range at.list {
			steps = append(steps, *f)
		}
	}
	for _, h := range m.hooks.exclusive {
		if in.Access.Exclusive && in.Access.Store && !h.dismissed[in.Addr] {
			steps = append(steps, func() { m.offerExclusive(h, in) })
		}
	}
	gated = m.hooks.gated[in.Addr] == len(steps)
	switch len(steps) {
	case 0:
		return nil, false
	case 1:
		return steps[0], gated
	}
	return func() {
		for _, step := range steps {
			if m.s.R[cpu.PC] == in.Addr {
				step()
			}
		}
	}, gated
}

func (m *Machine) offerExclusive(h *exclusiveHook, in *thumb.Inst) {
	r, size := &m.s.Registers, in.Access.Size
	if !r.Exclusive || in.Cond != thumb.AL && !in.Cond.Holds(r.APSR()) {
		return
	}
	access := Access{Addr: r.R[in.Rn] + in.Access.Offset, Size: size, Value: r.R[in.Rt] & (1<<(8*size) - 1), Store: true}
	if !h.f(ExclusiveStore{Instruction{in}, access}) {
		h.dismissed[in.Addr] = true
		m.graph.Flush()
	}
}

// attend calls the hooks of the instruction at the PC, which is nil if there is
// no memory there. It reports whether to go on with that instruction.
func (m *Machine) attend(in *graph.Instr) bool {
	pc, resumeAt := m.s.R[cpu.PC], m.hooks.resumeAt
	if m.rehearsing() {
		return true
	}
	if resumeAt != nil && *resumeAt == pc {
		m.hooks.resumeAt = nil
		return true
	}
	m.spin.observed = true
	if in != nil {
		in.Attention()
	} else if at := m.hooks.breaks[pc]; at != nil {
		at.call()
	}
	if m.cause != nil && m.s.R[cpu.PC] == pc {
		m.hooks.resumeAt = new(pc)
	}
	return m.cause == nil && m.s.R[cpu.PC] == pc
}

// checkResume forgets where hooks stopped the run, if it does not go on there or
// they have since been removed. Later hooks at that place would miss a call.
func (m *Machine) checkResume() {
	at := m.hooks.resumeAt
	if at == nil {
		return
	}
	if in := m.graph.Instr(m.head()); *at != m.s.R[cpu.PC] || in != nil && in.Attention == nil {
		m.hooks.resumeAt = nil
	}
}
