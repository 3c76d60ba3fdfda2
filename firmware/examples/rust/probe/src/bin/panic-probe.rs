//! A bug, reported as most Embassy projects do it: by defmt and panic-probe.
#![no_std]
#![no_main]

use defmt_rtt as _;
use embassy_executor::Spawner;
use embassy_time::{Instant, Timer};
use mps2_board as _;
use panic_probe as _;

defmt::timestamp!("{=u64:us}", Instant::now().as_micros());

#[inline(always)]
fn check(celsius: i32) {
    defmt::assert!(celsius < 80, "overheated at {} °C", celsius);
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    for celsius in (25..).step_by(30) {
        Timer::after_millis(100).await;
        defmt::info!("{} °C", celsius);
        check(celsius);
    }
}
