package stats

import (
	"time"

	"github.com/embsim/embsim/event"
)

// A poll hogs its executor if it keeps another task waiting for 1 ms, or lasts
// 10 ms whoever waits.
const (
	delaysPerSecond = 1000
	longPoll        = 10 * time.Millisecond
)

// A Hog is the longest poll with which a task has hogged its executor, or zero.
type Hog struct {
	Time   time.Duration
	Victim *event.Task // who waited longest for it, or nil
}

// judge looks at a poll that has just ended, and was long enough to delay others.
func (l *Ledger) judge(a *Account, cycles uint64) {
	hz := l.m.CoreClock().Hz()
	hog := Hog{Time: time.Duration(float64(cycles) / float64(hz) * float64(time.Second))}
	longest := hz / delaysPerSecond
	for _, other := range l.tasks {
		waited := l.settled - max(other.queuedAt[0], a.began)
		if other != a && other.queued > 0 && other.executor == a.executor && waited >= longest {
			hog.Victim, longest = other.task, waited
		}
	}
	if (hog.Victim != nil || hog.Time >= longPoll) && hog.Time > a.Hog.Time {
		a.Hog = hog
	}
}

// WakesItself reports whether a task keeps the core awake by asking for poll after
// poll: nine in ten of its wakes were its own, and they were more than a few yields.
func (a *Account) WakesItself() bool {
	const fewest = 50
	return a.SelfWakes >= fewest && 10*a.SelfWakes >= 9*a.Wakes
}
