//! A panic that is raised inside a dependency, by a mistake of its caller's.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_time::{Duration, Instant};
use mps2_board::{exit, println};
use panic_semihosting as _;

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let yesterday = Instant::now() - Duration::from_secs(86_400);
    println!("{}", yesterday);
    exit();
}
