package executor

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
