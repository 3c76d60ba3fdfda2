package emulator

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A Flow is where an instruction can lead, as far as its encoding tells.
type Flow struct {
	// Next holds the instructions that can follow it. A return has none, unless
	// it may be conditional.
	Next []uint32

	// Calls says that it calls Callee first.
	Calls  bool
	Callee uint32

	// Escapes says that it may set off what cannot be followed: it is an indirect
	// call or jump, a trap, an event signal, or the byte swap of a flag.
	Escapes bool
}

// FlowAt returns the flow of the instruction at pc. It fails if there is none.
func (m *Machine) FlowAt(pc uint32) (Flow, bool) {
	decoded, ok := m.Decode(pc)
	if !ok {
		return Flow{}, false
	}
	in, next := decoded.in, decoded.Next()
	f := Flow{Next: []uint32{next}}
	switch in.Op {
	case thumb.BL:
		f.Calls, f.Callee = true, in.Imm
	case thumb.BLX, thumb.SVC, thumb.BKPT, thumb.SEV, thumb.STREXB:
		f.Escapes = true
	case thumb.UDF, thumb.Undefined:
		f.Next = nil
	case thumb.B:
		if f.Next = append(f.Next, in.Imm); in.Cond == thumb.AL {
			f.Next = f.Next[1:]
		}
	case thumb.CBZ, thumb.CBNZ:
		f.Next = append(f.Next, in.Imm)
	case thumb.TBB, thumb.TBH:
		f.Next, f.Escapes = m.tableTargets(next, uint32(in.Access.Size)), in.Rn != thumb.PC && !in.Access.Literal
	case thumb.IT:
		f.Next = m.itBlock(next, thumb.ITState(in.Imm))
	default:
		if in.Writes().Has(thumb.PC) {
			f.Next, f.Escapes = nil, in.Rn != cpu.SP && in.Rm != cpu.LR
		}
	}
	return f, true
}

// itBlock returns the instructions of an IT block and the one after it, any of
// which can be the next to take effect.
func (m *Machine) itBlock(pc uint32, it thumb.ITState) []uint32 {
	block := []uint32{pc}
	for ; it.Active(); it = it.Advance() {
		in, ok := m.Decode(pc)
		if !ok {
			break
		}
		pc = in.Next()
		block = append(block, pc)
	}
	return block
}

// tableTargets reads a branch table, which ends where the nearest case begins.
func (m *Machine) tableTargets(table, size uint32) (targets []uint32) {
	entries := m.mem.From(table)
	for at, end := uint32(0), uint32(len(entries)); at+size <= end; at += size {
		// An entry that points into the table is padding.
		if offset := 2 * memory.Get(entries[at:at+size]); offset > at {
			targets, end = append(targets, table+offset), min(end, offset)
		}
	}
	return targets
}

// SleepsOnExit reports whether the core sleeps after each handler, and so does
// not come back to thread mode.
func (m *Machine) SleepsOnExit() bool { return m.core.SleepsOnExit() }

// Unchanged reports whether memory is as it was when the rehearsal began.
func (r *Rehearsal) Unchanged() bool { return r.m.journal.unchanged(r.m) }
