//! A bug: a reply is sent and then cleared before its reader runs, so the client
//! waits for ever. Before that, it waits for several things at once.
#![no_std]
#![no_main]

use cortex_m_semihosting::hprintln;
use embassy_executor::Spawner;
use embassy_futures::join::join;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use embassy_time::{Duration, Timer, with_timeout};
use panic_semihosting as _;

static GREETING: Signal<CriticalSectionRawMutex, ()> = Signal::new();
static REPLY: Signal<CriticalSectionRawMutex, u8> = Signal::new();

async fn warm_up(millis: u64) {
    Timer::after_millis(millis).await; // warming up
}

async fn request(peer: &str, retries: Option<u8>) -> u8 {
    let offset = core::hint::black_box(-3i8);
    let reply = REPLY.wait().await; // never woken
    hprintln!(
        "{} replied, with {} retries left",
        peer,
        retries.unwrap_or(0)
    );
    reply.wrapping_add_signed(offset)
}

#[embassy_executor::task]
async fn client() {
    let greeting = with_timeout(Duration::from_millis(30), GREETING.wait());
    let _ = join(join(warm_up(5), warm_up(20)), greeting).await; // joining
    request("</script>\x1b[2J", Some(2)).await;
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    lm3s6965::start();
    spawner.spawn(client().unwrap());
    Timer::after_millis(50).await;
    REPLY.signal(1);
    REPLY.reset();
}
