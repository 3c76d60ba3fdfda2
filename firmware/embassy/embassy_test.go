package embassy_test

import (
	"errors"
	"fmt"
	"log"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/firmware/embassy"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/internal/testenv/matrix"
)

func read(path string) (*embassy.Program, []embassy.Pool, error) {
	img, err := firmware.Open(path)
	if err != nil {
		return nil, nil, err
	}
	program, err := embassy.Read(img)
	if err != nil {
		return nil, nil, err
	}
	pools, err := program.Pools()
	return program, pools, err
}

func Example() {
	img, err := firmware.Open("../examples/elf/size.elf")
	if err != nil {
		log.Fatal(err)
	}
	program, err := embassy.Read(img)
	if err != nil {
		log.Fatal(err)
	}
	pools, err := program.Pools()
	if err != nil {
		log.Fatal(err)
	}
	for _, pool := range pools {
		if pool.Task != "size::p4" {
			continue
		}
		fmt.Printf("%d slots of %d bytes, with a header of %d\n", pool.Slots, pool.Slot.Size, program.Header.Size)
		for _, await := range embassy.Describe(pool.Slot.Future).Awaits {
			awaited, _ := await.Awaited()
			fmt.Println("awaits a", awaited.Type.Name, "in", path.Base(await.Decl.File()))
		}
	}
	// Output:
	// 4 slots of 136 bytes, with a header of 40
	// awaits a Timer in size.rs
}

func TestAbsent(t *testing.T) {
	if _, _, err := read(testenv.Example(t, "c-hello")); !errors.Is(err, embassy.ErrAbsent) {
		t.Errorf("C firmware gives %v", err)
	}
}

// The offsets are those that GDB's ptype /o shows for this build.
func TestLayouts(t *testing.T) {
	program, _, err := read(testenv.Example(t, "size-deadline"))
	if err != nil {
		t.Fatal(err)
	}
	item, err := program.TimerItem()
	if err != nil {
		t.Fatal(err)
	}
	h, e := program.Header, program.Executor
	got := []embassy.Field{h.TimerItem, h.Deadline, h.State, h.Next, h.Executor, h.PollFn, h.Priority, e.Queue, e.Pender, item.Expiry, item.Waker, item.Next}
	want := []embassy.Field{{0, 24}, {24, 8}, {32, 4}, {36, 4}, {40, 4}, {44, 4}, {}, {0, 4}, {4, 4}, {0, 8}, {8, 8}, {16, 4}}
	if diff := cmp.Diff(want, got); diff != "" || h.Size != 48 || !h.StateBytes {
		t.Errorf("header of %d bytes, state in bytes %t\n%s", h.Size, h.StateBytes, diff)
	}
}

func TestNames(t *testing.T) {
	for path, want := range map[string]string{
		"app::__embassy_main": "app::main",
		"app::____embassy_main_task::____embassy_main_task_inner_function::{{closure}}::STATE": "app::main::STATE",
		"app::____embassy_main_task::____embassy_main_task_inner_function::{closure#0}::STATE": "app::main::STATE",
		"app::__net_task_task::{async_fn#0}::{async_block_env#1}":                              "app::net_task::{async block}",
		"<app::Pool<a::B>>::get::CELL":                                                         "<app::Pool<a::B>>::get::CELL",
	} {
		if got := embassy.Tidy(path); got != want || embassy.Tidy(got) != want {
			t.Errorf("Tidy(%q) = %q, want %q", path, got, want)
		}
	}
	for typ, want := range map[string]string{
		"a::Join<app::{impl#0}::read::{async_fn_env#0}, app::Idle>": "Join<read(), Idle>",
		"&mut [core::option::Option<fn(a::B) -> c::D>; 4]":          "&mut [Option<fn(B) -> D>; 4]",
		"a::Slot<b::C>::poll": "Slot<C>::poll",
		"app::retry::{async_fn_env#0}<app::f::{closure_env#2}>": "retry<{closure}>",
	} {
		if got := embassy.Short(typ); got != want {
			t.Errorf("Short(%q) = %q, want %q", typ, got, want)
		}
	}
}

