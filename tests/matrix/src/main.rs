//! One program for every build of the matrix. It goes through each transition
//! of a task's life, prints what happens in an order that does not depend on
//! timing, and exits with status 0. `../builds.go` sets the `cfg` names.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg_attr(nightly, feature(impl_trait_in_assoc_type))]
#![allow(unexpected_cfgs)]

#[macro_use]
mod platform;

#[cfg(all(feature = "timers", alarm_driver))]
mod alarm_driver;
#[cfg(custom_loop)]
mod custom_loop;
#[cfg(interrupts)]
mod interrupts;
mod life_cycle;
mod shapes;
#[cfg(all(feature = "timers", target_arch = "arm", not(alarm_driver)))]
#[path = "../../../firmware/examples/rust/mps2-board/src/time_driver.rs"]
mod time_driver;
#[cfg(all(feature = "timers", target_arch = "arm"))]
#[path = "../../../firmware/examples/rust/mps2-board/src/timer.rs"]
mod timer;
#[cfg(feature = "timers")]
mod timers;
#[cfg(trace)]
mod trace;

use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
#[cfg(all(feature = "timers", target_arch = "arm"))]
use mps2_board::interrupt;

static ENDED: Channel<CriticalSectionRawMutex, (), 8> = Channel::new();

/// Tells main that a task is about to return.
fn end() {
    ENDED.try_send(()).unwrap();
}

/// Waits for `tasks` calls of `end`.
async fn join(tasks: usize) {
    for _ in 0..tasks {
        ENDED.receive().await;
    }
}

#[cfg_attr(not(custom_loop), embassy_executor::main)]
#[cfg_attr(
    custom_loop,
    embassy_executor::main(executor = "custom_loop::Executor", entry = "cortex_m_rt::entry")
)]
async fn main(spawner: Spawner) {
    life_cycle::run(spawner).await;
    shapes::run(spawner).await;
    #[cfg(feature = "timers")]
    timers::run(spawner).await;
    #[cfg(interrupts)]
    interrupts::run().await;
    #[cfg(trace)]
    trace::check();
    say!("done");
    platform::exit();
}
