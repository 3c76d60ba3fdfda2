//! Toggles LED 1 every 300 ms, for ever.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_nrf::gpio::{Level, Output, OutputDrive};
use embassy_time::{Duration, Ticker};
use {defmt_rtt as _, panic_probe as _};

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_nrf::init(Default::default());
    let mut led = Output::new(p.P0_13, Level::Low, OutputDrive::Standard);
    defmt::info!("blinking");
    let mut ticker = Ticker::every(Duration::from_millis(300));
    loop {
        ticker.next().await;
        led.toggle();
    }
}
