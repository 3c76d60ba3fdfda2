//! Batches, a full pool, wakes between tasks, a stale waker and a reused slot.

use core::cell::Cell;
use core::future::poll_fn;
use core::task::{Poll, Waker};

use critical_section::Mutex;
use embassy_executor::Spawner;
use embassy_futures::yield_now;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;

use crate::{end, join};

static NUMBERS: Channel<CriticalSectionRawMutex, u32, 2> = Channel::new();
static STALE: Mutex<Cell<Option<Waker>>> = Mutex::new(Cell::new(None));

#[embassy_executor::task(pool_size = 4)]
async fn worker(id: u8) {
    #[cfg(any(priority, deadline))]
    let metadata = embassy_executor::Metadata::for_current_task().await;
    #[cfg(priority)]
    metadata.set_priority([0, 5, 0, 2][usize::from(id)]);
    for round in 0..3 {
        // Deadlines interleave, and differ in the high word as well as the low.
        #[cfg(deadline)]
        metadata.set_deadline((round << 32) + [30, 10, 30, 20][usize::from(id)]);
        say!("worker {} round {}", id, round);
        yield_now().await;
    }
    end();
}

#[embassy_executor::task]
async fn producer() {
    for n in 1..=50 {
        NUMBERS.send(n).await;
    }
    end();
}

#[embassy_executor::task]
async fn consumer() {
    let mut sum = 0;
    for _ in 0..50 {
        sum += NUMBERS.receive().await;
    }
    say!("sum {}", sum);
    end();
}

#[embassy_executor::task]
async fn short_lived(life: u8) {
    let waker = poll_fn(|cx| Poll::Ready(cx.waker().clone())).await;
    critical_section::with(|cs| STALE.borrow(cs).set(Some(waker)));
    say!("life {}", life);
    end();
}

pub async fn run(spawner: Spawner) {
    for id in 0..4 {
        spawn!(spawner, worker(id));
    }
    say!("fifth worker spawned: {}", try_spawn!(spawner, worker(4)));
    join(4).await;

    spawn!(spawner, producer());
    spawn!(spawner, consumer());
    join(2).await;

    spawn!(spawner, short_lived(1));
    join(1).await;
    let stale = critical_section::with(|cs| STALE.borrow(cs).take()).unwrap();
    // The second wake finds the ended task queued already.
    stale.wake_by_ref();
    stale.wake();
    // From 0.7 the slot stays busy until the executor has dequeued it.
    for _ in 0..2 {
        yield_now().await;
    }
    while !try_spawn!(spawner, short_lived(2)) {
        yield_now().await;
    }
    join(1).await;
}
