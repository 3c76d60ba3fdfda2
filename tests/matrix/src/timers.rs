//! Sleeping tasks, a dropped timer, and alarms that land while the executor is busy.

use core::sync::atomic::{AtomicBool, Ordering};

use embassy_executor::Spawner;
use embassy_futures::select::select;
use embassy_futures::yield_now;
use embassy_time::Timer;

use crate::{end, join};

static TICKING: AtomicBool = AtomicBool::new(true);

#[embassy_executor::task(pool_size = 2)]
async fn sleeper(millis: u64) {
    // The timer that loses stays in the queue, and wakes the task in vain.
    select(Timer::after_millis(millis / 2), yield_now()).await;
    Timer::after_millis(millis).await;
    say!("slept {} ms", millis);
    end();
}

#[embassy_executor::task]
async fn ticker() {
    // Growing delays move the interrupt through the executor's loop.
    for micros in 200..240 {
        Timer::after_micros(micros).await;
    }
    TICKING.store(false, Ordering::Relaxed);
    end();
}

#[embassy_executor::task(pool_size = 2)]
async fn spinner() {
    for _ in 0..2000 {
        if !TICKING.load(Ordering::Relaxed) {
            break;
        }
        yield_now().await;
    }
    end();
}

pub async fn run(spawner: Spawner) {
    spawn!(spawner, sleeper(20));
    spawn!(spawner, sleeper(120));
    join(2).await;

    spawn!(spawner, ticker());
    spawn!(spawner, spinner());
    spawn!(spawner, spinner());
    join(3).await;
    say!("ticked");
}
