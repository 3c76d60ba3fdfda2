package host

import (
	"slices"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/event"
	"github.com/embsim/embsim/executor"
)

// Observe calls f for each event of a task, with all but its Time. Both
// schedulers give the same events at the same cycles. It must be called before
// the machine runs, and f must neither keep nor change the event.
func (h *Host) Observe(f func(*event.Event)) {
	if h.observer == nil {
		h.observer = &observer{Host: h}
	}
	h.observer.listeners = append(h.observer.listeners, f)
}

// Context returns what the core is running. It knows of polls only under [Host.Observe].
func (h *Host) Context() event.Context {
	in := event.Context{Exception: h.regs.IPSR}
	if h.observer != nil {
		in.Task = h.observer.current()
	}
	return in
}

// An observer derives events from what firmware does under either scheduler:
// exclusive stores, and breaks at poll functions and where they return.
type observer struct {
	*Host

	listeners []func(*event.Event)
	polls     []*task     // in progress; more than one if executors pre-empt each other
	event     event.Event // reused, to spare an allocation for each
}

// life is how far an observer has seen a task come.
type life struct {
	claimed   bool // and not yet spawned
	announced bool // its claim has been reported
	live      bool // spawned, and its exit not yet reported
	pushes    int  // that no poll has answered yet

	polling   bool
	exception cpu.Exception
	pc, sp    uint32 // that the poll comes back to
}

// current returns the task whose poll is the nearest on the stack in use.
func (o *observer) current() (nearest *event.Task) {
	lowest := ^uint32(0)
	for _, t := range o.polls {
		if t.exception == o.regs.IPSR && t.sp >= o.regs.R[cpu.SP] && t.sp <= lowest {
			nearest, lowest = t.identity, t.sp
		}
	}
	return nearest
}

func (o *observer) emit(kind event.Kind, t *task) {
	e := &o.event
	e.Kind, e.Cycle = kind, o.m.Cycles()
	e.Task, e.Executor = t.identity, t.header.Executor()
	e.In.Task, e.In.Exception = o.current(), o.regs.IPSR
	if kind == event.Claim {
		e.Task, e.Executor = o.identify(t), 0
	}
	for _, f := range o.listeners {
		f(e)
	}
}

func (o *observer) claimed(t *task) {
	o.noticeExit(t)
	t.claimed = true
	if o.rt.Layout().SkipsExited {
		t.pushes = 0 // one that came after the exit got no poll
	}
	t.announced = o.inPool(t.ref)
	if t.announced {
		o.emit(event.Claim, t)
	}
}

func (o *observer) pushed(ref executor.TaskRef) {
	if t := o.task(ref); t != nil {
		o.queued(t)
	}
}

// queued reports a push. Only a wake that finds its task unqueued gets this far.
func (o *observer) queued(t *task) {
	t.pushes++
	o.expect(t)
	if !t.claimed {
		o.noticeExit(t)
		o.identify(t) // one that was set up by other means has had no claim
		o.emit(event.Wake, t)
		return
	}
	if !t.announced {
		o.emit(event.Claim, t)
	}
	t.claimed, t.live = false, true
	o.emit(event.Spawn, t)
}

// wokenSpuriously reports a push that no code has made.
func (o *observer) wokenSpuriously(t *task) {
	o.noticeExit(t)
	o.event.Spurious = true
	o.queued(t)
	o.event.Spurious = false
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
		o.emit(event.Exit, t)
	}
}

func (o *observer) hit() {
	pc, sp := o.regs.R[cpu.PC], o.regs.R[cpu.SP]
	for _, t := range o.polls {
		if t.pc == pc && t.sp == sp {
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
	if t.polling {
		o.end(t)
	}
	t.pushes--
	t.polling = true
	t.exception = o.regs.IPSR
	t.sp = o.regs.R[cpu.SP]
	if pc := o.regs.R[cpu.LR] &^ 1; pc != t.pc {
		t.pc = pc
		o.breakAt(pc)
	}
	o.polls = append(o.polls, t)
	o.emit(event.PollBegin, t)
}

func (o *observer) end(t *task) {
	o.expect(t) // it may have woken itself and then ended
	o.noticeExit(t)
	if last := len(o.polls) - 1; o.polls[last] == t {
		o.polls = o.polls[:last]
	} else {
		o.polls = slices.DeleteFunc(o.polls, func(other *task) bool { return other == t })
	}
	t.polling = false
	o.emit(event.PollEnd, t)
}
