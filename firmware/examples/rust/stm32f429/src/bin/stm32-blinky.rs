//! Toggles the blue LED every 300 ms, for ever.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_stm32::gpio::{Level, Output, Speed};
use embassy_time::{Duration, Ticker};
use {defmt_rtt as _, panic_probe as _};

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_stm32::init(Default::default());
    let mut led = Output::new(p.PB7, Level::Low, Speed::Low);
    defmt::info!("blinking");
    let mut ticker = Ticker::every(Duration::from_millis(300));
    loop {
        ticker.next().await;
        led.toggle();
    }
}
