package embsim

import (
	"context"
	"time"
)

// attachSleep decides what a sleeping core means: the end, if its tasks are
// idle for good, or else perhaps a wait for the host as well.
func (s *Simulation) attachSleep() error {
	var p pacer
	s.machine.OnSleep(func() {
		if s.config.For.IsZero() && s.endIfIdle() {
			return
		}
		// After a failure the time only shows whether the handler will ever finish,
		// and in a wait for what is not modelled, whether it will ever give up.
		if s.config.RealTime && !s.watcher.Failing() && !s.watcher.SleepsOnUnmodelled() {
			s.pause(&p)
		}
	})
	s.machine.OnSpin(s.endIfSpinningForEver)
	return nil
}

// sleepAhead returns the virtual time that the core is about to sleep through.
func (s *Simulation) sleepAhead() time.Duration {
	for range s.machine.Expected() {
		next, _ := s.machine.NextEvent()
		return next - s.machine.Now()
	}
	return 0
}

func (s *Simulation) pause(p *pacer) {
	d := p.owed(s.sleepAhead(), time.Now())
	if d == 0 {
		return
	}
	_ = s.streams.flush() // a failure cancels the wait
	select {
	case <-time.After(d):
	case <-s.ctx.Done():
		s.machine.Stop(context.Cause(s.ctx))
	case <-s.halt:
		s.machine.Halt()
		*p = pacer{} // the sleep is owed again
	}
}

// A pacer turns virtual sleeps into waits. It never waits for time spent
// computing, and does not hurry to make up for a host that was slow.
type pacer struct {
	due time.Time // when the sleeps so far should end
}

func (p *pacer) owed(sleep time.Duration, now time.Time) time.Duration {
	const (
		shortestWait = time.Millisecond      // shorter sleeps are added up
		slack        = 20 * time.Millisecond // lateness up to this is made good, so that it does not drift
	)
	if now.Sub(p.due) > slack {
		p.due = now
	}
	p.due = p.due.Add(sleep)
	if wait := p.due.Sub(now); wait >= shortestWait {
		return wait
	}
	return 0
}
