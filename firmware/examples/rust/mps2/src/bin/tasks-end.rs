//! Every task returns and nothing calls `exit`. A chip would sleep for ever;
//! embsim sees that there is nothing left to do and ends with status 0.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_time::Timer;
use mps2_board::println;
use panic_semihosting as _;

#[embassy_executor::task]
async fn worker() {
    Timer::after_millis(10).await;
    println!("worker ends");
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(worker().unwrap());
    println!("main ends");
}
