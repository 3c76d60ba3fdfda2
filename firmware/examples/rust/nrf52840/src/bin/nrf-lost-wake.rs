//! A bug: the doorbell's pin has a pull-down where it needs a pull-up, so it never
//! falls. The time driver runs on, but has nobody to wake.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_nrf::gpio::{Input, Pull};
use embassy_time::Timer;
use {defmt_rtt as _, panic_probe as _};

async fn press(button: &mut Input<'_>) {
    button.wait_for_falling_edge().await; // never woken
    Timer::after_millis(20).await;
}

#[embassy_executor::task]
async fn doorbell(mut button: Input<'static>) {
    loop {
        press(&mut button).await;
        defmt::info!("ding");
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    let p = embassy_nrf::init(Default::default());
    spawner.spawn(doorbell(Input::new(p.P0_11, Pull::Down)).unwrap());
    Timer::after_millis(10).await;
    defmt::info!("ready");
}
