package host

import (
	"math/rand/v2"

	"github.com/embsim/embsim/executor"
)

// chaos varies what Embassy leaves unspecified: the order of a batch, and polls
// that no wake asked for.
type chaos struct {
	shuffler *executor.Shuffler
	spurious *rand.Rand // nil without spurious wakes
	waiting  []executor.TaskRef
}

// A variation is a queue that has been varied and not yet drained.
type variation struct {
	done bool
	head executor.TaskRef
}

// One drain in so many gets a spurious wake. A sorted queue is drained after
// every poll, so at one in one its loop would never end.
const spuriousOdds = 3

func newChaos(opts Options) *chaos {
	c := &chaos{shuffler: executor.NewShuffler(opts.Order, opts.Seed)}
	if opts.SpuriousWakes {
		c.spurious = rand.New(rand.NewPCG(opts.Seed, spuriousOdds)) //nolint:gosec // It has to repeat.
	}
	return c
}

// vary changes a queue that is about to be drained. The firmware has loaded its
// head already, so if that changes, vary makes the exclusive store fail, as an
// interrupt would have, and reports true. The firmware then tries again.
func (c *chaos) vary(h *Host, l *loop) (retry bool) {
	loaded := l.executor.Head()
	if c.spurious != nil && !l.varied.done && c.spurious.IntN(spuriousOdds) == 0 {
		c.wakeOne(h, l)
	}
	h.m.Stop(c.shuffler.Apply(l.executor, l.varied.head))
	if l.executor.Head() == loaded {
		l.varied = variation{}
		return false
	}
	l.varied, h.regs.Exclusive = variation{true, l.executor.Head()}, false
	return true
}

func (c *chaos) wakeOne(h *Host, l *loop) {
	c.waiting = c.waiting[:0]
	for _, t := range h.tasks.all {
		if t.header.State() == executor.Spawned && t.header.Executor() == l.executor.Addr() {
			c.waiting = append(c.waiting, t.ref)
		}
	}
	if len(c.waiting) == 0 {
		return
	}
	t := c.waiting[c.spurious.IntN(len(c.waiting))]
	if _, err := h.rt.Wake(t); err == nil && h.observer != nil {
		h.observer.wokenSpuriously(h.task(t), l)
	}
}
