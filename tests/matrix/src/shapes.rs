//! Tasks whose futures, names and stacks are awkward for a tool to read.

use core::future::pending;
use core::hint::black_box;

use embassy_executor::Spawner;
use embassy_futures::yield_now;

use crate::{end, join};

#[repr(align(32))]
struct Aligned([u8; 32]);

async fn inner(seed: u8) -> u8 {
    let scratch = [seed; 48];
    yield_now().await;
    black_box(&scratch)[7]
}

/// Each await keeps different locals, and the second one sets the size.
#[embassy_executor::task]
async fn nested(seed: u8) {
    let first = inner(seed).await;
    let second = {
        let buffer = [first; 100];
        let (a, b) = embassy_futures::join::join(inner(1), inner(2)).await;
        black_box(&buffer)[0] + a + b
    };
    yield_now().await;
    say!("nested {}", second);
    end();
}

/// The future is more aligned than the header, so padding lies between them.
#[embassy_executor::task(pool_size = 2)]
async fn aligned() {
    let block = Aligned([3; 32]);
    yield_now().await;
    say!("aligned {}", black_box(&block).0[31]);
    end();
}

fn recurse(depth: u32) -> u32 {
    let frame = [depth; 8];
    if depth == 0 {
        return 0;
    }
    recurse(depth - 1) + black_box(&frame)[0]
}

/// Sets the peak of the stack, and leaves a floating-point context behind.
#[embassy_executor::task]
async fn deep() {
    let half = black_box(0.5f32);
    yield_now().await;
    say!("deep {}", (recurse(black_box(40)) as f32 * half) as u32);
    end();
}

/// At opt-level 3 this poll function can be merged with `poll_exited`.
#[embassy_executor::task]
async fn parked() {
    pending().await
}

#[allow(dead_code)]
#[embassy_executor::task]
async fn never_spawned() {
    yield_now().await;
}

#[cfg(impl_future_tasks)]
#[embassy_executor::task]
fn foreign() -> impl Future<Output = ()> {
    pending()
}

mod left {
    #[embassy_executor::task]
    pub async fn twin() {
        crate::end();
    }
}

mod right {
    #[embassy_executor::task(pool_size = 2)]
    pub async fn twin(value: u64) {
        core::hint::black_box(value);
        crate::end();
    }
}

pub async fn run(spawner: Spawner) {
    spawn!(spawner, nested(4));
    spawn!(spawner, aligned());
    spawn!(spawner, deep());
    spawn!(spawner, parked());
    #[cfg(impl_future_tasks)]
    spawn!(spawner, foreign());
    spawn!(spawner, left::twin());
    spawn!(spawner, right::twin(7));
    join(5).await;
}
