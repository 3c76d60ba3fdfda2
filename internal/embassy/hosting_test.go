package embassy_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/event"
	"github.com/embsim/embsim/executor"
	"github.com/embsim/embsim/internal/embassy/hosting"
	"github.com/embsim/embsim/internal/embassy/observing"
	"github.com/embsim/embsim/internal/embassy/tracking"
)

// story returns a pointer to the events of a run, in words.
func (r *rig) story(kinds ...event.Kind) *[]string {
	var lines []string
	name := func(t *event.Task) string {
		return fmt.Sprintf("%s[%d]", strings.TrimPrefix(t.Name[strings.LastIndex(t.Name, ":")+1:], "__embassy_"), t.Slot)
	}
	r.observer.Observe(func(e *event.Event) {
		if len(kinds) > 0 && !slices.Contains(kinds, e.Kind) {
			return
		}
		line := fmt.Sprint(e.Kind, " ", name(e.Task))
		switch {
		case e.Kind > event.Wake:
		case e.Spurious:
			line += " spuriously"
		case e.In.Task != nil:
			line += " by " + name(e.In.Task)
		case e.In.Exception != 0:
			line += " by " + e.In.Exception.String()
		}
		lines = append(lines, line)
	}, observing.Immediate)
	return &lines
}

func TestPoolFullEvents(t *testing.T) {
	want := []string{
		"claim main[0]", "spawn main[0]", "poll main[0]",
		"claim job[0] by main[0]", "spawn job[0] by main[0]",
		"claim job[1] by main[0]", "spawn job[1] by main[0]", // the third call is Busy, and stores nothing
		"poll-end main[0]",
		"poll job[1]", "exit job[1]", "poll-end job[1]", // last in, first out
		"poll job[0]", "exit job[0]", "poll-end job[0]",
		"wake main[0] by IRQ 9", "poll main[0]", // the time driver's timer
		"claim job[0] by main[0]", "spawn job[0] by main[0]", // the first slot again
	}
	for _, scheduler := range []hosting.Scheduler{hosting.Go, hosting.Firmware} {
		r := newRig(t, example(t, "pool-full"), hosting.Options{Scheduler: scheduler})
		got := r.story()
		r.finish(t)
		if diff := cmp.Diff(want, *got); diff != "" {
			t.Errorf("events under %v (-want +got):\n%s", scheduler, diff)
		}
	}
}

func TestFIFO(t *testing.T) {
	r := newRig(t, example(t, "pool-full"), hosting.Options{Order: executor.OrderFIFO})
	got := r.story(event.Exit)
	r.finish(t)
	if want := []string{"exit job[0]", "exit job[1]"}; !slices.Equal(*got, want) {
		t.Errorf("got %q, want %q", *got, want)
	}
}

// Whatever the order, no task is polled while a more urgent one is queued.
func TestOrdersKeepPriorities(t *testing.T) {
	img, stories := example(t, "priority"), map[string]bool{}
	for seed := range uint64(12) {
		r := newRig(t, img, hosting.Options{Order: executor.OrderRandom, SpuriousWakes: true, Seed: seed})
		rt, story := r.runtime(), r.story()
		r.observer.Observe(func(e *event.Event) {
			for _, other := range r.tracker.Tasks() {
				if e.Kind == event.PollBegin && other.State == tracking.Queued &&
					must(rt.Header(executor.TaskRef(other.Address))).Priority() > must(rt.Header(executor.TaskRef(e.Task.Address))).Priority() {
					t.Errorf("seed %d: %v was polled before %s", seed, e.Task, other.Name)
				}
			}
		}, observing.Immediate)
		r.finish(t)
		stories[strings.Join(*story, "\n")] = true
	}
	if all := slices.Collect(maps.Keys(stories)); len(all) < 2 || !strings.Contains(strings.Join(all, ""), "spuriously") {
		t.Errorf("the seeds gave %d different runs, or none had a spurious wake", len(all))
	}
}

func TestCorruptionIsDiagnosed(t *testing.T) {
	for want, damage := range map[string]func(l *executor.Layout, task uint32) (addr, value uint32){
		"its links form a cycle": func(l *executor.Layout, task uint32) (uint32, uint32) { return task + l.Next, task },
		"where no task can lie":  func(l *executor.Layout, task uint32) (uint32, uint32) { return task + l.Next, 0xDEAD_BEE0 },
		"its state is":           func(l *executor.Layout, task uint32) (uint32, uint32) { return task + l.State, 0x5555_5555 },
		"is not Thumb code":      func(l *executor.Layout, task uint32) (uint32, uint32) { return task + l.PollFn, 0 },
	} {
		for _, scheduler := range []hosting.Scheduler{hosting.Go, hosting.Firmware} {
			r := newRig(t, example(t, "pool-full"), hosting.Options{Scheduler: scheduler})
			r.observer.Observe(func(e *event.Event) {
				if e.Kind == event.PollEnd {
					r.Write32(damage(r.runtime().Layout(), r.symbol(t, "pool_full::job::POOL")))
				}
			}, observing.Immediate)
			err := r.Run(t.Context())
			if _, ok := errors.AsType[*executor.CorruptError](err); !ok || !strings.Contains(err.Error(), want) {
				t.Errorf("under %v: got %v, want corruption with %q", scheduler, err, want)
			}
		}
	}
}

