// Package hosting has Go do the work of the loop in which Embassy's executors poll their tasks,
// so that the order of the polls can be varied. Where it cannot, it leaves the loop to the firmware.
//
// Go does each step of the loop, from a drain or the end of a poll to the start of the next poll.
// The first time that a kind of step comes up, Go rehearses the firmware's own instructions for it.
// From that it learns a shortcut: the cycles that the step takes, and what it leaves in the registers
// and on the stack. So the machine is always as the firmware's loop would have left it, and the
// firmware can do any one step itself. docs/executor.md has more.
//
// The package owns the breaks at the start and the end of polls, under either scheduler.
// It knows an [Observer] only by its interface, and nothing of events or of idleness.
package hosting

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/expert"
	"github.com/embsim/embsim/emulator/snapshot"
	"github.com/embsim/embsim/executor"
	"github.com/embsim/embsim/internal/embassy/tracking"
)

// An Observer is told where polls begin and end.
type Observer interface {
	// BeforeBatch is called at each drain. That is when it may call [Host.BreakAtPollFn].
	BeforeBatch()

	// PollStarted is called when Go has started a poll. The core is at the start of the poll function.
	PollStarted(executor.TaskRef)

	// PollFnReached is called at a break of [Host.BreakAtPollFn], if the firmware may have started a poll there.
	PollFnReached()

	// ReturnReached is called at a break of [Host.BreakAtReturn]. Unless NeedsReturnsAtOnce
	// reported true at the last step, it may be called late, as an expert.Deferred is.
	ReturnReached(pc, sp uint32)
	NeedsReturnsAtOnce() bool

	// WokenSpuriously is called when Go has pushed a task that no code has woken.
	WokenSpuriously(task executor.TaskRef, on uint32)
}

// A Host runs the loops of one machine's executors, or watches the firmware run them.
type Host struct {
	m       *emulator.Machine
	regs    *cpu.Registers
	tracker *tracking.Tracker
	layout  *executor.Layout // nil without DWARF, and then no loop is hosted
	opts    Options

	variation *variation // nil under Embassy's own order
	observer  Observer   // nil unless someone wants events

	state

	queued  []executor.TaskRef        `snapshot:"-"` // scratch space for checking a run queue
	headers [expert.MaxPermits]uint32 `snapshot:"-"` // and for a handover
}

// state is all that changes in a Host, apart from the loops themselves.
type state struct {
	hosting        bool   // Go runs the loops
	fallbackReason string // why it does not, once the user has been told
	pollsStarted   uint64 // by Go
	handover       handover

	loops  []*loop  // by [tracking.Executor.Index]
	breaks []uint32 // the addresses of the host's breaks, in order
}

// Attach becomes the scheduler of a tracker whose machine has yet to run. If the options need the
// Go scheduler and the firmware cannot have it, the error is a [*NotHostedError]. If that only shows
// later, the machine stops with one. Memory that is corrupt stops it with an [*executor.CorruptError].
func Attach(tracker *tracking.Tracker, opts Options) (*Host, error) {
	m, build := tracker.Machine(), tracker.Build()
	h := &Host{m: m, regs: m.Registers(), tracker: tracker, layout: build.Layout, opts: opts}
	h.hosting = opts.Scheduler != Firmware && build.Obstacle == ""
	tracker.SetScheduler(h)
	switch {
	case opts.varied() && opts.Scheduler == Firmware:
		return nil, errVariedFirmware
	case !h.hosting && opts.needGo():
		return nil, &NotHostedError{build.Obstacle}
	case build.Absent:
		return h, nil
	case build.Program != nil: // otherwise the firmware has yet to show that it uses Embassy
		h.explainFallback(build.Obstacle)
	}
	if opts.varied() {
		h.variation = newVariation(h)
	}
	snapshot.Keep(m.Parts(), "the Go scheduler", &h.state)
	snapshot.KeepEach(m.Parts(), "the executors' loops", func(yield func(*loop) bool) { slices.Values(h.loops)(yield) })
	tracker.OnRestart(func() {
		h.takeBack()
		h.loops, h.handover = nil, handover{}
	})
	return h, nil
}

// SetObserver names the observer, if there is to be one. It must be called before the machine runs.
func (h *Host) SetObserver(o Observer) { h.observer = o }

// Scheduler returns who runs the loop, [Go] or [Firmware]. If [Auto] chose the
// firmware although it uses Embassy, the reason says why.
func (h *Host) Scheduler() (s Scheduler, reason string) {
	if h.hosting {
		return Go, ""
	}
	return Firmware, h.fallbackReason
}

// PollsStarted returns how many polls Go has started or permitted. It leaves out those whose step the firmware did itself.
func (h *Host) PollsStarted() uint64 {
	started, _ := h.started()
	return h.pollsStarted + uint64(len(started))
}

// LayoutGuessed implements [tracking.Scheduler].
func (h *Host) LayoutGuessed() { h.explainFallback(h.tracker.Build().Obstacle) }

// LastPolled implements [tracking.Scheduler].
func (h *Host) LastPolled() (tasks []executor.TaskRef, known bool) {
	for _, l := range h.loops {
		task := l.lastPolled
		if started, handed := h.started(); l == handed && len(started) != 0 {
			task = started[len(started)-1]
		}
		tasks = append(tasks, task)
	}
	return tasks, h.hosting
}

// explainFallback tells the user, once, why [Auto] leaves the loop to the firmware.
func (h *Host) explainFallback(reason string) {
	if reason == "" || h.fallbackReason != "" || h.opts.Scheduler != Auto {
		return
	}
	h.fallbackReason = reason
	if h.opts.OnFallback != nil {
		h.opts.OnFallback(reason)
	}
}

// fallBack leaves the loop to the firmware from now on. That is safe at any step,
// since the registers and the stack are as if the firmware had run it all along.
func (h *Host) fallBack(reason string) {
	if h.opts.needGo() {
		h.m.Stop(&NotHostedError{reason})
	}
	h.hosting = false
	for _, l := range h.loops {
		h.arm(l, gateCalls|gateReturns)
	}
	h.explainFallback(reason)
}
