//! A bug: a second instance of a task whose pool has one slot. The panic names
//! the line that calls the task function, and the handler exits with status 1.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use mps2_board as _;
use panic_semihosting as _;

#[embassy_executor::task]
async fn job() {}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(job().unwrap());
    spawner.spawn(job().unwrap());
}