func TestMatrix(t *testing.T) {
	for _, b := range matrix.Builds(t) {
		t.Run(b.Name, func(t *testing.T) {
			program, pools, err := read(b.ELF)
			switch {
			case b.Debug == matrix.Stripped:
				if !errors.Is(err, embassy.ErrAbsent) {
					t.Errorf("a stripped file gives %v", err)
				}
			case err != nil:
				t.Fatal(err)
			case b.Debug != matrix.Full:
				if program.Header != nil || len(pools) == 0 || pools[0].Slot != nil {
					t.Errorf("without types: header %v, pools %v", program.Header, pools)
				}
			default:
				checkFeatures(t, b, program)
				checkExpansions(t, b, program, pools)
			}
		})
	}
}

func checkFeatures(t *testing.T, b matrix.Build, p *embassy.Program) {
	traced, err := p.Traced()
	item, itemErr := p.TimerItem()
	if err := errors.Join(err, itemErr); err != nil {
		t.Fatal(err)
	}
	h := p.Header
	for feature, results := range map[string][2]bool{
		"version":           {strings.HasPrefix(p.Version(), fmt.Sprintf("0.%d.", b.Minor)), true},
		"core fields":       {h.State.Present() && h.Next.Present() && h.Executor.Present() && h.PollFn.Present() && p.Executor.Queue.Present(), true},
		"arena":             {p.Arena() != nil, b.Arena()},
		"trace":             {traced, b.Has(matrix.Trace)},
		"integrated timers": {p.Executor.IntegratedTimers, b.IntegratedTimers()},
		"priority":          {h.Priority.Present(), b.Has(matrix.Priority)},
		"deadline":          {h.Deadline.Present(), b.Has(matrix.Deadline)},
		"name":              {h.Name.Present(), b.Has(matrix.Names)},
		"timer item":        {item != nil && item.Expiry.Size == 8 && item.Next.Present(), b.Has(matrix.Timers) && !b.Has(matrix.GenericQueue) || b.Minor == 7 || b.Minor == 8},
	} {
		if results[0] != results[1] {
			t.Errorf("%s: got %t, want %t", feature, results[0], results[1])
		}
	}
}

func checkExpansions(t *testing.T, b matrix.Build, p *embassy.Program, pools []embassy.Pool) {
	for i := range pools {
		pool := &pools[i]
		if !pool.IsMain() && pool.Task != "matrix::shapes::nested" {
			continue
		}
		e, err := p.Expand(pool)
		if err != nil {
			t.Fatal(err)
		}
		// poll_fn points to the poll function, so that must stand alone.
		if len(e.Poll.Instances) == 0 || e.Poll.Instances[0].Host != "" || e.Resume == nil || len(e.Resume.Instances) == 0 {
			t.Errorf("%s: poll %+v, state machine %+v", pool.Task, e.Poll, e.Resume)
		}
		if (e.Inner != nil) != (b.Minor >= 8) || (e.Main != nil) != pool.IsMain() {
			t.Errorf("%s: inner function %+v, main %+v", pool.Task, e.Inner, e.Main)
		}
		if b.Opt == "0" && (len(e.Outer.Instances) == 0 || len(e.Body.Instances) == 0 || len(e.Getter.Instances) == 0 || len(e.Spawn.Instances) == 0) {
			t.Errorf("%s: a function is missing from a build without inlining: %+v", pool.Task, e)
		}
		if m := e.Main; m != nil && (len(m.Instances) == 0 || m.ExecutorPath == "" || strings.HasPrefix(m.ExecutorPath, "matrix::") != b.Has(matrix.CustomLoop)) {
			t.Errorf("real main: %+v", m)
		}
	}
}
