//! Two tasks that do nothing but yield to each other: the cost of a poll.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_futures::yield_now;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
use mps2_board::{exit, println};
use panic_semihosting as _;

const ROUNDS: u32 = 100_000;

static FINISHED: Channel<CriticalSectionRawMutex, u32, 2> = Channel::new();

#[embassy_executor::task(pool_size = 2)]
async fn player() {
    for _ in 0..ROUNDS {
        yield_now().await;
    }
    FINISHED.send(ROUNDS).await;
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(player().unwrap());
    spawner.spawn(player().unwrap());
    let yields = FINISHED.receive().await + FINISHED.receive().await;
    println!("{} yields", yields);
    exit();
}
