//! Three producers and a consumer on one channel.
#![no_std]
#![no_main]

use benchmarks::{Random, finish, start};
use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;

static CHANNEL: Channel<CriticalSectionRawMutex, [u32; 4], 4> = Channel::new();

#[embassy_executor::task(pool_size = 3)]
async fn producer(mut random: Random) {
    loop {
        CHANNEL.send([(); 4].map(|()| random.word())).await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    start();
    for seed in 1..=3 {
        spawner.spawn(producer(Random(seed)).unwrap());
    }
    let mut sum = 0u32;
    for _ in 0..3_000_000 {
        sum = sum.wrapping_add(CHANNEL.receive().await[3]);
    }
    finish(sum)
}
