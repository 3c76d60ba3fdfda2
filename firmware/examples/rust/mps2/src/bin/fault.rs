//! A bug: a read from an address where the board has nothing. The bus fault
//! escalates to HardFault, whose default handler spins.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use mps2_board::println;
use panic_semihosting as _;

const WRONG_ADDRESS: *const u32 = 0x7000_0000 as _;

#[embassy_executor::task]
async fn sensor() {
    println!("reading the sensor");
    // SAFETY: none; this is the bug.
    let value = unsafe { WRONG_ADDRESS.read_volatile() };
    println!("read {}", value);
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(sensor().unwrap());
}
