package profile

import (
	"slices"

	"github.com/embsim/embsim/emulator/cpu"
)

// A thread is one flow of control: thread mode, a thread of an RTOS, or one run of a handler.
type thread struct {
	node   node
	calls  []call
	jumped exit // how it left the last piece, if the next has yet to show where to

	sp uint32 // that it will resume with
}

// A call is one that has not returned.
type call struct {
	node     node // of the caller
	returnTo uint32
}

// These bound what is kept for calls and threads that never come back.
const (
	maxCalls   = 1 << 20
	maxThreads = 1024
	maxSkipped = 1024 // frames that one return may leave
)

func (t *thread) call(callee node, returnTo uint32) {
	if len(t.calls) == maxCalls {
		t.calls = t.calls[:copy(t.calls, t.calls[maxCalls/2:])]
	}
	t.node, t.calls = callee, append(t.calls, call{t.node, returnTo})
}

// returnElsewhere deals with a return that does not come back after the latest
// call. It may skip frames, as longjmp and libgcc's arithmetic do, or land
// further on in the caller, as the helpers of a switch do. Failing that, it has
// switched stacks, and no caller is better than a wrong one.
func (p *Profiler) returnElsewhere(t *thread, pc uint32) {
	oldest := max(len(t.calls)-maxSkipped, 0)
	unwind := func(match func(call) bool) bool {
		for i := len(t.calls) - 1; i >= oldest; i-- {
			if match(t.calls[i]) {
				t.node, t.calls = t.calls[i].node, t.calls[:i]
				return true
			}
		}
		return false
	}
	if unwind(func(c call) bool { return c.returnTo == pc }) {
		return
	}
	function, _ := p.image.SymbolAt(uint64(pc))
	if function.Addr == uint64(pc) {
		return // a tail call
	}
	if !unwind(func(c call) bool { return function.Contains(uint64(c.returnTo - 2)) }) {
		t.node, t.calls = root, t.calls[:0]
	}
}

// suspend puts aside the thread that an exception has pre-empted, and starts the handler's.
//
// A thread is known again by its stack pointer, since an RTOS returns to
// another than the one that was pre-empted.
func (p *Profiler) suspend() {
	if t := p.now; t != nil {
		t.sp = p.preemptedSP()
		if stale := p.take(t.sp); stale != nil {
			p.spare = append(p.spare, stale)
		}
		if len(p.suspended) == maxThreads {
			p.suspended = slices.Delete(p.suspended, 0, 1)
		}
		p.suspended = append(p.suspended, t)
	}
	p.now = p.newThread()
}

// preemptedSP returns the stack pointer from before the exception that has just been entered (B1.5.7).
func (p *Profiler) preemptedSP() uint32 {
	const toProcessStack, stackedXPSR, realigned = 1 << 2, 0x1C, 1 << 9
	r := p.m.Registers()
	frame := *r.StackPointer(r.R[cpu.LR]&toProcessStack != 0)
	sp := frame + cpu.FrameSize(r.R[cpu.LR])
	if xpsr, _ := p.m.Read32(frame + stackedXPSR); xpsr&realigned != 0 {
		sp += 4
	}
	return sp
}

// retire ends the thread of a handler that has returned.
func (p *Profiler) retire() {
	if p.now != nil {
		p.spare, p.now = append(p.spare, p.now), nil
	}
}

// resume goes on with the thread that the last return led to.
func (p *Profiler) resume() {
	if p.now = p.take(p.resumeSP); p.now == nil {
		p.now = p.newThread()
	}
}

func (p *Profiler) take(sp uint32) *thread {
	for i, t := range slices.Backward(p.suspended) {
		if t.sp == sp {
			p.suspended = append(p.suspended[:i], p.suspended[i+1:]...)
			return t
		}
	}
	return nil
}

func (p *Profiler) newThread() *thread {
	last := len(p.spare) - 1
	if last < 0 {
		return new(thread)
	}
	t := p.spare[last]
	p.spare, t.node, t.calls, t.jumped = p.spare[:last], root, t.calls[:0], sequential
	return t
}
