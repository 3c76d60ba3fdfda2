//! The input whose expansion shows what `#[task]` and `#[main]` write.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use {mps2_board as _, panic_halt as _};

#[embassy_executor::task(pool_size = 2)]
async fn blink(period_ms: u64) {
    embassy_time::Timer::after_millis(period_ms).await;
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(blink(100).unwrap());
}
