package host

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/executor"
)

// Idleness says whether the tasks of a sleeping firmware can still go on.
type Idleness uint8

// The answers.
const (
	Busy       Idleness = iota // something may yet happen, or no task has been seen
	Finished                   // idle, and every task has ended
	Deadlocked                 // idle, with tasks that nothing can wake
)

func (i Idleness) String() string {
	return [...]string{Busy: "busy", Finished: "finished", Deadlocked: "deadlocked"}[i]
}

// idleness remembers what has been worked out from the code.
type idleness struct {
	timers   *timers
	handlers map[uint32]bool   // to whether one does nothing but keep time
	sleeps   map[uint32]uint64 // to the times that one was found to mind ticks
}

func (h *Host) timers() *timers {
	if h.idleness.timers == nil {
		h.idleness.timers = new(readTimers(h.img, &h.build))
	}
	return h.idleness.timers
}

// Idle judges a core that is asleep; call it from [emulator.Machine.OnSleep].
// Firmware is idle when no task is queued, no timer is set, and nothing can come
// but the time driver's own interrupts, which go on for ever.
func (h *Host) Idle() Idleness {
	if len(h.loops) == 0 {
		return Busy
	}
	ticks := false
	for e := range h.m.Expected() {
		if e == 0 {
			return Busy
		}
		ticks = true
	}
	if ticks && (h.anyDue() || !h.onlyTicks()) {
		return Busy
	}
	for _, t := range h.tasks.all {
		if t.header.State()&executor.Spawned == 0 || !h.real(t) {
			continue
		}
		if ticks && !h.timers().known() {
			return Busy
		}
		return Deadlocked
	}
	return Finished
}

// anyDue reports whether a task is queued or a timer is set.
func (h *Host) anyDue() bool {
	for _, l := range h.loops {
		if l.executor.Head() != 0 {
			return true
		}
	}
	timers := h.timers()
	for _, t := range h.tasks.all {
		if timers.holds(h.ram, t.ref, t.header.State(), h.rt.Layout()) {
			return true
		}
	}
	return timers.anyGeneric(h.ram)
}

// onlyTicks reports whether all that can come is the time driver's, and makes
// no difference to the code that went to sleep.
func (h *Host) onlyTicks() bool {
	if h.idleness.handlers == nil {
		h.idleness.handlers, h.idleness.sleeps = map[uint32]bool{}, map[uint32]uint64{}
	}
	for e := range h.m.Expected() {
		if !h.keepsTime(e) {
			return false
		}
	}
	return h.ignoresTicks()
}

func (h *Host) keepsTime(e cpu.Exception) bool {
	handler, _ := h.m.Handler(e)
	verdict, ok := h.idleness.handlers[handler]
	if !ok {
		verdict = h.servesOnlyTimers(e, handler&^1)
		h.idleness.handlers[handler] = verdict
	}
	return verdict
}
