//! A task whose variables do not fit the stack. It overflows in the prologue of
//! Embassy's poll function, before the first line of its own.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use mps2_board::exit;
use panic_halt as _;

#[embassy_executor::task]
async fn render() {
    core::hint::black_box([0u8; 80_000]);
    exit();
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(render().unwrap());
}
