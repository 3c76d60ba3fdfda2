//! With no time driver in the program, a task's header has no timer item: the
//! empty task takes 24 bytes here and 48 in the `size` example.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_futures::yield_now;
use mps2_board::{exit, println};
use panic_semihosting as _;

#[embassy_executor::task]
async fn empty() {}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    for _ in 0..3 {
        spawner.spawn(empty().unwrap());
        // After two turns the task has run in any order, and its slot is free.
        yield_now().await;
        yield_now().await;
    }
    println!("spawned the empty task three times");
    exit();
}
