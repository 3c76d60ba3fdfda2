package executor

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A Waker is core::task::Waker: two words that a future may keep. Those of the
// executor all share one table, and their data is the task. The zero Waker is
// None.
type Waker struct {
	VTable uint32
	Data   uint32
}

// ErrForeignWaker is Embassy's panic when a timer is awaited under a waker that
// leads to no task, and so to no timer item.
var ErrForeignWaker = errors.New("found waker not created by the Embassy executor")

// A timerItem is a live view of a header's timer item, read as a QueueItem.
type timerItem struct {
	bytes  []byte
	layout *TimerLayout
}

func (h Header) timerItem() timerItem {
	return timerItem{h.bytes[h.layout.TimerItem.Offset:], &h.layout.Timer}
}

func (i timerItem) expiresAt() uint64 {
	return binary.LittleEndian.Uint64(i.bytes[i.layout.ExpiresAt:])
}
func (i timerItem) next() uint32      { return load(i.bytes, i.layout.Next) }
func (i timerItem) setNext(at uint32) { store(i.bytes, i.layout.Next, at) }

func (i timerItem) setExpiresAt(at uint64) {
	binary.LittleEndian.PutUint64(i.bytes[i.layout.ExpiresAt:], at)
}

func (i timerItem) waker() Waker {
	return Waker{load(i.bytes, i.layout.Waker), load(i.bytes, i.layout.Waker+wordSize)}
}

func (i timerItem) setWaker(w Waker) {
	store(i.bytes, i.layout.Waker, w.VTable)
	store(i.bytes, i.layout.Waker+wordSize, w.Data)
}

// Alarm returns when the timer queue will wake the task, and false if the task
// is not in that queue.
func (h Header) Alarm() (at uint64, ok bool) {
	if !h.layout.hasTimerQueue() || h.timerItem().waker().VTable == 0 {
		return 0, false
	}
	return h.timerItem().expiresAt(), true
}

// A TimerQueue is a live view of the integrated timer queue: an unsorted list,
// linked through the timer items, whose head belongs to the time driver. A task
// has one item however many timers it awaits, and nothing cancels it.
type TimerQueue struct {
	rt     *Runtime
	addr   uint32
	head   []byte
	vtable uint32
}

// TimerQueue returns a view of the queue whose head is the word at addr. The
// executor's wakers have their table at vtable.
func (r *Runtime) TimerQueue(addr, vtable uint32) (TimerQueue, error) {
	if !r.layout.hasTimerQueue() {
		return TimerQueue{}, fmt.Errorf("the timer queue needs a timer item of %d words, and this build has %d",
			timerNodeSize/wordSize, r.layout.TimerItem.Size/wordSize)
	}
	head := r.mem.RAM(addr, wordSize)
	if head == nil {
		return TimerQueue{}, corrupt("timer queue", addr, "that is not an address in RAM")
	}
	return TimerQueue{r, addr, head, vtable}, nil
}

// scheduleWake has the waker's task woken at the given tick or sooner, and
// reports whether the driver must set its alarm again.
func (q TimerQueue) scheduleWake(at uint64, w Waker) (bool, error) {
	if w.VTable != q.vtable {
		return false, ErrForeignWaker
	}
	h, err := q.rt.Header(TaskRef(w.Data))
	if err != nil {
		return false, err
	}
	item := h.timerItem()
	if item.waker().VTable == 0 {
		item.setWaker(w)
		item.setNext(load(q.head, 0))
		store(q.head, 0, w.Data+q.rt.layout.TimerItem.Offset)
	} else if at > item.expiresAt() {
		return false, nil
	}
	item.setExpiresAt(at)
	return true, nil
}

// Tasks returns the tasks in the queue, the one that joined last first.
func (q TimerQueue) Tasks() ([]TaskRef, error) {
	var tasks []TaskRef
	for at := load(q.head, 0); at != 0; {
		t := TaskRef(at - q.rt.layout.TimerItem.Offset)
		h, err := q.rt.Header(t)
		if err != nil {
			return nil, corrupt("timer queue", q.addr, "it links to %#08x, where no task can lie", at)
		}
		if loops(tasks, t) {
			return nil, corrupt("timer queue", q.addr, "its links form a cycle through task %v", t)
		}
		tasks = append(tasks, t)
		at = h.timerItem().next()
	}
	return tasks, nil
}

// nextExpiration unlinks the items that are due at now and passes their wakers
// to wake. It returns the earliest expiry of the others, or [Never].
func (q TimerQueue) nextExpiration(now uint64, wake func(Waker)) (uint64, error) {
	tasks, err := q.Tasks()
	if err != nil {
		return 0, err
	}
	next, link := uint64(Never), q.head
	for _, t := range tasks {
		item := q.rt.view(t).timerItem()
		at, waker := item.expiresAt(), item.waker()
		if now < at && at != Never {
			next, link = min(next, at), item.bytes[item.layout.Next:]
			continue
		}
		store(link, 0, item.next())
		item.setNext(0)
		item.setWaker(Waker{})
		if at <= now {
			wake(waker)
		}
	}
	return next, nil
}
