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
	if y.yielded = !y.yielded; y.yielded {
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

// A Signal is a static embassy_sync::signal::Signal of one word: the latest
// value, for one task that waits.
type Signal struct {
	program *Program
	bytes   []byte
}

// A signal is a tag and then either the waker or the value.
const (
	signalTag     = 0
	signalPayload = wordSize
	signalSize    = 3 * wordSize
)

const (
	signalNone = iota
	signalWaiting
	signalSignaled
)

// NewSignal places a signal among the program's statics.
func (p *Program) NewSignal() (Signal, error) {
	addr, err := p.linker.place("a signal", signalSize, wordSize)
	if err != nil {
		return Signal{}, err
	}
	return Signal{p, p.rt.mem.RAM(addr, signalSize)}, nil
}

// replace stores a new state, and returns the waker that the old one held.
func (s Signal) replace(tag, first, second uint32) (waiting Waker) {
	if load(s.bytes, signalTag) == signalWaiting {
		waiting = Waker{load(s.bytes, signalPayload), load(s.bytes, signalPayload+wordSize)}
	}
	store(s.bytes, signalTag, tag)
	store(s.bytes, signalPayload, first)
	store(s.bytes, signalPayload+wordSize, second)
	return waiting
}

// Signal replaces the value and wakes the task that waits.
func (s Signal) Signal(value uint32) {
	if w := s.replace(signalSignaled, value, 0); w != (Waker{}) {
		s.program.Wake(w)
	}
}

// Wait takes the value if there is one. Otherwise the task becomes the one that
// waits, and another that it displaces is woken.
func (s Signal) Wait(cx *Context) (uint32, Poll) {
	if load(s.bytes, signalTag) == signalSignaled {
		value := load(s.bytes, signalPayload)
		s.replace(signalNone, 0, 0)
		return value, Ready
	}
	own := cx.Waker()
	if w := s.replace(signalWaiting, own.VTable, own.Data); w != (Waker{}) && w != own {
		s.program.Wake(w)
	}
	return 0, Pending
}
