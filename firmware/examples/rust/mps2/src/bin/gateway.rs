//! A small sensor gateway that wastes RAM in the usual ways, for `embsim layout`.
//! The feature `next` is its next revision, for `embsim diff` and `embsim check`.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering};

use embassy_executor::Spawner;
use embassy_futures::join::join;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

const NEXT: bool = cfg!(feature = "next");
const FRAME: usize = if NEXT { 96 } else { 64 };
const SAMPLES: usize = if NEXT { 48 } else { 32 };
const SENSORS: usize = if NEXT { 3 } else { 2 };

static HISTORY: [AtomicU32; SAMPLES] = [const { AtomicU32::new(0) }; SAMPLES];

mod net {
    use super::*;

    /// `config` is stored twice: as it was passed, and as the body uses it.
    #[embassy_executor::task]
    pub async fn rx(config: [u8; 48]) {
        Timer::after_millis(1).await;
        let mut packet = [0u8; 1500];
        #[cfg(feature = "next")]
        let mut scratch = [0u8; 256];
        Timer::after_millis(2).await;
        #[cfg(feature = "next")]
        black_box(&mut scratch);
        black_box((&config, &mut packet));
    }
}

mod radio {
    use super::*;

    struct Radio(u8);

    impl Radio {
        async fn send(&self) {
            let frame = [self.0; FRAME];
            Timer::after_millis(1).await;
            black_box(&frame);
        }
    }

    /// `operation` is stored twice as well: as the argument, and as it is awaited.
    async fn after_backoff(operation: impl Future<Output = ()>) {
        operation.await;
    }

    #[embassy_executor::task]
    pub async fn rx() {
        let radio = Radio(7);
        join(after_backoff(radio.send()), Timer::after_millis(2)).await;
    }
}

/// Debug information describes only the first of two live locals with one name.
#[embassy_executor::task(pool_size = SENSORS)]
async fn sensor(channel: usize) {
    let reading = [1u8; 8];
    let raw = &reading;
    let reading = [u32::from(raw[0]); 10];
    Timer::after_millis(1).await;
    black_box((raw, &reading));
    black_box(&HISTORY)[channel].store(reading[0], Ordering::Relaxed);
}

#[cfg(not(feature = "next"))]
#[embassy_executor::task]
async fn self_test() {}

#[cfg(feature = "next")]
#[embassy_executor::task]
async fn logger() {
    let line = [b' '; 120];
    Timer::after_millis(1).await;
    black_box(&line);
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(net::rx([0; 48]).unwrap());
    spawner.spawn(radio::rx().unwrap());
    for channel in 0..SENSORS {
        spawner.spawn(sensor(channel).unwrap());
    }
    #[cfg(not(feature = "next"))]
    spawner.spawn(self_test().unwrap());
    #[cfg(feature = "next")]
    spawner.spawn(logger().unwrap());
    Timer::after_millis(10).await;
    println!("gateway done");
    exit();
}
