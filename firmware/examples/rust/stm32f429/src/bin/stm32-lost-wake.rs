//! Waits for a signal that nobody sends, while the time driver keeps running.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use embassy_time::Timer;
use {defmt_rtt as _, panic_probe as _};

static SETPOINT: Signal<CriticalSectionRawMutex, u16> = Signal::new();

async fn next_setpoint() -> u16 {
    SETPOINT.wait().await // never woken
}

#[embassy_executor::task]
async fn heater() {
    loop {
        let setpoint = next_setpoint().await;
        defmt::info!("heating to {}", setpoint);
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    embassy_stm32::init(Default::default());
    spawner.spawn(heater().unwrap());
    Timer::after_millis(10).await;
    SETPOINT.signal(60);
}
