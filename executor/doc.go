// Package executor is embassy-executor in Go: task storage, the run queue,
// wakers, the integrated timer queue and the scheduler.
//
// Its only state is emulated RAM. A [Runtime] reads and writes the same bytes
// as the Rust code, at the offsets that a [Layout] gives, so it can take over
// the queue of a running firmware. A [Program] needs no firmware at all: its
// tasks are declared in Go with [Declare], the counterpart of #[task].
//
// The package knows no processor. What it needs of one is a [Memory] and a
// [Core].
//
// # Life cycle of a slot
//
// A slot is a header followed by a future. Two flags in the header's [State]
// give four states:
//
//		                   1 claim                 2 dequeue
//		┌──────────────┐ ─────────► ┌────────────┐ ─────────► ┌─────────────┐
//		│     free     │            │  spawned,  │            │   spawned   │
//		│              │            │ run-queued │ ◄───────── │             │
//		└──────────────┘            └────────────┘   3 wake   └─────────────┘
//		 ▲ │ 6 wake  ▲                     │                         │
//		 │ ▼         │ 7 dequeue           │ 5 exit                  │ 4 exit
//		 │┌──────────────┐                 │                         │
//		 ││  run-queued  │ ◄───────────────┘                         │
//		 │└──────────────┘                                           │
//		 └───────────────────────────────────────────────────────────┘
//
//	 1. [TaskPool.Spawn] claims the first free slot and builds the future in it.
//	    [Spawner.Spawn] then names the executor and pushes the task on its queue.
//	 2. [Batch.Commit] takes the task off the queue, and its poll function runs.
//	 3. [Runtime.Wake] pushes it again. A wake of a queued task does nothing.
//	 4. A future that is done is dropped, its poll function becomes poll_exited,
//	    and only then is the slot free.
//	 5. A task that was woken during its last poll ends while it is queued.
//	 6. A waker that outlives its task queues the empty slot, which is then Busy.
//	 7. The scheduler comes to the empty slot and calls poll_exited.
package executor
