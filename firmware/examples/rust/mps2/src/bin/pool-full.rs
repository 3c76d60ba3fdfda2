//! A pool of two is asked for three tasks. The third call is refused before any
//! spawner is involved, and a slot is used again once its task has ended.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

#[embassy_executor::task(pool_size = 2)]
async fn job(n: u32) {
    // The run queue is a stack, so job 1 gets here before job 0.
    println!("job {} done", n);
}

fn try_job(spawner: Spawner, n: u32, when: &str) {
    match job(n) {
        Ok(token) => {
            println!("job({}){} -> Ok, task id {:#x}", n, when, token.id());
            spawner.spawn(token);
        }
        Err(error) => println!("job({}){} -> Err({:?})", n, when, error),
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    for n in 0..3 {
        try_job(spawner, n, "");
    }
    Timer::after_millis(100).await;
    try_job(spawner, 3, " after the others ended");
    exit();
}
