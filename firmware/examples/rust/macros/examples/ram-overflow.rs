//! Does not link: 64 slots of over 1 KiB do not fit in 64 KiB of RAM, though
//! only one is ever used. Running out of task memory is a build error.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use {mps2_board as _, panic_halt as _};

#[embassy_executor::task(pool_size = 64)]
async fn connection() {
    let buffer = [0u8; 1024];
    embassy_time::Timer::after_millis(1).await;
    core::hint::black_box(&buffer);
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(connection().unwrap());
}
