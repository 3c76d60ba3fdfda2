//! A bug: an index past the end. `panic-halt` only spins, and since it never
//! reads the message, link-time optimisation removes that from the program.
#![no_std]
#![no_main]

use core::hint::black_box;

use embassy_executor::Spawner;
use embassy_time::Timer;
use mps2_board::println;
use panic_halt as _;

#[embassy_executor::task]
async fn sampler() {
    let samples = [10, 20, 30];
    for i in 0..=samples.len() {
        Timer::after_millis(1).await;
        println!("sample {}", samples[black_box(i)]);
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(sampler().unwrap());
}
