//! One slot's whole life: claim, spawn, poll, wake and exit, and then a waker
//! that outlives its task. `embsim demo lifecycle` shows every store.
#![no_std]
#![no_main]

use core::pin::Pin;
use core::sync::atomic::{Ordering, compiler_fence};
use core::task::{Context, Poll, Waker};

use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

static WAKER: Signal<CriticalSectionRawMutex, Waker> = Signal::new();

/// Written by hand: an async fn has dropped its locals by the time it returns,
/// so the executor's drop would leave no trace.
struct Worker {
    polls: u32,
    alive: u32,
}

impl Future for Worker {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<()> {
        self.polls += 1;
        if self.polls > 1 {
            return Poll::Ready(());
        }
        WAKER.signal(cx.waker().clone());
        Poll::Pending
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // SAFETY: the pointer comes from a reference.
        unsafe { (&raw mut self.alive).write_volatile(0) };
        compiler_fence(Ordering::SeqCst); // or the store to poll_fn may overtake that one
    }
}

#[embassy_executor::task]
fn worker() -> impl Future<Output = ()> {
    Worker { polls: 0, alive: 1 }
}

fn try_worker(spawner: Spawner, when: &str) {
    match worker() {
        Ok(token) => {
            println!("worker() {} -> Ok", when);
            spawner.spawn(token);
        }
        Err(_) => println!("worker() {} -> Busy", when),
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    try_worker(spawner, "at first");
    let waker = WAKER.wait().await;
    waker.wake_by_ref();
    Timer::after_millis(1).await;

    waker.wake_by_ref(); // the worker has ended
    try_worker(spawner, "right after the stale wake");
    Timer::after_millis(1).await;
    try_worker(spawner, "a little later");
    exit();
}
