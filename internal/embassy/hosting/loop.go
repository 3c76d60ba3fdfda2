package hosting

import (
	"slices"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/expert"
	"github.com/embsim/embsim/executor"
	"github.com/embsim/embsim/internal/embassy/tracking"
)

// A loop is the scheduler loop of one executor.
//
// Go does each step of it, from the drain or the end of a poll to the start of the next poll.
// After the last poll of a batch the firmware goes on by itself, to drain again, sleep or return.
// Nothing here waits for a poll to end. The machine calls back when one has, so executors
// can pre-empt each other at any point.
type loop struct {
	executor *tracking.Executor
	batch    executor.Batch
	gates    expert.Gates // that it needs until its next step

	// Go does the next step when the core comes to this PC with this SP. Both are 0 if there is no next step.
	returnPC, returnSP uint32

	// passesToIgnore counts how often the core will come there before the poll has begun, while the firmware does a step itself.
	passesToIgnore int

	// breakPC is the last returnPC at which this loop has made sure of a break.
	breakPC uint32

	lastPolled      executor.TaskRef // the task that the latest step led to
	firmwareStepped bool             // the firmware did the latest step itself

	varied variedQueue

	// A cache of what has been learnt from the code. It stays valid across a restore.
	shortcuts *shortcutTable `snapshot:"-"`
}

// ExecutorFound implements [tracking.Scheduler].
func (h *Host) ExecutorFound(e *tracking.Executor) {
	h.loops = append(h.loops, &loop{executor: e, batch: *e.Batch(), shortcuts: new(shortcutTable)})
}

// Drain implements [tracking.Scheduler]. The firmware is about to swap the head of a run queue for 0.
func (h *Host) Drain(e *tracking.Executor) {
	l := h.loops[e.Index]
	h.takeBack()
	if h.variation != nil && h.variation.vary(l) == drainAgain {
		return
	}
	if h.observer != nil {
		h.observer.BeforeBatch()
	}
	if h.hosting {
		h.step(l, true)
		return
	}
	h.arm(l, gateCalls|h.observerGates())
	// Check the queue, since the firmware's loop would follow a cycle in it for ever.
	if h.layout != nil {
		var err error
		h.queued, err = e.Queue(h.queued[:0])
		h.m.Stop(err)
	}
}

// pollReturned is called at an address that polls return to, and goes on with the batch whose poll has
// returned. It has nothing to do at the end of a batch, or for a sorted queue, which is drained before every step.
func (h *Host) pollReturned() {
	if expert.UsePermit(h.m) {
		return
	}
	h.takeBack()
	for _, l := range h.loops {
		switch {
		case !h.hosting, l.returnSP != h.regs.R[cpu.SP] || l.returnPC != h.regs.R[cpu.PC]:
			continue
		case l.passesToIgnore > 0:
			l.passesToIgnore--
		default:
			h.step(l, false)
		}
		return
	}
}

// step takes the next task of the batch and starts its poll. If drain is set, it first takes the run queue.
// Where no shortcut can be taken, it only notes what the step will do, and the firmware carries that out.
func (h *Host) step(l *loop, drain bool) {
	l.returnPC, l.returnSP = 0, 0
	s, err := l.batch.Plan(drain)
	if err != nil {
		h.corruptBatch(l, err)
		return
	}
	var shortcut *expert.Shortcut
	if s.Task != 0 {
		l.lastPolled = s.Task
		shortcut = h.shortcut(l, s)
	}
	if shortcut != nil && s.Rest != 0 && !h.layout.Sorted() {
		l.returnPC, l.returnSP = shortcut.Return(h.regs.R[cpu.SP])
		if l.breakPC != l.returnPC {
			l.breakPC = l.returnPC
			h.BreakAtReturn(l.returnPC)
		}
	}
	usable := shortcut != nil && (len(s.Decisions) == 0 || !h.anyHeaderWatched())
	l.firmwareStepped = !usable || !shortcut.Take()

	gates := gateReturns
	if l.returnSP == 0 {
		gates = h.observerGates()
	}
	if l.firmwareStepped && s.Task != 0 {
		gates |= gateCalls
	}
	h.arm(l, gates)

	if l.firmwareStepped {
		l.batch.Follow()
		if l.returnSP != 0 {
			l.passesToIgnore = shortcut.Passes(l.returnPC)
		}
		return
	}
	l.batch.Commit()
	l.passesToIgnore = 0
	h.regs.R[0] = uint32(s.Task)
	h.regs.Jump(s.PollFn)
	h.pollsStarted++
	if h.observer != nil {
		h.observer.PollStarted(s.Task)
	}
	h.handOver(l)
}

// anyHeaderWatched reports whether a debugger watches any task's header. A step that sorts
// or passes over tasks reads more headers than its shortcut knows to check for watches.
func (h *Host) anyHeaderWatched() bool {
	return slices.ContainsFunc(h.tracker.Slots(), func(s *tracking.Slot) bool { return h.m.Watched(uint32(s.Ref), h.layout.HeaderSize) })
}

// corruptBatch ends the run because a batch makes no sense, with one exception. If an interrupt changed
// a priority while the firmware was sorting, memory is sound, and only Go's idea of the first task is wrong.
func (h *Host) corruptBatch(l *loop, err error) {
	if l.firmwareStepped && !l.batch.Done() && h.layout.Sorted() {
		if _, queueErr := l.executor.Queue(nil); queueErr == nil {
			h.fallBack("its sorted run queue changed while the firmware was sorting it")
			return
		}
	}
	h.m.Stop(err)
}
