package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/firmware/embassy"
)

// The sizes from which a local is worth a finding.
const (
	largeLocal = 256
	largeCopy  = 32
)

// A FindingKind names a way in which memory is wasted.
type FindingKind string

// The kinds of finding.
const (
	PoolInData       FindingKind = "pool-in-data"
	StoredTwice      FindingKind = "stored-twice"
	HeldAcrossAwait  FindingKind = "held-across-await"
	UnusedTimerItems FindingKind = "unused-timer-items"
	ArenaTooSmall    FindingKind = "arena-too-small"
	ArenaTooLarge    FindingKind = "arena-too-large"
)

// A Finding is something that the program's author can act on.
type Finding struct {
	Kind     FindingKind `json:"kind"`
	Bytes    uint64      `json:"bytes"` // at stake, over all slots: of flash for PoolInData, else of RAM
	Tasks    []string    `json:"tasks"`
	Function string      `json:"function,omitempty"` // the async function that has the local
	File     string      `json:"file,omitempty"`
	Line     int         `json:"line,omitempty"`
	Message  string      `json:"message"`
	Advice   string      `json:"advice"`
}

func (r *Report) addFindings(img *firmware.Image, program *embassy.Program) error {
	r.findPoolsInData(img, program.Header)
	r.findArenaMisfit()
	footprints := make([][]Held, len(r.Futures))
	for i := range r.Futures {
		footprints[i] = r.Futures[i].footprint()
	}
	for i := range r.Pools {
		r.findInFutures(&r.Pools[i], footprints)
	}
	if err := r.findUnusedTimerItems(img, program); err != nil {
		return err
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return nil
}

func (r *Report) findPoolsInData(img *firmware.Image, header *embassy.Header) {
	f := Finding{Kind: PoolInData, Advice: "A pool whose initial value is all zeros lies in .bss and costs no flash."}
	var section string
	for _, p := range r.Pools {
		if s := img.Section(p.Section); s != nil && s.Stored() && p.Address != nil {
			section = s.Name
			f.Bytes += *p.Size
			f.Tasks = append(f.Tasks, p.Task)
		}
	}
	switch len(f.Tasks) {
	case 0:
		return
	case 1:
		f.Message = fmt.Sprintf("the pool of %s lies in %s, so flash holds a copy of it", embassy.Tidy(f.Tasks[0]), section)
	default:
		f.Message = fmt.Sprintf("%d pools lie in %s, so flash holds a copy of each", len(f.Tasks), section)
	}
	if header != nil && header.Deadline.Present() {
		f.Advice = "The feature scheduler-deadline moves pools out of .bss, since a deadline starts as all ones."
	}
	r.Findings = append(r.Findings, f)
}

func (r *Report) findArenaMisfit() {
	arena := r.Executor.Arena
	if arena == nil || arena.Fits == nil {
		return
	}
	f := Finding{Tasks: r.taskPaths(), Message: fmt.Sprintf("the pools need %d bytes and the arena has %d", *arena.Needed, arena.Capacity)}
	switch {
	case !*arena.Fits:
		f.Kind, f.Bytes = ArenaTooSmall, *arena.Needed-arena.Capacity
		f.Advice = "Spawning all of the tasks panics. Choose a larger task-arena-size-* feature."
	case arena.Capacity-*arena.Needed >= largeLocal:
		f.Kind, f.Bytes = ArenaTooLarge, arena.Capacity-*arena.Needed
		f.Advice = "Set EMBASSY_EXECUTOR_TASK_ARENA_SIZE, or a task-arena-size-* feature, to little more than they need."
	default:
		return
	}
	r.Findings = append(r.Findings, f)
}

// findInFutures looks only at the locals that make up the pool's size, as
// nothing is gained from the others.
func (r *Report) findInFutures(p *Pool, footprints [][]Held) {
	if p.Future == nil || p.PoolSize == nil {
		return
	}
	seen := map[int]bool{*p.Future: true}
	for queue := []int{*p.Future}; len(queue) > 0; queue = queue[1:] {
		future, footprint := &r.Futures[queue[0]], footprints[queue[0]]
		for _, h := range footprint {
			if f, ok := judge(h, footprint); ok {
				f.Bytes = h.Size * *p.PoolSize
				f.Tasks = []string{p.Task}
				f.File = h.Await.File
				f.Line = h.Await.Line
				f.Function = future.Name
				r.Findings = append(r.Findings, f)
			}
			for _, n := range h.Futures {
				if !seen[n.Future] {
					seen[n.Future], queue = true, append(queue, n.Future)
				}
			}
		}
	}
}

// judge returns what is wrong with one local of a footprint, if anything is.
func judge(h Held, footprint []Held) (Finding, bool) {
	if h.Await == nil || h.Size < largeCopy {
		return Finding{}, false
	}
	what := fmt.Sprintf("`%s: %s`", h.Name, abridge(h.ShortType()))
	// A value that was moved leaves its bytes behind, in a local that came before.
	copied := slices.ContainsFunc(footprint, func(other Held) bool {
		switch {
		case other.Offset == h.Offset || other.Role == Argument:
			return false
		case h.Role == Argument && other.Name == h.Name:
			return true
		}
		return len(h.Futures) > 0 && (h.Role == Argument || h.Role == Variable && other.Role == Awaited) &&
			slices.ContainsFunc(other.Futures, func(n Nested) bool { return n.Future == h.Futures[0].Future })
	})
	switch {
	case copied && len(h.Futures) > 0:
		return Finding{
			Kind: StoredTwice, Message: "the future " + what + " is stored twice",
			Advice: "A future that is moved keeps its old bytes. Await it where it is made, or pin!() it there and pass the Pin<&mut _>.",
		}, true
	case copied:
		return Finding{
			Kind: StoredTwice, Message: "the argument " + what + " is stored twice",
			Advice: "An async fn moves each argument into a local and keeps both. Pass a reference, or return an `async move` block from a plain fn.",
		}, true
	case h.Size >= largeLocal && len(h.Futures) == 0 && (h.Role == Variable || h.Role == Shadowed):
		return Finding{
			Kind: HeldAcrossAwait, Message: what + " is held across an await",
			Advice: "If the await does not need it, end its scope before the await. It then takes stack, which all tasks share.",
		}, true
	}
	return Finding{}, false
}

func (r *Report) findUnusedTimerItems(img *firmware.Image, program *embassy.Program) error {
	h := program.Header
	if h == nil || !h.TimerItem.Present() || r.holdsTimer() {
		return nil
	}
	f := Finding{Kind: UnusedTimerItems, Tasks: r.taskPaths()}
	size := h.TimerItem.Size
	if expiry, ok := h.Type.Member("expires_at"); ok {
		size += expiry.Type.Size
		f.Advice = "Turn off embassy-executor's feature integrated-timers."
	} else if _, lent := h.Type.Member("timer_queue_item", "data"); lent {
		f.Advice = "The time driver asks for them, through embassy-time-queue-utils. Drop it, or choose a generic-queue-* feature of embassy-time."
	} else {
		return nil // in 0.7 and 0.8 every header has one
	}
	// A timer can also be made and polled within one poll. Any timer that is
	// polled calls the driver's schedule_wake.
	instances, err := img.Instances()
	if err != nil {
		return err
	}
	for function := range instances {
		if strings.Contains(function, "schedule_wake") && strings.Contains(function, "embassy_time") {
			return nil
		}
	}
	for _, p := range r.Pools {
		if p.PoolSize == nil {
			return nil
		}
		f.Bytes += *p.PoolSize * size
	}
	f.Message = fmt.Sprintf("each task's header has a timer item of %d bytes, and no task waits for a timer", size)
	r.Findings = append(r.Findings, f)
	return nil
}

// holdsTimer is a quick way to see that timers are used.
func (r *Report) holdsTimer() bool {
	isTimer := func(l Local) bool { return strings.Contains(orZero(l.Type), "embassy_time::timer::") }
	for _, f := range r.Futures {
		for _, a := range f.Awaits {
			if slices.ContainsFunc(a.Locals, isTimer) {
				return true
			}
		}
	}
	return false
}
