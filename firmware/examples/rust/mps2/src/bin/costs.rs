//! Tasks whose costs are known, for `embsim run --stats`: two that differ by a
//! thousand cycles, one that only wakes itself, and one that hogs.
#![no_std]
#![no_main]

use core::arch::asm;

use embassy_executor::Spawner;
use embassy_futures::yield_now;
use embassy_time::{Duration, Timer, block_for};
use mps2_board::{exit, println};
use panic_semihosting as _;

/// Executes N additions, which take a cycle each.
#[inline(never)]
fn add<const N: usize>() {
    // SAFETY: it changes only the flags and the register that it names.
    unsafe { asm!(".rept {n}", "adds r0, #1", ".endr", n = const N, inout("r0") 0 => _) }
}

#[embassy_executor::task(pool_size = 2)]
async fn worker(work: fn()) {
    work();
}

#[embassy_executor::task]
async fn restless() {
    for _ in 0..200 {
        yield_now().await;
    }
}

#[embassy_executor::task]
async fn hog() {
    Timer::after_millis(5).await;
    block_for(Duration::from_millis(3));
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(worker(add::<100>).unwrap());
    spawner.spawn(worker(add::<1100>).unwrap());
    spawner.spawn(restless().unwrap());
    spawner.spawn(hog().unwrap());
    Timer::after_millis(6).await;
    println!("late");
    exit();
}
