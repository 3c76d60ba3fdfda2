//! What a future holds at each await, and what it costs the stack to build a
//! large one anywhere but in its slot.
#![no_std]
#![no_main]

use core::hint::black_box;

use embassy_executor::Spawner;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

#[embassy_executor::task]
async fn sensor(id: u32) {
    black_box([0x55_u8; 256]);
    {
        let request = [0xaa_u8; 8];
        Timer::after_millis(1).await;
        black_box(&request);
    }
    let reply = [0xbb_u8; 32];
    Timer::after_millis(1).await;
    black_box((&reply, id));
}

async fn receive() {
    let mut packet = [0_u8; 1024];
    Timer::after_millis(1).await;
    black_box(&mut packet);
}

#[embassy_executor::task]
fn in_place() -> impl Future<Output = ()> {
    receive()
}

#[embassy_executor::task]
fn by_stack() -> impl Future<Output = ()> {
    let future = receive();
    black_box(&future); // the compiler must now give it an address of its own
    future
}

// The lesson measures the stack from the start of each of these to its return.

#[inline(never)]
fn spawn_in_place(spawner: Spawner) {
    spawner.spawn(in_place().unwrap());
}

#[inline(never)]
fn spawn_by_stack(spawner: Spawner) {
    spawner.spawn(by_stack().unwrap());
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(sensor(7).unwrap());
    spawn_in_place(spawner);
    spawn_by_stack(spawner);
    Timer::after_millis(10).await;
    println!("spawned three tasks");
    exit();
}
