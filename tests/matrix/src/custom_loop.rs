//! An executor of the low-power kind: its pender sets a flag, it works between
//! batches, and it sleeps by WFI with interrupts masked.

use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use embassy_executor::{Spawner, raw};

static PENDING: AtomicBool = AtomicBool::new(false);
static BATCHES: AtomicU32 = AtomicU32::new(0);

#[unsafe(export_name = "__pender")]
fn pender(_context: *mut ()) {
    PENDING.store(true, Ordering::SeqCst);
}

pub struct Executor(raw::Executor);

impl Executor {
    pub fn new() -> Self {
        Self(raw::Executor::new(core::ptr::null_mut()))
    }

    pub fn run(&'static mut self, init: impl FnOnce(Spawner)) -> ! {
        init(self.0.spawner());
        loop {
            PENDING.store(false, Ordering::SeqCst);
            unsafe { self.0.poll() };
            core::hint::black_box(BATCHES.fetch_add(1, Ordering::Relaxed));
            critical_section::with(|_| {
                if !PENDING.load(Ordering::SeqCst) {
                    cortex_m::asm::wfi();
                }
            });
        }
    }
}
