package hosting

import (
	"github.com/embsim/embsim/emulator/expert"
	"github.com/embsim/embsim/executor"
)

// Coming back to Go for each poll costs more than a short poll does. So once Go has taken a batch and started
// its first poll, it decides the other polls too, and hands that plan to translated code as permits. Each permit
// allows one step, and only if the task's header is still as Go has checked it. Anything else brings Go back.

// A plan is the next steps of one loop.
type plan struct {
	loop               *loop // nil if the plan is void
	returnPC, returnSP uint32

	// order holds the tasks to poll, and then the task that comes after them.
	order   [expert.MaxPermits + 1]executor.TaskRef
	tasks   int
	permits expert.Permits
}

// A handover holds the plan that is out, among the last few. Tasks that keep each other busy come in the same
// few orders again and again. An earlier plan is safe to use again, since its permits are good only for the same headers.
type handover struct {
	plans       [4]plan
	out         bool
	latest, old int // the plan that was handed out last, and the one to replace next
}

// handOver hands out a plan for the rest of a batch, if Go has rehearsed the steps that it takes.
// An observer must be told of each poll, and a sorted queue is drained again before each.
func (h *Host) handOver(l *loop) {
	if h.observer != nil || l.returnSP == 0 {
		return
	}
	o, found := &h.handover, -1
	for i := range o.plans {
		if p := &o.plans[i]; p.order[0] == l.batch.Rest() && p.loop == l && p.returnPC == l.returnPC && p.returnSP == l.returnSP {
			found = i
		}
	}
	if found < 0 {
		if found = o.old; !h.makePlan(&o.plans[found], l) {
			return
		}
		o.old = (o.old + 1) % len(o.plans)
	}
	o.plans[found].permits.Issue(h.m)
	o.out, o.latest = true, found
}

// makePlan checks the headers of the next tasks, and reports whether there is a plan for any of them.
func (h *Host) makePlan(p *plan, l *loop) bool {
	p.loop = nil
	tasks, rest := l.batch.Ahead(p.order[:expert.MaxPermits])
	if len(tasks) == 0 || !l.knowsSteps(len(tasks) > 1 || rest != 0, rest == 0) {
		return false
	}
	for i, t := range tasks {
		h.headers[i] = uint32(t)
	}
	p.loop, p.returnPC, p.returnSP = l, l.returnPC, l.returnSP
	p.tasks, p.order[len(tasks)] = len(tasks), rest
	p.permits.Prepare(h.m, &expert.Grant{
		PC: l.returnPC, SP: l.returnSP, Structs: h.headers[:len(tasks)], OneMore: rest == 0,
		Offsets: [...]uint32{h.layout.State, h.layout.Next, h.layout.Executor, h.layout.PollFn},
	})
	return true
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

// started returns the tasks whose polls have been started by the plan that is out, and its loop.
func (h *Host) started() ([]executor.TaskRef, *loop) {
	if !h.handover.out {
		return nil, nil
	}
	p := &h.handover.plans[h.handover.latest]
	return p.order[:min(p.permits.Len()-expert.PermitsLeft(h.m), p.tasks)], p.loop
}

// takeBack ends the handover, if there is one, and brings its loop up to date with the steps that were taken.
func (h *Host) takeBack() {
	started, l := h.started()
	if l == nil {
		return
	}
	p := &h.handover.plans[h.handover.latest]
	if len(started) != 0 {
		l.lastPolled = started[len(started)-1]
		l.batch.SkipTo(p.order[len(started)])
		h.pollsStarted += uint64(len(started))
	}
	if len(started) != p.tasks {
		p.loop = nil
	}
	if l.batch.Done() {
		l.returnPC, l.returnSP = 0, 0
		h.arm(l, 0)
	}
	expert.RevokePermits(h.m)
	h.handover.out = false
}
