package simtime

import "time"

// A Pacer turns virtual sleeps into waits. It never waits for time spent
// computing, and does not hurry to make up for a host that was slow.
type Pacer struct {
	due time.Time // when the sleeps so far should end
}

// Owed returns how long to wait now for a virtual sleep.
func (p *Pacer) Owed(sleep time.Duration, now time.Time) time.Duration {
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
