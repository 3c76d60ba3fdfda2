package emulator

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/embsim/embsim/emulator/cpu"
)

// Run runs the firmware until something stops it, and returns the cause: what
// was passed to [Machine.Stop], the context's cause, [ErrAsleep], or a
// [*SpinError], [*LockupError] or [*BreakpointError]. Any other error is a
// failure of the emulator. Run can be called again, and goes on where it was.
func (m *Machine) Run(ctx context.Context) error {
	// Unicorn's buffers are writable or executable thread by thread on some hosts.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	m.cause, m.running = nil, true
	defer func() { m.running = false }()
	m.checkResume()
	m.abandonRecording() // the caller may have changed anything
	m.cancelled.Store(ctx.Err() != nil)
	defer context.AfterFunc(ctx, func() { m.cancelled.Store(true) })()

	for m.time.Advance(0); m.cause == nil; m.time.Advance(0) {
		switch {
		case m.cancelled.Load():
			m.cancelled.Store(false)
			m.Stop(context.Cause(ctx))
		case m.untilPause() == 0:
			m.Stop(ErrPaused)
		case m.resetting != noReset:
			m.reset()
		case m.asleep != awake:
			m.sleep()
		case m.core.Preempted():
			m.takeException()
		default:
			m.execute()
		}
	}
	return m.cause
}

// Stop makes Run return cause, once the present instruction is complete. The
// first cause counts, and a nil one does nothing. Stop is for hooks, events and
// devices; another goroutine cancels Run's context.
func (m *Machine) Stop(cause error) {
	if cause != nil && (m.cause == nil || errors.Is(m.cause, ErrHalted)) {
		m.cause = cause
	}
}

// Stopping reports whether something has stopped the present run.
func (m *Machine) Stopping() bool { return m.cause != nil }

// A LockupError is a fault that no handler could take (ARMv7-M ARM, B1.5.15).
type LockupError struct{ Fault cpu.Fault }

func (e *LockupError) Error() string {
	return fmt.Sprintf("lockup: %v at %#08x, where no fault can be taken", e.Fault.Cause, e.Fault.PC)
}

// A BreakpointError is a BKPT that no hook took. The PC is still on it.
type BreakpointError struct {
	PC  uint32
	Imm uint8
}

func (e *BreakpointError) Error() string { return fmt.Sprintf("bkpt %#x at %#08x", e.Imm, e.PC) }
