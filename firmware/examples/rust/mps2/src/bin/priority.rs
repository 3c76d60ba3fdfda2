//! With `scheduler-priority` the most urgent task is always polled next, so one
//! that only yields keeps the others waiting until it ends.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_futures::yield_now;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

#[embassy_executor::task(pool_size = 3)]
async fn worker(priority: u8) {
    for step in 0..2 {
        println!("priority {}, step {}", priority, step);
        yield_now().await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    for priority in [2, 3, 1] {
        let token = worker(priority).unwrap();
        token.metadata().set_priority(priority);
        spawner.spawn(token);
    }
    Timer::after_millis(100).await;
    exit();
}
