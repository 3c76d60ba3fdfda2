//! A bug: a future returns `Pending` without keeping the waker, so its task is
//! never polled again, even after the flag is set.
#![no_std]
#![no_main]

use core::future::poll_fn;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::Poll;

use embassy_executor::Spawner;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

static READY: AtomicBool = AtomicBool::new(false);

#[embassy_executor::task]
async fn consumer() {
    println!("consumer waits");
    let ready = poll_fn(|_context| match READY.load(Ordering::Acquire) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    });
    ready.await;
    exit();
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(consumer().unwrap());
    Timer::after_millis(10).await;
    READY.store(true, Ordering::Release);
    println!("flag is set");
}
