//! Two instances of one task blink at different rates. Each lives in its own
//! slot of the task's static pool, and a task's id is that slot's address.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_time::{Duration, Ticker, Timer};
use mps2_board::{exit, println};
use panic_semihosting as _;

#[embassy_executor::task(pool_size = 2)]
async fn blink(led: &'static str, period: Duration, toggles: u32) {
    let mut ticker = Ticker::every(period);
    for toggle in 0..toggles {
        ticker.next().await;
        println!("{} {}", led, if toggle % 2 == 0 { "on" } else { "off" });
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    for (led, millis, toggles) in [("red", 200, 4), ("green", 500, 2)] {
        let token = blink(led, Duration::from_millis(millis), toggles).unwrap();
        println!("task blink({}) is at {:#010x}", led, token.id());
        spawner.spawn(token);
    }
    Timer::after_millis(1100).await;
    println!("done");
    exit();
}
