//! Why `#[task]` refuses generics and `impl Trait` arguments. This does by hand
//! what the macro would have to do, and the second call overruns the one slot.
//! It is unsound on purpose: do not copy it.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::pin::Pin;
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};
use core::task::{Context, Poll};

use embassy_executor::Spawner;
use embassy_executor::raw::TaskStorage;
use embassy_time::Timer;
use mps2_board::{exit, println};
use panic_semihosting as _;

/// A future that is as large as its argument.
struct Hold<T>(T);

impl<T> Future for Hold<T> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        black_box(&self.0);
        Poll::Ready(())
    }
}

/// The linker would choose the slot's neighbour. A struct makes it certain.
#[repr(C)]
struct Statics {
    slot: TaskStorage<Hold<[u8; 8]>>,
    balance: AtomicU32,
}

static STATICS: Statics = Statics {
    slot: TaskStorage::new(),
    balance: AtomicU32::new(0),
};

fn hold<T: 'static>(spawner: Spawner, value: T) {
    // Each T has its own TaskStorage, but all of them get this one address.
    let slot = black_box(&raw const STATICS).cast::<TaskStorage<Hold<T>>>();
    spawner.spawn(unsafe { &*slot }.spawn(|| Hold(value)).unwrap());
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    STATICS.balance.store(100, SeqCst);
    hold(spawner, [0x11_u8; 8]);
    Timer::after_millis(1).await;
    println!("balance = {}", STATICS.balance.load(SeqCst));
    hold(spawner, [0x22_u8; 12]);
    Timer::after_millis(1).await;
    println!("balance = {}", STATICS.balance.load(SeqCst));
    exit();
}
