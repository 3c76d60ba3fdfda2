package host

import (
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
)

// within reports whether the code at pc belongs to a function that matches, or
// was inlined into one.
func (h *Host) within(pc uint32, match func(function string) bool) bool {
	return slices.ContainsFunc(h.img.Frames(uint64(pc)), func(f firmware.Frame) bool { return match(f.Function) })
}

// embassyPath matches the functions of Embassy's crates that have one of these
// parts in their path. A trait's method begins with "<".
func embassyPath(parts ...string) func(string) bool {
	return func(function string) bool {
		return strings.HasPrefix(strings.TrimPrefix(function, "<"), "embassy_") &&
			slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(function, part) })
	}
}

func panics(function string) bool {
	name := function[strings.LastIndex(function, ":")+1:]
	return strings.HasPrefix(function, "core::") && (strings.HasPrefix(name, "panic") || strings.Contains(name, "_fail"))
}

// servesOnlyTimers follows every path through a handler. It is the time driver's
// if it comes to the timer queue or to a HAL's driver, and elsewhere to nothing
// that could wake a task or end the run.
func (h *Host) servesOnlyTimers(handler uint32) bool {
	const limit = 20_000 // instructions
	timeKeeping := embassyPath("embassy_time_queue_utils::", "::time_driver::", "::queue_generic::")
	found, seen := false, map[uint32]bool{}
	for todo := []uint32{handler}; len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		flow, ok := h.m.FlowAt(pc)
		trusted := h.within(pc, timeKeeping)
		if !ok || len(seen) > limit || flow.Escapes && !trusted {
			return false
		}
		found = found || trusted
		if flow.Calls {
			if callee, _ := h.img.SymbolAt(uint64(flow.Callee)); panics(callee.Name) {
				continue
			}
			if !trusted {
				todo = append(todo, flow.Callee)
			}
		}
		// A call that never returns may be the last thing in its function.
		function, _ := h.img.SymbolAt(uint64(pc))
		for _, next := range flow.Next {
			switch {
			case function.Contains(uint64(next)):
				todo = append(todo, next)
			case !flow.Calls && !trusted:
				todo = append(todo, next) // a tail call
			}
		}
	}
	return found
}

// ignoresTicks reports whether the core will go back to the same sleep after a
// tick. A HAL's executor does. Other code, such as a loop that waits for the
// clock to reach some value, is put to the test.
func (h *Host) ignoresTicks() bool {
	pc := h.regs.R[cpu.PC]
	if h.m.SleepsOnExit() {
		return true
	}
	verdict, ok := h.idleness.sleeps[pc]
	if ok {
		return verdict
	}
	const sleepSize = 2 // or 4, and this is still inside the instruction
	if h.within(pc-sleepSize, embassyPath("Executor")) {
		h.idleness.sleeps[pc] = true
		return true
	}
	h.m.Rehearse(func(r *emulator.Rehearsal) {
		var final bool
		if verdict, final = h.comesRound(r); final {
			h.idleness.sleeps[pc] = verdict
		}
	})
	return verdict
}

// comesRound rehearses from the end of a sleep to its start, and reports whether
// that reads no static and changes nothing. Only a verdict of "not yet" is not final.
func (h *Host) comesRound(r *emulator.Rehearsal) (same, final bool) {
	before := h.regs.R
	for range stepLimit {
		pc := h.regs.R[cpu.PC]
		if in, ok := h.m.Decode(pc); ok && in.Next() == before[cpu.PC] {
			h.regs.R[cpu.PC] = in.Next()
			return h.regs.R == before && r.Unchanged(), false
		}
		e, err := r.Step()
		if err != nil {
			break
		}
		if size, store := e.Transfer(); size != 0 && e.Passed && !store && h.loopAt(e.Data) == nil && h.isStatic(e.Data) {
			break
		}
	}
	return false, true
}

func (h *Host) isStatic(addr uint32) bool {
	s, ok := h.img.SymbolAt(uint64(addr))
	return ok && s.Section != nil && s.Section.Writable()
}
