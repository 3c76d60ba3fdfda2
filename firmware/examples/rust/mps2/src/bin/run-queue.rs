//! Three tasks take turns. The run queue is a stack that the executor empties
//! in batches, so each round goes in the reverse order of the one before.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_futures::yield_now;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

#[embassy_executor::task(pool_size = 3)]
async fn runner(n: u32) {
    for round in 1..=3 {
        println!("round {}: runner {}", round, n);
        yield_now().await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    for n in 0..3 {
        spawner.spawn(runner(n).unwrap());
    }
    Timer::after_millis(100).await;
    exit();
}
