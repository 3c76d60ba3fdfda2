package executor

import (
	"cmp"
	"slices"
)

// A Batch does what Embassy's RunQueue::dequeue_all does, but one task at a time. Where
// that calls back for each task, a Batch returns it, so the caller can run the poll and come
// back later. Like the Rust loop, it remembers one pointer between polls: the next task.
//
// Each step is planned, which changes nothing, and then committed.
type Batch struct {
	executor Executor
	rest     TaskRef
	step     Step
	header   Header    // of step.Task
	drains   bool      // the step empties the run queue
	exited   []TaskRef // that the step passes over
	arrivals []TaskRef
	sorted   []TaskRef // the sorted list before the step pops it; empty if nothing arrived
}

// A Step is the work between two polls.
type Step struct {
	Task   TaskRef // the task to poll, or 0 at the end of the batch
	PollFn uint32
	From   TaskRef // the rest of the batch before the step
	Rest   TaskRef // and after it
	Taken  TaskRef // the head of the run queue, if the step drains it

	// Decisions records every comparison and every task passed over. Steps
	// that agree in it, and in which of their tasks are 0, take the same path
	// through Embassy's code.
	Decisions []byte
}

// Decisions other than the outcomes of [compare], which are below 27.
const (
	decisionExited = 27 + iota
	decisionArrival
	decisionEndOfList
)

// Batch returns a batch that is empty until a step drains the queue into it.
func (e Executor) Batch() *Batch { return &Batch{executor: e} }

// Rest returns the first task that is left in the batch, or 0.
func (b *Batch) Rest() TaskRef { return b.rest }

// Done reports whether no task is left in the batch.
func (b *Batch) Done() bool { return b.rest == 0 }

// Tasks returns those that the planned step may touch: the rest of the batch,
// and the run queue if the step drains it.
func (b *Batch) Tasks() ([]TaskRef, error) {
	tasks, err := b.executor.walk(nil, b.step.From)
	if err != nil {
		return nil, err
	}
	return b.executor.walk(tasks, b.step.Taken)
}

// Plan works out the next step, which first takes the run queue if drain is
// set. A plain queue is drained once, at the start; a sorted one before every
// step. The result is valid until the next call.
func (b *Batch) Plan(drain bool) (*Step, error) {
	s, layout := &b.step, &b.executor.rt.layout
	s.From = b.rest
	s.Taken = 0
	s.Decisions = s.Decisions[:0]
	b.drains = drain
	b.exited = b.exited[:0]
	b.sorted = b.sorted[:0]
	next := b.rest
	if drain {
		s.Taken = b.executor.Head()
		if !layout.Sorted() {
			s.From, next = 0, s.Taken
		} else if s.Taken != 0 {
			if err := b.sort(); err != nil {
				return nil, err
			}
			next = b.sorted[0]
		}
	}
	for next != 0 {
		h, err := b.executor.queued(next)
		if err != nil {
			return nil, err
		}
		if !layout.SkipsExited || h.State()&Spawned != 0 {
			b.header = h
			s.Task, s.PollFn, s.Rest = next, h.PollFn(), b.after(h)
			return s, nil
		}
		if loops(b.exited, next) {
			return nil, b.executor.cycle(next)
		}
		b.exited = append(b.exited, next)
		s.Decisions = append(s.Decisions, decisionExited)
		next = h.Next()
	}
	s.Task, s.PollFn, s.Rest = 0, 0, 0
	return s, nil
}

// after returns the task that follows the one about to be polled.
func (b *Batch) after(h Header) TaskRef {
	switch len(b.sorted) {
	case 0:
		return h.Next()
	case 1:
		return 0
	}
	return b.sorted[1]
}

// sort is cordyceps' SortedList::extend. Each arrival goes before the first
// task that compares greater, so tasks of equal urgency are polled in turn.
func (b *Batch) sort() (err error) {
	if b.sorted, err = b.executor.walk(b.sorted, b.rest); err != nil {
		return err
	}
	if b.arrivals, err = b.executor.Queue(b.arrivals[:0]); err != nil {
		return err
	}
	rt, s := b.executor.rt, &b.step
	for _, t := range b.arrivals {
		s.Decisions = append(s.Decisions, decisionArrival)
		arrival := rt.view(t)
		at := slices.IndexFunc(b.sorted, func(other TaskRef) bool {
			order, outcome := compare(rt.view(other), arrival)
			s.Decisions = append(s.Decisions, outcome)
			return order > 0
		})
		if at < 0 {
			at = len(b.sorted)
			s.Decisions = append(s.Decisions, decisionEndOfList)
		}
		b.sorted = slices.Insert(b.sorted, at, t)
	}
	return nil
}

// compare orders tasks by priority, highest first, and then by deadline. The
// outcome also tells the two words of the deadline apart, as a 32-bit core does.
func compare(a, b Header) (order int, outcome byte) {
	x, y := a.Deadline(), b.Deadline()
	priority := cmp.Compare(b.Priority(), a.Priority())
	high := cmp.Compare(x>>32, y>>32)
	low := cmp.Compare(uint32(x), uint32(y))
	outcome = byte(9*(priority+1) + 3*(high+1) + low + 1) // three digits in base 3
	return cmp.Or(priority, high, low), outcome
}

// Commit carries out the planned step, up to the call of the poll function.
// Run-queued is cleared before that call, so a wake during the poll is not lost.
func (b *Batch) Commit() {
	rt := b.executor.rt
	if b.drains {
		b.executor.setHead(0)
	}
	if len(b.sorted) != 0 {
		rt.link(b.sorted)
	}
	for _, t := range b.exited {
		rt.view(t).runDequeue()
	}
	if b.step.Task != 0 {
		if !rt.layout.KeepsLinks {
			b.header.setNext(0)
		}
		b.header.runDequeue()
	}
	b.Follow()
}

// Ahead fills tasks with the next ones that a batch from a plain queue will poll, and returns those, with the
// task that comes after them. It stops before any that is corrupt or would be passed over.
func (b *Batch) Ahead(tasks []TaskRef) (next []TaskRef, rest TaskRef) {
	rest = b.rest
	for i := range tasks {
		if rest == 0 {
			return tasks[:i], 0
		}
		h, err := b.executor.queued(rest)
		if err != nil || b.executor.rt.layout.SkipsExited && h.State()&Spawned == 0 {
			return tasks[:i], rest
		}
		tasks[i], rest = rest, h.Next()
	}
	return tasks, rest
}

// SkipTo moves on to one of the tasks that [Batch.Ahead] has returned, and writes nothing.
// It is for when the steps before that task have been carried out elsewhere.
func (b *Batch) SkipTo(rest TaskRef) { b.rest = rest }

// Follow moves past the planned step and writes nothing, for when the firmware
// carries it out.
func (b *Batch) Follow() { b.rest = b.step.Rest }
