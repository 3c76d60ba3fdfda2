// Package stats keeps the accounts of a run. Reading its stream of events, it
// gives every cycle to exactly one task, exception, sleep or thread mode.
//
// It only listens, and knows nothing of how tasks are stored.
package stats

import (
	"slices"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/event"
)

// Usage is what a task or an exception has had of the core. For an exception, a
// poll is one run of its handler, and a wake is its becoming pending.
type Usage struct {
	Polls uint64 `json:"polls"`

	// Cycles leave out sleep, the handlers that pre-empted it, and the tasks that
	// it polled. LongestPoll includes sleep, as that holds up the executor too.
	Cycles      uint64 `json:"cycles"`
	LongestPoll uint64 `json:"longest_poll_cycles"`

	// A latency runs from a spawn or a wake to the poll's first instruction.
	LongestLatency uint64 `json:"longest_latency_cycles"`
	TotalLatency   uint64 `json:"total_latency_cycles"`

	// Stack is the most that it has itself put on the stack, an exception's frame included.
	Stack uint32 `json:"stack_bytes"`
}

// An Account is the usage of one task or exception.
type Account struct {
	Usage

	Wakes, SelfWakes uint64
	Hog              Hog

	task     *event.Task
	executor uint32

	// A task can be queued a second time just before the poll for the first.
	queued   int
	queuedAt [2]uint64

	// Of the latest poll.
	open        bool
	began, mark uint64 // its cycle, and what Cycles was then less its sleep since
	base        uint32 // of its stack; 0 for thread mode and sleep, which have none
}

// A Ledger holds the accounts of one machine.
type Ledger struct {
	m *emulator.Machine

	tasks         []*Account // by their Index
	exceptions    []*Account // by number, or nil
	thread, sleep Account

	// running has had the core since the cycle settled.
	running *Account
	settled uint64

	startup    uint64
	asleep     time.Duration
	fellAsleep time.Duration
}

// New returns a ledger for a machine that has yet to run. Pass it every event.
func New(m *emulator.Machine) *Ledger {
	l := &Ledger{m: m, exceptions: make([]*Account, cpu.IRQ(m.Board().IRQs))}
	l.running = &l.thread
	return l
}

// Record enters an event.
func (l *Ledger) Record(e *event.Event) {
	switch e.Kind {
	case event.Spawn:
		a := l.Task(e.Task)
		a.queued, a.queuedAt[0], a.executor = 1, e.Cycle, e.Executor
	case event.Wake:
		l.Task(e.Task).woken(e)
	case event.PollBegin:
		a := l.tasks[e.Task.Index]
		l.begin(a, e.Cycle, l.m.Registers().R[cpu.SP])
		a.waited(e.Cycle - a.queuedAt[0])
		a.queued, a.queuedAt[0] = max(a.queued-1, 0), a.queuedAt[1]
	case event.PollEnd:
		l.switchTo(l.account(e.In), e.Cycle)
		l.end(l.tasks[e.Task.Index])
	case event.Enter:
		a, r := l.exception(e.Exception), l.m.Registers()
		l.begin(a, e.Cycle, r.R[cpu.SP]+cpu.FrameSize(r.R[cpu.LR]))
		a.waited(l.m.Cycles() - e.Pended)
	case event.Return:
		l.switchTo(l.account(e.In), e.Cycle)
		l.end(l.exception(e.Exception))
	case event.Sleep:
		l.fellAsleep = l.m.Now()
		l.switchTo(&l.sleep, e.Cycle)
	case event.Resume:
		l.resume(e.In, e.Cycle)
	case event.Reset:
		l.closeAll()
	case event.Claim, event.Exit, event.Log, event.Pin:
	}
}

// Task returns the account of a task.
func (l *Ledger) Task(t *event.Task) *Account {
	if t.Index >= len(l.tasks) || l.tasks[t.Index].task == nil {
		l.open(t)
	}
	return l.tasks[t.Index]
}

func (l *Ledger) open(t *event.Task) {
	for len(l.tasks) <= t.Index {
		l.tasks = append(l.tasks, new(Account))
	}
	l.tasks[t.Index].task = t
}

func (l *Ledger) exception(e cpu.Exception) *Account {
	if int(e) >= len(l.exceptions) { // firmware can put any number in a frame
		l.exceptions = append(l.exceptions, make([]*Account, int(e)+1-len(l.exceptions))...)
	}
	if l.exceptions[e] == nil {
		l.exceptions[e] = new(Account)
	}
	return l.exceptions[e]
}

func (l *Ledger) account(in event.Context) *Account {
	switch {
	case in.Task != nil:
		return l.tasks[in.Task.Index]
	case in.Exception != 0:
		return l.exception(in.Exception)
	}
	return &l.thread
}

// switchTo settles the cycles and the stack of the running account, and gives the core to next.
func (l *Ledger) switchTo(next *Account, cycle uint64) {
	a := l.running
	a.Cycles += cycle - l.settled
	a.Stack = a.base - l.m.LowWater()
	l.m.SetLowWater(next.base - next.Stack)
	l.running, l.settled = next, cycle
}

func (l *Ledger) begin(a *Account, cycle uint64, base uint32) {
	if a == l.running {
		l.switchTo(&l.thread, cycle) // its base is about to change
	}
	a.base = max(base, a.Stack)
	l.switchTo(a, cycle)
	if a.Polls == 0 && a.task != nil && l.startup == 0 {
		l.startup = l.thread.Cycles
	}
	a.Polls++
	a.open, a.began, a.mark = true, cycle, a.Cycles
}

func (l *Ledger) end(a *Account) {
	length := a.Cycles - a.mark
	a.open, a.LongestPoll = false, max(a.LongestPoll, length)
	if a.task != nil && length >= l.m.CoreClock().Hz()/delaysPerSecond {
		l.judge(a, length)
	}
}

func (l *Ledger) resume(in event.Context, cycle uint64) {
	sleeper := l.account(in)
	l.asleep = l.asleep + l.m.Now() - l.fellAsleep
	sleeper.mark -= (cycle - l.settled)
	l.switchTo(sleeper, cycle)
}

// closeAll ends whatever is in progress.
func (l *Ledger) closeAll() {
	l.switchTo(&l.thread, l.m.Cycles())
	for _, a := range slices.Concat(l.tasks, l.exceptions) {
		if a != nil && a.open {
			l.end(a)
		}
	}
	for _, a := range l.tasks {
		a.queued = 0
	}
}

func (a *Account) woken(e *event.Event) {
	a.queuedAt[min(a.queued, 1)], a.executor = e.Cycle, e.Executor
	a.queued++
	a.Wakes++
	if e.In.Task == e.Task {
		a.SelfWakes++
	}
}

func (a *Account) waited(cycles uint64) {
	a.LongestLatency = max(a.LongestLatency, cycles)
	a.TotalLatency += cycles
}