// A loop that has been patched to keep its links is not the one that Go models.
// Without an observer, translated code takes the later steps of a batch by Go's permits. A header
// that is overwritten meanwhile must still be found, at the step where Go would have found it.
func TestCorruptionInAHandedOverBatch(t *testing.T) {
	img := example(t, "ping-pong")
	for cycle := uint64(100_000); cycle < 100_200; cycle += 9 {
		var ends [2]string
		for i := range ends {
			r := newRig(t, img, hosting.Options{Scheduler: hosting.Go})
			if i == 1 {
				r.observer.Observe(func(*event.Event) {}, observing.Immediate)
			}
			if err := r.RunUntil(t.Context(), r.CoreClock(), 50_000); !errors.Is(err, emulator.ErrPaused) {
				t.Fatal(err)
			}
			r.CoreClock().NewEvent(clock.Nothing, func() {
				for _, s := range r.tracker.Slots() {
					r.Write32(uint32(s.Ref)+r.tracker.Layout().PollFn, s.Header.PollFn()&^1)
				}
			}).At(cycle)
			err := r.Run(t.Context())
			ends[i] = fmt.Sprint(err, " at cycle ", r.Cycles())
		}
		if ends[0] != ends[1] {
			t.Errorf("overwritten at cycle %d, the run ends with\n%s\nand under an observer with\n%s", cycle, ends[0], ends[1])
		}
	}
}

func TestFallbackWhenTheRehearsalDiffers(t *testing.T) {
	img := example(t, "pool-full")
	plain := newRig(t, img, hosting.Options{Scheduler: hosting.Firmware})
	link := plain.symbol(t, "pool_full::__embassy_main::POOL") + plain.runtime().Layout().Next
	var clearsLink emulator.Instruction
	plain.OnInstruction(func(e emulator.Executed) {
		if _, store := e.Transfer(); store && e.Data == link {
			clearsLink = e.Instruction
		}
	})
	plain.finish(t)
	nops := slices.Repeat([]byte{0x00, 0xBF}, int(clearsLink.Next()-clearsLink.PC())/2)

	var reasons []string
	r := newRig(t, img, hosting.Options{OnFallback: func(reason string) { reasons = append(reasons, reason) }})
	must(0, r.WriteMemory(clearsLink.PC(), nops))
	r.finish(t)
	if hosted(r) || len(reasons) != 1 || r.output.String() != plain.output.String() {
		t.Errorf("hosted: %t, with the reasons %q and the output\n%s", hosted(r), reasons, &r.output)
	}

	r = newRig(t, img, hosting.Options{Scheduler: hosting.Go})
	must(0, r.WriteMemory(clearsLink.PC(), nops))
	if _, ok := errors.AsType[*hosting.NotHostedError](r.Run(t.Context())); !ok {
		t.Error("the Go scheduler was demanded, and its absence was no error")
	}
}

func TestABreakInsideTheLoopFires(t *testing.T) {
	img := example(t, "pool-full")
	first := newRig(t, img, hosting.Options{})
	var call uint32
	first.observer.Observe(func(e *event.Event) {
		if e.Kind == event.PollBegin {
			call = first.Registers().R[cpu.LR]&^1 - 2
		}
	}, observing.Immediate)
	first.finish(t)

	r, hits := newRig(t, img, hosting.Options{Scheduler: hosting.Go}), 0
	r.Break(call, func() { hits++ })
	if r.finish(t); hits != 4 {
		t.Errorf("the call of poll_fn was hit %d times in 4 polls", hits)
	}
}

func TestWatches(t *testing.T) {
	run := func(scheduler hosting.Scheduler, offset uint32) (accesses, dispatched uint64) {
		r := newRig(t, example(t, "pool-full"), hosting.Options{Scheduler: scheduler})
		r.Watch(r.symbol(t, "pool_full::job::POOL")+offset, 4, emulator.WatchLoads|emulator.WatchStores, func(emulator.Access) { accesses++ })
		r.finish(t)
		return accesses, r.host.PollsStarted()
	}
	const state, elsewhere = 24, 0x1000
	want, _ := run(hosting.Firmware, state)
	if got, _ := run(hosting.Go, state); got != want || want == 0 {
		t.Errorf("a watch on a state word saw %d accesses, and %d under the firmware's loop", got, want)
	}
	if _, dispatched := run(hosting.Go, elsewhere); dispatched != 4 {
		t.Errorf("with a watch elsewhere, Go started %d of 4 polls", dispatched)
	}
}

func TestFirmwareWithoutEmbassy(t *testing.T) {
	r := newRig(t, example(t, "c-exclusive"), hosting.Options{OnFallback: func(reason string) { t.Error(reason) }})
	if r.finish(t); hosted(r) || len(r.tracker.Tasks()) != 0 {
		t.Errorf("hosted: %t, with the tasks %v", hosted(r), r.tracker.Tasks())
	}
	if _, err := tryRig(t, board.Default().Board, r.img, hosting.Options{Scheduler: hosting.Go}); err == nil {
		t.Error("C firmware was given the Go scheduler")
	}
}

// The time is that of a whole poll: the task's own code, the machine and the host.
func BenchmarkYield(b *testing.B) {
	const polls = 200_000
	img := example(b, "ping-pong")
	for name, opts := range map[string]hosting.Options{
		"go": {}, "firmware": {Scheduler: hosting.Firmware},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := newRig(b, img, opts)
				r.finish(b)
				_ = r.Close()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*polls), "ns/poll")
		})
	}
}
