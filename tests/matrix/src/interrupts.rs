//! Two interrupt executors, each of which runs inside a poll of the one below.

use embassy_executor::InterruptExecutor;
use embassy_futures::yield_now;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use mps2_board::{Interrupt, interrupt};

use crate::{end, join};

type Baton = Signal<CriticalSectionRawMutex, u32>;

static HIGH: InterruptExecutor = InterruptExecutor::new();
static MEDIUM: InterruptExecutor = InterruptExecutor::new();
static TO_HIGH: Baton = Signal::new();
static TO_MEDIUM: Baton = Signal::new();

#[interrupt]
unsafe fn SWI0() {
    unsafe { HIGH.on_interrupt() }
}

#[interrupt]
unsafe fn SWI1() {
    unsafe { MEDIUM.on_interrupt() }
}

fn pass(baton: &Baton, lap: u32) {
    baton.signal(lap);
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
}

#[embassy_executor::task(pool_size = 2)]
async fn runner(name: &'static str, from: &'static Baton, to: Option<&'static Baton>) {
    for _ in 0..3 {
        let lap = from.wait().await;
        yield_now().await;
        if let Some(to) = to {
            pass(to, lap);
        }
        say!("{} lap {}", name, lap);
    }
    end();
}

pub async fn run() {
    Interrupt::SWI0.set_priority(0x40);
    Interrupt::SWI1.set_priority(0x80);
    let high = HIGH.start(Interrupt::SWI0);
    let medium = MEDIUM.start(Interrupt::SWI1);
    spawn!(high, runner("high", &TO_HIGH, None));
    spawn!(medium, runner("medium", &TO_MEDIUM, Some(&TO_HIGH)));
    for lap in 0..3 {
        pass(&TO_MEDIUM, lap);
        say!("thread lap {}", lap);
    }
    join(2).await;
}
