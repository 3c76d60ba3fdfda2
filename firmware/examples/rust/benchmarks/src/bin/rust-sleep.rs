//! One virtual minute of an executor that each tick of 1 kHz wakes from WFE.
#![no_std]
#![no_main]

use benchmarks::finish;
use cortex_m::peripheral::syst::SystClkSource;
use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;

static TICK: Signal<CriticalSectionRawMutex, ()> = Signal::new();

#[cortex_m_rt::exception]
fn SysTick() {
    TICK.signal(());
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(25_000 - 1);
    systick.enable_interrupt();
    systick.enable_counter();
    for _ in 0..60_000 {
        TICK.wait().await;
    }
    finish(0)
}
