package executor_test

import (
	"fmt"
	"log"

	"github.com/embsim/embsim/executor"
)

// must unwraps a result.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// newProgram returns a program in 4 KiB of RAM.
func newProgram(features executor.Features) *executor.Program {
	ram := &executor.SRAM{Base: 0x2000_0000, Data: make([]byte, 4096)}
	return must(executor.NewProgram(ram, ram.Base, 4096, must(features.Layout())))
}

// Two instances of a task blink at their own rates.
func Example() {
	p := newProgram(executor.Features{TimerWords: 6})

	type blinker struct {
		period  uint64
		timer   executor.Timer
		started bool
	}
	blink := must(executor.Declare(p, "blink", 2, func(b *blinker, cx *executor.Context) executor.Poll {
		if !b.started {
			b.timer, b.started = cx.After(b.period), true
		}
		for b.timer.Poll(cx) == executor.Ready {
			fmt.Println("tick", p.Now(), "task", cx.Task())
			b.timer = cx.After(b.period)
		}
		return executor.Pending
	}))
	must(executor.DeclareMain(p, func(_ *struct{}, cx *executor.Context) executor.Poll {
		for _, period := range []uint64{200, 300} {
			cx.Spawner().Spawn(must(blink.Spawn(func(b *blinker) { b.period = period })))
		}
		return executor.Ready
	}))

	if err := p.RunUntil(500); err != nil {
		log.Fatal(err)
	}
	// Output:
	// tick 200 task 0x20000008
	// tick 300 task 0x20000050
	// tick 400 task 0x20000008
}

// A pool of two is Busy on the third call. The task spawned last is polled
// first, and the first slot is the first to be used again.
func ExampleTaskPool_Spawn() {
	p := newProgram(executor.Features{})
	job := must(executor.Declare(p, "job", 2, func(n *uint32, _ *executor.Context) executor.Poll {
		fmt.Println("job", *n, "done")
		return executor.Ready
	}))
	start := func(n uint32) {
		token, err := job.Spawn(func(future *uint32) { *future = n })
		if err != nil {
			fmt.Printf("job(%d) -> Err(%v)\n", n, err)
			return
		}
		fmt.Printf("job(%d) -> Ok, task id %v\n", n, token.ID())
		p.Spawner().Spawn(token)
	}

	start(0)
	start(1)
	start(2)
	if err := p.Run(); err != nil {
		log.Fatal(err)
	}
	start(3)
	// Output:
	// job(0) -> Ok, task id 0x20000008
	// job(1) -> Ok, task id 0x20000020
	// job(2) -> Err(Busy - Too many instances of this task are already running. Check the `pool_size` attribute of the task.)
	// job 1 done
	// job 0 done
	// job(3) -> Ok, task id 0x20000008
}

// What an empty task costs under different features.
func ExampleDeclare() {
	for _, features := range []executor.Features{{}, {TimerWords: 6}, {TimerWords: 6, Deadline: true}} {
		empty := must(executor.Declare(newProgram(features), "empty", 1, func(*uint8, *executor.Context) executor.Poll {
			return executor.Ready
		}))
		fmt.Println(empty.Storage().Size(), "bytes of", empty.Storage().Section)
	}
	// Output:
	// 24 bytes of .bss
	// 48 bytes of .bss
	// 56 bytes of .data
}

// A future cannot refer to Go's memory.
func ExampleDeclare_refused() {
	type show struct{ Message string }
	_, err := executor.Declare(newProgram(executor.Features{}), "show", 1, func(*show, *executor.Context) executor.Poll {
		return executor.Ready
	})
	fmt.Println(err)
	// Output:
	// task show: executor_test.show.Message has type string, which points into Go's heap and cannot live in emulated RAM; hold the value itself
}

// A task on an interrupt executor runs in the middle of the poll that signals it.
func ExampleProgram_InterruptExecutor() {
	p := newProgram(executor.Features{})
	signal := must(p.NewSignal())
	urgent := must(executor.Declare(p, "urgent", 1, func(_ *struct{}, cx *executor.Context) executor.Poll {
		value, poll := signal.Wait(cx)
		if poll == executor.Ready {
			fmt.Println("urgent got", value)
		}
		return poll
	}))
	must(p.InterruptExecutor(0, 0x40)).Spawn(must(urgent.Spawn(nil)))
	must(executor.DeclareMain(p, func(*struct{}, *executor.Context) executor.Poll {
		fmt.Println("main signals")
		signal.Signal(7)
		fmt.Println("main goes on")
		return executor.Ready
	}))

	if err := p.Run(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// main signals
	// urgent got 7
	// main goes on
}
