//! Counts the core's cycles in 100 ms of the time driver, and prints that speed on P0.05 by DMA.
#![no_std]
#![no_main]

use cortex_m::peripheral::DWT;
use embassy_executor::Spawner;
use embassy_nrf::uarte::{self, UarteTx};
use embassy_nrf::{bind_interrupts, peripherals};
use embassy_time::Timer;
use panic_halt as _;

bind_interrupts!(struct Irqs { UARTE0 => uarte::InterruptHandler<peripherals::UARTE0>; });

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_nrf::init(Default::default());
    let mut core = cortex_m::Peripherals::take().unwrap();
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();
    Timer::after_millis(1).await; // the low-frequency clock has started by then

    let start = DWT::cycle_count();
    Timer::after_millis(100).await;
    let megahertz = DWT::cycle_count().wrapping_sub(start) / 100_000;

    let mut uart = UarteTx::new(p.UARTE0, Irqs, p.P0_05, uarte::Config::default());
    let digits = [10, 1].map(|place| b'0' + (megahertz / place % 10) as u8);
    for text in [b"the core runs at ", &digits[..], b" MHz\n"] {
        uart.write(text).await.unwrap();
    }
}
