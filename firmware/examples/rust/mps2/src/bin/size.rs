//! How large is a task? `embsim layout` shows that a pool is `pool_size` slots
//! and nothing else, and that a slot is a 40-byte header and the future.
#![no_std]
#![no_main]

use core::hint::black_box;

use embassy_executor::Spawner;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

/// The future is one state byte: 48 bytes a slot, with padding.
#[embassy_executor::task]
async fn empty() {}

// The next four differ only in `pool_size`. The future is the argument (8), the
// array (64), the timer (16), the state (1) and padding (7): 136 bytes a slot.

#[embassy_executor::task(pool_size = 1)]
async fn p1(millis: u64) {
    let buffer = [1; 64];
    Timer::after_millis(millis).await;
    black_box::<&[u8]>(&buffer);
}

#[embassy_executor::task(pool_size = 2)]
async fn p2(millis: u64) {
    let buffer = [2; 64];
    Timer::after_millis(millis).await;
    black_box::<&[u8]>(&buffer);
}

#[embassy_executor::task(pool_size = 4)]
async fn p4(millis: u64) {
    let buffer = [4; 64];
    Timer::after_millis(millis).await;
    black_box::<&[u8]>(&buffer);
}

#[embassy_executor::task(pool_size = 8)]
async fn p8(millis: u64) {
    let buffer = [8; 64];
    Timer::after_millis(millis).await;
    black_box::<&[u8]>(&buffer);
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(p1(1).unwrap());
    spawner.spawn(p2(2).unwrap());
    spawner.spawn(p4(4).unwrap());
    spawner.spawn(p8(8).unwrap());
    Timer::after_millis(10).await;
    spawner.spawn(empty().unwrap());
    Timer::after_millis(10).await;
    println!("spawned five tasks");
    exit();
}
