//! A wait for ever, in a future whose type is erased.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::pin::{Pin, pin};

use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use mps2_board::exit;
use panic_halt as _;

static REPLY: Signal<CriticalSectionRawMutex, ()> = Signal::new();

async fn ask() {
    REPLY.wait().await;
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let request: Pin<&mut dyn Future<Output = ()>> = pin!(ask());
    black_box(request).await;
    exit();
}
