package executor

// Poll is what a future answers: done, or to be polled again after a wake.
type Poll bool

// The two answers.
const (
	Pending Poll = false
	Ready   Poll = true
)

// A Context is what a task knows of itself during a poll.
type Context struct {
	Metadata

	task TaskRef
}

// Task returns the task that is being polled.
func (cx *Context) Task() TaskRef { return cx.task }

// Waker returns a waker for the task, to be kept and given to [Program.Wake].
func (cx *Context) Waker() Waker { return Waker{VTable: wakerVTable, Data: uint32(cx.task)} }

// Spawner returns the spawner of the task's own executor.
func (cx *Context) Spawner() Spawner { return Spawner{cx.header.Executor()} }

// Yield is yield_now: it lets the other queued tasks run first.
type Yield struct{ yielded bool }

// Poll wakes the task and is Pending the first time, and then Ready. After that
// the Yield can be used again.
func (y *Yield) Poll(cx *Context) Poll {
	y.yielded = !y.yielded
	if y.yielded {
		cx.program.Wake(cx.Waker())
		return Pending
	}
	return Ready
}

// A Timer is embassy_time::Timer. It needs a layout with a timer item.
type Timer struct {
	expiresAt uint64
	yielded   bool
}

// After returns a timer that expires so many ticks from now.
func (cx *Context) After(ticks uint64) Timer {
	now := cx.program.now
	return Timer{expiresAt: now + min(ticks, Never-now)}
}

// Poll is Ready once the time has come, but never on the first poll, so that a
// loop of short timers cannot starve the other tasks.
func (t *Timer) Poll(cx *Context) Poll {
	if t.yielded && t.expiresAt <= cx.program.now {
		return Ready
	}
	t.yielded = true
	cx.program.scheduleWake(t.expiresAt, cx.Waker())
	return Pending
}
