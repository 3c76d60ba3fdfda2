//! Firmware as it really is: asleep nearly all the time, and never ending.
//! Bound the run, as in `embsim run heartbeat.elf --for 1h`.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_time::{Duration, Instant, Ticker};
use mps2_board::println;
use panic_semihosting as _;

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let mut ticker = Ticker::every(Duration::from_secs(1));
    loop {
        ticker.next().await;
        println!("up {} s", Instant::now().as_secs());
    }
}
