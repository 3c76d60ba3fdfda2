//! A hidden bug: `report` assumes that `calibrate` has run. That holds only
//! because Embassy happens to poll the task spawned last first, which it does
//! not promise. `embsim explore` finds an order that breaks it.
#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering};

use embassy_executor::Spawner;
use mps2_board::{exit, println};
use panic_semihosting as _;

static GAIN: AtomicU32 = AtomicU32::new(0);

#[embassy_executor::task]
async fn calibrate() {
    GAIN.store(4, Ordering::Relaxed);
}

#[embassy_executor::task]
async fn report() {
    let gain = GAIN.load(Ordering::Relaxed);
    assert!(gain != 0, "not calibrated");
    println!("reading {}", 1000 / gain);
    exit();
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(report().unwrap());
    spawner.spawn(calibrate().unwrap());
}
