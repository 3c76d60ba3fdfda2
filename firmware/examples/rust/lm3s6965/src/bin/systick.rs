//! Embassy on the Cortex-M3 that Rust tutorials use, with SysTick for a clock.
#![no_std]
#![no_main]

use cortex_m_semihosting::{debug, hprintln};
use embassy_executor::Spawner;
use embassy_time::Timer;
use panic_semihosting as _;

#[embassy_executor::task]
async fn countdown() {
    for n in (1..=3).rev() {
        hprintln!("{}", n);
        Timer::after_millis(50).await;
    }
    hprintln!("lift-off");
    debug::exit(debug::EXIT_SUCCESS);
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    lm3s6965::start();
    spawner.spawn(countdown().unwrap());
}
