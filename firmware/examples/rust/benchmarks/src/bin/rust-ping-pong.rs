//! Two tasks that only yield: the cost of a poll.
#![no_std]
#![no_main]

use benchmarks::{finish, start};
use embassy_executor::Spawner;
use embassy_futures::yield_now;

#[embassy_executor::task]
async fn partner() {
    loop {
        yield_now().await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    start();
    spawner.spawn(partner().unwrap());
    for _ in 0..4_000_000 {
        yield_now().await;
    }
    finish(0)
}
