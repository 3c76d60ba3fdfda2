//! A bug: recursion that needs more stack than there is. The stack grows down
//! into the task pools, which a chip would corrupt without any fault.
#![no_std]
#![no_main]

use core::hint::black_box;

use embassy_executor::Spawner;
use mps2_board::println;
use panic_semihosting as _;

fn checksum(depth: u32) -> u32 {
    let block = [depth; 16];
    if depth == 0 {
        return 0;
    }
    checksum(depth - 1) + black_box(&block)[0]
}

#[embassy_executor::task(pool_size = 4)]
async fn parser(depth: u32) {
    println!("depth {}: checksum {}", depth, checksum(depth));
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(parser(10).unwrap());
    embassy_time::Timer::after_millis(1).await;
    spawner.spawn(parser(10_000).unwrap());
}
