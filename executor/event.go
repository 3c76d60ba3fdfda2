package executor

import "fmt"

// An EventKind is a transition in the life of a task.
type EventKind uint8

// The kinds of event. A task that ends does so inside its last poll.
const (
	EventClaim     EventKind = iota // a free slot was taken
	EventSpawn                      // the task was handed to an executor
	EventWake                       // the task was queued again
	EventPollBegin                  // its poll function was called, which may be poll_exited
	EventExit                       // its future is gone and the slot is no longer spawned
	EventPollEnd                    // its poll function returned
)

func (k EventKind) String() string {
	if names := [...]string{"claim", "spawn", "wake", "poll", "exit", "return"}; int(k) < len(names) {
		return names[k]
	}
	return fmt.Sprintf("EventKind(%d)", uint8(k))
}

// An Event is something that happened to a task of a [Program].
type Event struct {
	Kind EventKind
	Task TaskRef
	By   TaskRef // the task that claimed, spawned or woke it, if one did
}
