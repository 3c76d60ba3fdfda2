//! Ends in the way that the first byte on the UART asks for. The time driver runs
//! throughout, and a panic resets the chip.
#![no_std]
#![no_main]

use core::future::pending;

use defmt::info;
use embassy_executor::Spawner;
use embassy_nrf::gpio::{Input, Pull};
use embassy_nrf::uarte::{self, Uarte};
use embassy_nrf::wdt::{self, Watchdog};
use embassy_nrf::{bind_interrupts, pac, peripherals};
use embassy_time::Timer;
use {defmt_rtt as _, panic_reset as _};

bind_interrupts!(struct Irqs {
    UARTE0 => uarte::InterruptHandler<peripherals::UARTE0>;
});

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_nrf::init(Default::default());
    info!("RESETREAS {:#x}", pac::POWER.resetreas().read().0);
    let mut uart = Uarte::new(p.UARTE0, p.P0_08, p.P0_06, Irqs, Default::default());
    uart.blocking_write(b"finish, deadlock, panic, watchdog, radio or off?\n")
        .unwrap();
    let mut key = [0];
    uart.read(&mut key).await.unwrap();
    Timer::after_millis(10).await;

    match &key {
        b"d" => pending().await,
        b"p" => panic!("as requested"),
        b"w" => {
            let Ok((_, [mut dog])) = Watchdog::try_new(p.WDT, wdt::Config::default()) else {
                panic!("the watchdog is already running");
            };
            for meal in 1..=3 {
                Timer::after_millis(900).await;
                dog.pet();
                info!("meal {}", meal);
            }
            pending().await
        }
        b"r" => {
            pac::RADIO.tasks_txen().write_value(1);
            while pac::RADIO.events_ready().read() == 0 {}
        }
        b"o" => {
            // Button 1 wakes the chip, which then starts afresh.
            let _button = Input::new(p.P0_11, Pull::Up);
            pac::P0
                .pin_cnf(11)
                .modify(|w| w.set_sense(pac::gpio::vals::Sense::Low));
            embassy_nrf::power::set_system_off();
            pending().await
        }
        _ => info!("finished"),
    }
}
