package hosting

import (
	"github.com/embsim/embsim/emulator/expert"
	"github.com/embsim/embsim/executor"
)

// Coming back to Go for each poll costs more than a short poll does. So once Go has taken a batch and started
// its first poll, it decides the other polls too, and hands that plan to translated code as permits. Each permit
// allows one step, and only if the task's header is still as Go has checked it. Anything else brings Go back.

// A handover is the plan for the next steps of one loop.
type handover struct {
	loop *loop // nil if no plan is out

	// order holds the tasks to poll, and then the task that comes after them.
	order          [expert.MaxPermits + 1]executor.TaskRef
	tasks, permits int
}

// handOver hands out the plan for the rest of a batch, if Go has rehearsed the steps that it takes.
// An observer must be told of each poll, and a sorted queue is drained again before each.
func (h *Host) handOver(l *loop) {
	if h.observer != nil || l.returnSP == 0 {
		return
	}
	plan := &h.handover
	tasks, rest := l.batch.Ahead(plan.order[:expert.MaxPermits])
	if len(tasks) == 0 || !l.knowsSteps(len(tasks) > 1 || rest != 0, rest == 0) {
		return
	}
	for i, t := range tasks {
		h.headers[i] = uint32(t)
	}
	plan.loop, plan.tasks, plan.order[len(tasks)] = l, len(tasks), rest
	plan.permits = expert.Permit(h.m, &expert.Grant{
		PC: l.returnPC, SP: l.returnSP, Structs: h.headers[:len(tasks)], OneMore: rest == 0,
		Offsets: [...]uint32{h.layout.State, h.layout.Next, h.layout.Executor, h.layout.PollFn},
	})
}

// knowsSteps reports whether the loop has learnt the steps in the middle and at the end of a batch, as far
// as they are wanted. Each must call its poll so that it returns to where the present one will.
func (l *loop) knowsSteps(middle, last bool) bool {
	for i := range l.shortcuts.plain {
		s := &l.shortcuts.plain[i]
		if s.pc != l.returnPC || !s.from || s.taken {
			continue
		}
		if pc, sp := s.Return(l.returnSP); s.rest && (pc != l.returnPC || sp != l.returnSP) || s.passes {
			return false
		}
		middle, last = middle && !s.rest, last && s.rest
	}
	return !middle && !last
}

// started returns the tasks of the plan whose polls have been started.
func (h *Host) started() []executor.TaskRef {
	plan := &h.handover
	return plan.order[:min(plan.permits-expert.PermitsLeft(h.m), plan.tasks)]
}

// takeBack ends the handover, if there is one, and brings its loop up to date with the steps that were taken.
func (h *Host) takeBack() {
	l := h.handover.loop
	if l == nil {
		return
	}
	if started := h.started(); len(started) != 0 {
		l.lastPolled = started[len(started)-1]
		l.batch.SkipTo(h.handover.order[len(started)])
		h.pollsStarted += uint64(len(started))
	}
	if l.batch.Done() {
		l.returnPC, l.returnSP = 0, 0
		h.arm(l, 0)
	}
	expert.RevokePermits(h.m)
	h.handover.loop, h.handover.tasks, h.handover.permits = nil, 0, 0
}
