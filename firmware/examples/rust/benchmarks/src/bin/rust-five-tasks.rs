//! Five tasks that only yield: the cost of a poll in a longer batch.
#![no_std]
#![no_main]

use benchmarks::{finish, start};
use embassy_executor::Spawner;
use embassy_futures::yield_now;

const PARTNERS: usize = 4;

#[embassy_executor::task(pool_size = PARTNERS)]
async fn partner() {
    loop {
        yield_now().await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    start();
    for _ in 0..PARTNERS {
        spawner.spawn(partner().unwrap());
    }
    for _ in 0..2_000_000 {
        yield_now().await;
    }
    finish(0)
}
