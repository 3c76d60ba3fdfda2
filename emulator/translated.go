package emulator

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// translation returns the translated code for the PC, if there is any to use.
func (m *Machine) translation() hot.Code {
	if m.hot == nil || m.stepping() || !m.s.Thumb || m.hooks.resumeAt != nil {
		return 0
	}
	return m.hot.Lookup(m.position())
}

// runHot runs translated code, and deals with what it stops for. After an access to a device's
// register, or an instruction that only has hooks, it goes on in translated code. The outcome is
// that of the last instruction that it came to.
func (m *Machine) runHot(code hot.Code) outcome {
	for stop := m.runTranslated(code); ; {
		switch stop.Reason {
		case hot.Finished:
			return completed
		case hot.AtDevice:
			result, code := m.accessRegister(stop.Leaf), hot.Code(0)
			if result == completed && m.undisturbed() {
				code = m.hot.After(stop)
			}
			if code == 0 {
				m.s.Steady.Size = 0
				return result
			}
			stop = m.runTranslated(code)
			continue
		}

		head := m.graph.HeadOf(m.s.At)
		if m.s.At != head { // it stopped inside the instruction's tree, after any hooks
			m.graph.Resume(m.s.At)
			return m.perform(head)
		}
		if m.s.Nodes[head].Kind != shared.GuardAttention {
			return m.step(head)
		}
		generation := m.graph.Generation()
		if m.callHooks(m.graph.InstrOf(head)) == diverted {
			return abandoned
		}
		if generation != m.graph.Generation() || m.stepping() { // the hooks have made the code unusable
			return m.perform(m.head())
		}
		before := m.s.Instructions
		if code = m.hot.Past(head); code != 0 {
			stop = m.runTranslated(code)
		}
		if m.s.Instructions == before { // translated code could not execute it
			m.graph.Resume(m.s.At)
			return m.perform(head)
		}
	}
}

// undisturbed reports whether the run loop would do nothing but execute the next instruction.
func (m *Machine) undisturbed() bool {
	return m.cause == nil && m.resetting == noReset && m.asleep == awake && !m.core.Preempted() && !m.core.Reconfigured &&
		m.Cycles() < m.spin.nextSample && m.untilPause() != 0 && !m.stepping() && !m.stacks.moved
}

// runTranslated enters translated code once.
func (m *Machine) runTranslated(code hot.Code) hot.Stop {
	budget := m.allot()
	m.familiar = 0
	m.s.Left, m.s.Masking.Deadline = budget, m.Cycles()+uint64(budget)
	stop := m.hot.Run(code)
	m.s.Steady.Size = 0
	if m.s.NotesLen != 0 {
		budget = m.callDeferred(budget)
	}
	m.settle(budget, trailOfSegments)
	return stop
}

// callDeferred goes through the notes that translated code has left, and lets time
// pass up to the last. It returns what was left of the budget by then.
func (m *Machine) callDeferred(budget int64) int64 {
	notes := m.s.Notes[:m.s.NotesLen]
	m.s.NotesLen = 0
	for i := range notes {
		note := &notes[i]
		if m.s.Following {
			m.deliverUpTo(note.TrailLen)
		}
		left := hot.CyclesLeft(note.Left)
		m.time.Pass(uint64(budget - left))
		budget = left
		m.hooks.deferred[note.Hook-1](note.SP, note.Value)
	}
	return budget
}
