package host

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/executor"
)

// An Event is something that happened to a task. [Host.Task] describes it.
type Event struct {
	Kind     executor.EventKind
	Task     executor.TaskRef
	Executor uint32 // 0 in a claim
	Cycle    uint64

	// By is who claimed, spawned or woke the task.
	By Source
}

// A Source is the code that caused an event.
type Source struct {
	Task      executor.TaskRef // that was being polled, if any
	Exception cpu.Exception    // that was being handled, or 0 in thread mode
	Spurious  bool             // no code at all, but [Options.SpuriousWakes]
}

// Observe calls f for each event. Both schedulers give the same events at the
// same cycles. It must be called before the machine runs.
func (h *Host) Observe(f func(Event)) {
	o := h.observed()
	o.listeners = append(o.listeners, f)
}

func (h *Host) observed() *observer {
	if h.observer == nil {
		h.observer = &observer{Host: h}
	}
	return h.observer
}

// An observer derives events from what firmware does under either scheduler:
// exclusive stores, and breaks at poll functions and where they return.
type observer struct {
	*Host

	listeners []func(Event)
	polls     []*task // in progress; more than one if executors pre-empt each other

	// running has had the core since the cycle mark.
	running *task
	mark    uint64
}

// life is how far an observer has seen a task come.
type life struct {
	claimed   bool // and not yet spawned
	announced bool // its claim has been reported
	live      bool // spawned, and its exit not yet reported
	pushes    int  // that no poll has answered yet

	polling    bool
	exception  cpu.Exception
	pc, sp     uint32 // that the poll comes back to
	pollCycles uint64
}

// count keeps handlers out of the cycles of the polls that they pre-empt.
func (o *observer) count() {
	o.m.OnEnter(func(e emulator.Entry) {
		o.settle(e.Began)
		o.running = nil
	})
	o.m.OnReturn(func(cpu.Exception) { o.switchTo(o.current()) })
}

// settle gives the running task its cycles up to now.
func (o *observer) settle(now uint64) {
	if now > o.mark && o.running != nil && o.opts.Count {
		o.running.Cycles += now - o.mark
		o.running.pollCycles += now - o.mark
	}
	o.mark = max(o.mark, now)
}

func (o *observer) switchTo(t *task) {
	o.settle(o.m.Cycles())
	o.running = t
}

func (o *observer) reset() {
	o.switchTo(nil)
	o.polls = nil
}

// current returns the task whose poll is the nearest on the stack in use.
func (o *observer) current() (nearest *task) {
	for _, t := range o.polls {
		if t.exception == o.regs.IPSR && t.sp >= o.regs.R[cpu.SP] && (nearest == nil || t.sp <= nearest.sp) {
			nearest = t
		}
	}
	return nearest
}

func (o *observer) source() Source {
	s := Source{Exception: o.regs.IPSR}
	if t := o.current(); t != nil {
		s.Task = t.ref
	}
	return s
}

func (o *observer) emit(kind executor.EventKind, t *task, by Source) {
	if len(o.listeners) == 0 {
		return
	}
	e := Event{Kind: kind, Task: t.ref, Cycle: o.m.Cycles(), By: by}
	if kind != executor.EventClaim {
		e.Executor = t.header.Executor()
	}
	for _, f := range o.listeners {
		f(e)
	}
}

func (o *observer) claimed(t *task) {
	o.noticeExit(t)
	if t.claimed = true; o.rt.Layout().SkipsExited {
		t.pushes = 0 // one that came after the exit got no poll
	}
	if t.announced = o.inPool(t.ref); t.announced {
		o.emit(executor.EventClaim, t, o.source())
	}
}

func (o *observer) pushed(ref executor.TaskRef) {
	if t := o.task(ref); t != nil {
		o.queued(t, o.source())
	}
}

// queued reports a push. Only a wake that finds its task unqueued gets this far.
func (o *observer) queued(t *task, by Source) {
	t.pushes++
	o.expect(t)
	if !t.claimed {
		o.noticeExit(t)
		o.emit(executor.EventWake, t, by)
		return
	}
	if !t.announced {
		o.emit(executor.EventClaim, t, by)
	}
	t.claimed, t.live = false, true
	o.emit(executor.EventSpawn, t, by)
}

// expect makes sure that the task's next poll is seen.
func (o *observer) expect(t *task) {
	if fn := t.header.PollFn(); fn != t.pollFn {
		t.pollFn = fn
		o.breakAt(fn)
	}
}

// noticeExit reports that a task has ended. That is a plain store, so it shows
// when the poll returns, or sooner if an interrupt uses the slot. The poll
// function proves nothing, as the linker may merge a live one with poll_exited.
func (o *observer) noticeExit(t *task) {
	if t.live && t.header.State()&executor.Spawned == 0 {
		t.live = false
		o.emit(executor.EventExit, t, Source{})
	}
}

func (o *observer) hit() {
	pc, sp := o.regs.R[cpu.PC], o.regs.R[cpu.SP]
	for i, t := range o.polls {
		if t.pc == pc && t.sp == sp {
			o.polls = slices.Delete(o.polls, i, i+1)
			o.end(t)
			return
		}
	}
	// The same code may serve as another function, such as a waker's drop, that
	// is also given a task. It is a poll only if a push has been taken off a queue.
	t := o.tasks.find(executor.TaskRef(o.regs.R[0]))
	if t == nil || t.pollFn != pc|1 {
		return
	}
	if stillQueued := t.header.State()&executor.RunQueued != 0; t.pushes > 1 || t.pushes == 1 && !stillQueued {
		o.begin(t)
	}
}

func (o *observer) begin(t *task) {
	// A handler has spawned the slot again before its last poll came back.
	if i := slices.Index(o.polls, t); i >= 0 {
		o.polls = slices.Delete(o.polls, i, i+1)
		o.end(t)
	}
	o.switchTo(t)
	t.pushes--
	t.polling, t.exception, t.sp, t.pollCycles = true, o.regs.IPSR, o.regs.R[cpu.SP], 0
	if pc := o.regs.R[cpu.LR] &^ 1; pc != t.pc {
		t.pc = pc
		o.breakAt(pc)
	}
	t.Polls++
	o.polls = append(o.polls, t)
	o.emit(executor.EventPollBegin, t, Source{})
}

func (o *observer) end(t *task) {
	o.switchTo(o.current())
	t.polling, t.LongestPoll = false, max(t.LongestPoll, t.pollCycles)
	o.expect(t) // it may have woken itself and then ended
	o.noticeExit(t)
	o.emit(executor.EventPollEnd, t, Source{})
}
