package console

import (
	"errors"
	"io"
	"time"
)

// ErrInterrupted ends a wait for input when the run is cancelled.
var ErrInterrupted = errors.New("interrupted while waiting for input")

// An Input reads a stream only when asked, and never so that a wait cannot be ended.
type Input struct {
	// Cancel ends any wait when it is closed.
	Cancel <-chan struct{}
	// Overdue is called when ReadByte has waited a second, at most once.
	Overdue func()

	from    io.Reader
	buffer  []byte
	pending []byte        // read and not yet taken
	err     error         // follows pending
	reading chan received // not nil while a read is under way
}

type received struct {
	n   int
	err error
}

// NewInput returns an Input of r. A nil r is empty.
func NewInput(r io.Reader) *Input {
	if r == nil {
		return &Input{err: io.EOF}
	}
	return &Input{from: r}
}

// ReadByte waits for the next byte.
func (in *Input) ReadByte() (byte, error) {
	for !in.Ready(time.Second) {
		select {
		case <-in.Cancel:
			return 0, ErrInterrupted
		default:
		}
		if overdue := in.Overdue; overdue != nil {
			in.Overdue = nil
			overdue()
		}
	}
	if len(in.pending) == 0 {
		return 0, in.err
	}
	c := in.pending[0]
	in.pending = in.pending[1:]
	return c, nil
}

// Ready reports whether ReadByte would return at once, after waiting for that
// for at most the given time.
func (in *Input) Ready(patience time.Duration) bool {
	if len(in.pending) > 0 || in.err != nil {
		return true
	}
	if in.reading == nil {
		in.startRead()
	}
	if patience <= 0 && len(in.reading) == 0 {
		return false
	}
	timeout := time.NewTimer(max(patience, time.Millisecond))
	defer timeout.Stop()
	select {
	case r := <-in.reading:
		in.pending, in.err, in.reading = in.buffer[:r.n], r.err, nil
		return true
	case <-timeout.C:
	case <-in.Cancel:
	}
	return false
}

func (in *Input) startRead() {
	if in.buffer == nil {
		in.buffer = make([]byte, bufferSize)
	}
	done := make(chan received, 1)
	in.reading = done
	go func() {
		n, err := io.ReadAtLeast(in.from, in.buffer, 1)
		done <- received{n, err}
	}()
}
