package host

import (
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
)

// within reports whether the code at pc belongs to a function that matches, or
// was inlined into one. Code that the compiler has merged has no line, and goes
// with what lies before it.
func (h *Host) within(pc uint32, match func(function string) bool) bool {
	const furthest = 32
	frames := h.img.Frames(uint64(pc))
	for back := uint32(2); back <= furthest && len(frames) == 1 && frames[0].Line == 0; back += 2 {
		if before := h.img.Frames(uint64(pc - back)); len(before) > 0 && before[len(before)-1].Function == frames[0].Function {
			frames = before
		}
	}
	return slices.ContainsFunc(frames, func(f firmware.Frame) bool { return match(f.Function) })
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

// A survey is what a handler can come to on any path.
type survey struct {
	escapes bool            // something that could wake a task or end the run
	timers  bool            // the timer queue, or a HAL's time driver
	devices map[uint32]bool // the peripherals that it names
	statics map[uint64]bool // and the statics, outside the trusted code

	keepsTime bool // the verdict
}

// servesOnlyTimers reports whether a handler is the time driver's and does nothing
// else. It either runs the timer queue, or it counts overflows: then it lies in
// the driver's crate and knows no peripheral but the one that interrupts.
func (h *Host) servesOnlyTimers(e cpu.Exception, handler uint32, s *survey) bool {
	if s.escapes || s.timers {
		return !s.escapes
	}
	if len(s.devices) > 1 || len(s.devices) == 1 && e < cpu.FirstIRQ {
		return false
	}
	crate, _, _ := strings.Cut(driverModule(h.img), "::")
	frames := h.img.Frames(uint64(handler))
	return crate != "" && len(frames) > 0 && h.crateOf(frames[len(frames)-1]) == crate
}

// crateOf returns the crate of a function, which an exported name does not show.
func (h *Host) crateOf(f firmware.Frame) string {
	path := f.Function
	if !strings.Contains(path, "::") {
		for declared := range h.img.Funcs("__cortex_m_rt_" + path) {
			path = declared.Scope
		}
	}
	crate, _, _ := strings.Cut(path, "::")
	return crate
}

func (h *Host) survey(handler uint32) *survey {
	const limit = 20_000 // instructions
	timeKeeping := embassyPath("embassy_time_queue_utils::", "::time_driver::", "::queue_generic::")
	s, seen := &survey{devices: map[uint32]bool{}, statics: map[uint64]bool{}}, map[uint32]bool{}
	var constants emulator.Constants
	for todo := []uint32{handler}; len(todo) > 0 && !s.escapes; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		flow, ok := h.m.FlowAt(pc)
		trusted := h.within(pc, timeKeeping)
		s.escapes, s.timers = !ok || len(seen) > limit || flow.Escapes && !trusted, s.timers || trusted
		if addr, device := h.m.AddressAt(pc, &constants); device != 0 {
			s.devices[device] = true
		} else if static, ok := h.static(addr); ok && !trusted {
			s.statics[static] = true
		}
		todo = h.follow(todo, pc, flow, trusted)
	}
	return s
}

// follow appends where an instruction leads. It leaves out panics, and what
// trusted code calls.
func (h *Host) follow(todo []uint32, pc uint32, flow emulator.Flow, trusted bool) []uint32 {
	if flow.Calls {
		if callee, _ := h.img.SymbolAt(uint64(flow.Callee)); panics(callee.Name) {
			return todo
		}
		if !trusted {
			todo = append(todo, flow.Callee)
		}
	}
	// Only a tail call leaves the function. What follows a call that never returns is not its code.
	function, _ := h.img.SymbolAt(uint64(pc))
	for _, next := range flow.Next {
		if function.Contains(uint64(next)) || flow.Jumps && !trusted || function.Size == 0 {
			todo = append(todo, next)
		}
	}
	return todo
}

// static returns where the variable that holds addr begins.
func (h *Host) static(addr uint32) (start uint64, ok bool) {
	s, _ := h.img.SymbolAt(uint64(addr))
	return s.Addr, s.Section != nil && s.Section.Writable()
}
