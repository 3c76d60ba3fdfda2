//! Ends in the way that the first byte on the UART asks for. The time driver runs
//! throughout, and a panic resets the chip.
#![no_std]
#![no_main]

use core::future::pending;

use defmt::info;
use embassy_executor::Spawner;
use embassy_stm32::pac;
use embassy_stm32::usart::Uart;
use embassy_stm32::wdg::IndependentWatchdog;
use embassy_time::Timer;
use {defmt_rtt as _, panic_reset as _};

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_stm32::init(Default::default());
    let mut uart = Uart::new_blocking(p.USART3, p.PD9, p.PD8, Default::default()).unwrap();
    uart.blocking_write(b"finish, deadlock, panic, watchdog or card?\n")
        .unwrap();
    let mut key = [0];
    uart.blocking_read(&mut key).unwrap();
    Timer::after_millis(10).await;

    match &key {
        b"d" => pending().await,
        b"p" => panic!("as requested"),
        b"w" => {
            let mut dog = IndependentWatchdog::new(p.IWDG, 1_000_000);
            dog.unleash();
            for meal in 1..=3 {
                Timer::after_millis(900).await;
                dog.pet();
                info!("meal {}", meal);
            }
            pending().await
        }
        b"c" => {
            pac::SDIO.cmdr().write(|w| w.set_cpsmen(true));
            while !pac::SDIO.star().read().cmdsent() {}
        }
        _ => info!("finished"),
    }
}
