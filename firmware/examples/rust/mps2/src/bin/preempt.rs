//! Three executors at three priorities. Tasks on one executor take turns, but a
//! task on a higher one runs the moment it is woken, in the middle of a poll.
#![no_std]
#![no_main]

use core::sync::atomic::{AtomicBool, Ordering};

use embassy_executor::{InterruptExecutor, Spawner};
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use embassy_time::Timer;
use mps2_board::{Interrupt, exit, interrupt, println};
use panic_semihosting as _;

static HIGH: InterruptExecutor = InterruptExecutor::new();
static MEDIUM: InterruptExecutor = InterruptExecutor::new();

static WAKE_HIGH: Signal<CriticalSectionRawMutex, ()> = Signal::new();
static MEDIUM_DONE: AtomicBool = AtomicBool::new(false);

#[interrupt]
unsafe fn SWI0() {
    // SAFETY: this is the interrupt that HIGH was started on.
    unsafe { HIGH.on_interrupt() }
}

#[interrupt]
unsafe fn SWI1() {
    // SAFETY: this is the interrupt that MEDIUM was started on.
    unsafe { MEDIUM.on_interrupt() }
}

#[embassy_executor::task]
async fn high() {
    WAKE_HIGH.wait().await;
    println!("    high: pre-empts medium");
}

#[embassy_executor::task]
async fn medium() {
    Timer::after_millis(100).await;
    println!("  medium: pre-empts low, wakes high");
    WAKE_HIGH.signal(());
    // Only a barrier guarantees that the pended interrupt has been taken.
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
    println!("  medium: ends");
    MEDIUM_DONE.store(true, Ordering::Release);
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    println!("low: starts, and never awaits");
    Interrupt::SWI0.set_priority(0x40);
    Interrupt::SWI1.set_priority(0x80);
    HIGH.start(Interrupt::SWI0).spawn(high().unwrap());
    MEDIUM.start(Interrupt::SWI1).spawn(medium().unwrap());

    while !MEDIUM_DONE.load(Ordering::Acquire) {
        core::hint::spin_loop();
    }
    println!("low: ends");
    exit();
}
