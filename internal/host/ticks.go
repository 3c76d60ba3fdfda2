package host

import (
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/rtt"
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

// inHALDriver reports whether a path lies in the time driver of a HAL. Users give
// their own crates names that begin with "embassy" too.
func inHALDriver(path string) bool {
	return strings.HasPrefix(path, "embassy_nrf::time_driver::") || strings.HasPrefix(path, "embassy_stm32::time_driver::")
}

// servesHALInterrupt matches the functions that only a HAL's own handler reaches.
// Any handler may read the clock.
func servesHALInterrupt(function string) bool {
	function = strings.TrimPrefix(function, "<")
	return inHALDriver(function) && (strings.Contains(function, "::on_interrupt") || strings.Contains(function, "::next_period"))
}

func inGenericQueue(function string) bool { return embassyPath("::queue_generic::")(function) }

func inTimerQueue(function string) bool {
	return strings.HasPrefix(strings.TrimPrefix(function, "<"), "embassy_time_queue_utils::") || inGenericQueue(function)
}

// isTimer goes by the name of a peripheral, or of its handler.
func isTimer(name string) bool {
	name = strings.ToUpper(name)
	return strings.Contains(name, "TIM") || strings.HasPrefix(name, "RTC")
}

// A survey is what a handler can come to on any path.
type survey struct {
	escapes bool // something that could wake a task, be seen outside or end the run
	queue   bool // the timer queue
	generic bool // and that is a generic one
	hal     bool // the interrupt code of a HAL's time driver

	// What it names outside the timer queue.
	devices map[string]bool
	statics map[uint64]bool

	keepsTime bool // the verdict
}

// servesOnlyTimers reports whether a handler is the time driver's and does nothing
// else. It is a HAL's, or runs the timer queue, or counts overflows: then it lies
// in the driver's crate and knows no peripheral but the one that interrupts.
func (h *Host) servesOnlyTimers(e cpu.Exception, handler uint32, s *survey) bool {
	switch {
	case s.hal:
		return true
	case s.escapes, s.generic && len(h.timers().lengths) == 0: // whose timers cannot be seen
		return false
	case s.queue:
		return true
	case len(s.devices) > 1, len(s.devices) == 1 && e < cpu.FirstIRQ:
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

// A lead is an instruction that a survey has yet to look at, and how it got there.
type lead struct {
	pc        uint32
	constants emulator.Constants
}

func (h *Host) survey(handler uint32) *survey {
	const limit = 20_000 // instructions
	s, seen := &survey{devices: map[string]bool{}, statics: map[uint64]bool{}}, map[uint32]bool{}
	// Where DWARF does not show what was inlined, a HAL's handler is a timer's
	// that changes the driver's state.
	symbol, _ := h.img.SymbolAt(uint64(handler))
	driver := h.timers().driver
	mayBeHAL := driver.Size != 0 && isTimer(symbol.Name)
	for todo := []lead{{pc: handler}}; len(todo) > 0 && !s.hal && (!s.escapes || mayBeHAL) && len(seen) <= limit; {
		at := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[at.pc] {
			continue
		}
		seen[at.pc] = true
		flow, ok := h.m.FlowAt(at.pc)
		mention, trusted := h.m.MentionAt(at.pc, &at.constants), h.within(at.pc, inTimerQueue)
		s.hal = h.within(at.pc, servesHALInterrupt) || mayBeHAL && mention.Store && driver.Contains(uint64(mention.Addr))
		s.escapes = s.escapes || !ok || len(seen) > limit
		if trusted {
			s.queue, s.generic = true, s.generic || h.within(at.pc, inGenericQueue)
		} else {
			s.escapes = s.escapes || flow.Escapes || h.isOutput(mention)
			h.note(s, mention)
		}
		todo = h.follow(todo, at, flow, trusted)
	}
	if s.hal {
		s.statics[driver.Addr] = true
	}
	return s
}

func (h *Host) note(s *survey, mention emulator.Mention) {
	if mention.Device != "" {
		s.devices[mention.Device] = true
	} else if static, ok := h.static(mention.Addr); ok {
		s.statics[static] = true
	}
}

// isOutput reports whether an instruction does more than time keeping needs: it
// drives a pin or a port, logs, pends another handler or resets the chip.
func (h *Host) isOutput(mention emulator.Mention) bool {
	const itmEnd, ispr, isprEnd, icsr, aircr, stir = 0xE000_1000, 0xE000_E200, 0xE000_E280, 0xE000_ED04, 0xE000_ED0C, 0xE000_EF00
	switch addr := mention.Addr; {
	case mention.System:
		return mention.Store && (addr < itmEnd || ispr <= addr && addr < isprEnd || addr == icsr || addr == aircr || addr == stir)
	case mention.Device != "":
		return mention.Store && !isTimer(mention.Device)
	}
	s, _ := h.img.SymbolAt(uint64(mention.Addr))
	return s.Name == rtt.Symbol
}

// follow appends where an instruction leads. It leaves out panics, and what
// trusted code calls.
func (h *Host) follow(todo []lead, from lead, flow emulator.Flow, trusted bool) []lead {
	if flow.Calls {
		if callee, _ := h.img.SymbolAt(uint64(flow.Callee)); panics(callee.Name) {
			return todo
		}
		if !trusted {
			todo = append(todo, lead{flow.Callee, from.constants})
		}
		from.constants.Returned()
	}
	// Only a tail call leaves the function. What follows a call that never returns is not its code.
	function, _ := h.img.SymbolAt(uint64(from.pc))
	for _, next := range flow.Next {
		if function.Contains(uint64(next)) || flow.Jumps && !trusted || function.Size == 0 {
			todo = append(todo, lead{next, from.constants})
		}
	}
	return todo
}

// static returns where the variable that holds addr begins.
func (h *Host) static(addr uint32) (start uint64, ok bool) {
	s, _ := h.img.SymbolAt(uint64(addr))
	return s.Addr, s.Section != nil && s.Section.Writable()
}
