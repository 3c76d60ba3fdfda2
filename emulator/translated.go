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

// runHot runs translated code, and then the instruction that it hands back, if there
// is one. If that instruction only has hooks, it calls them and goes on in translated
// code. The outcome is that of the last instruction that it came to.
func (m *Machine) runHot(code hot.Code) outcome {
	for handedBack := m.runTranslated(code); handedBack; {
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
		code = m.hot.Past(head)
		if code != 0 {
			handedBack = m.runTranslated(code)
		}
		if m.s.Instructions == before { // translated code could not execute it
			m.graph.Resume(m.s.At)
			return m.perform(head)
		}
	}
	return completed
}

// runTranslated enters translated code once, and reports whether it stopped before
// an instruction that Go must deal with.
func (m *Machine) runTranslated(code hot.Code) (handedBack bool) {
	budget := m.allot()
	m.familiar = 0
	m.s.Left, m.s.Masking.Deadline = budget, m.Cycles()+uint64(budget)
	handedBack = m.hot.Run(code)
	if m.s.NotesLen != 0 {
		budget = m.callDeferred(budget)
	}
	m.settle(budget, trailOfSegments)
	return handedBack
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
