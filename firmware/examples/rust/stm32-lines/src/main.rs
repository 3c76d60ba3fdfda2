//! Runs an STM32 at its top speed, counts the core's cycles in 100 ms of the time driver, and
//! prints that speed on PB6 by DMA.
#![no_std]
#![no_main]

mod clocks;

use cortex_m::peripheral::DWT;
use embassy_executor::Spawner;
use embassy_stm32::usart::{Config, UartTx};
use embassy_stm32::{bind_interrupts, dma, peripherals};
use embassy_time::Timer;
use panic_halt as _;

#[cfg(feature = "f4")]
bind_interrupts!(struct Irqs { DMA2_STREAM7 => dma::InterruptHandler<peripherals::DMA2_CH7>; });
#[cfg(not(feature = "f4"))]
bind_interrupts!(struct Irqs { DMA1_CHANNEL4 => dma::InterruptHandler<peripherals::DMA1_CH4>; });

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = clocks::init();
    let mut core = cortex_m::Peripherals::take().unwrap();
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();

    let start = DWT::cycle_count();
    Timer::after_millis(100).await;
    let megahertz = DWT::cycle_count().wrapping_sub(start) / 100_000;

    #[cfg(feature = "f4")]
    let channel = p.DMA2_CH7;
    #[cfg(not(feature = "f4"))]
    let channel = p.DMA1_CH4;
    let mut uart = UartTx::new(p.USART1, p.PB6, channel, Irqs, Config::default()).unwrap();

    let digits = [100, 10, 1].map(|place| b'0' + (megahertz / place % 10) as u8);
    let number = &digits[usize::from(megahertz < 100)..];
    for text in [b"the core runs at ", number, b" MHz\n"] {
        uart.write(text).await.unwrap();
    }
    uart.blocking_flush().unwrap();
}
