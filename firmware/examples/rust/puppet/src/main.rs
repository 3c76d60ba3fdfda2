//! Firmware that does what `next_command` says. A test takes over that function,
//! gives the same commands to the executor written in Go, and compares the two.
//! Left alone, it exits at once.
#![no_std]
#![no_main]

use core::cell::{Cell, RefCell};
use core::future::poll_fn;
use core::hint::black_box;
use core::mem::transmute;
use core::task::{Context, Poll, Waker};

use critical_section::Mutex;
use embassy_executor::{InterruptExecutor, Metadata, SendSpawner, raw};
use embassy_time_queue_utils::Queue;
use mps2_board::{Interrupt, exit, interrupt};
use panic_halt as _;

// A command is four bytes: one of these, and three operands.
const QUIT: u8 = 0;
const RETURN: u8 = 1;
const EXIT: u8 = 2;
const SPAWN: u8 = 3;
const WAKE: u8 = 4;
const SLEEP: u8 = 5;
const ADVANCE: u8 = 6;

/// The pender context that asks for SEV.
const THREAD_MODE: usize = usize::MAX;

static URGENT: InterruptExecutor = InterruptExecutor::new();
static THREAD: Mutex<Cell<Option<SendSpawner>>> = Mutex::new(Cell::new(None));
static NOW: Mutex<Cell<u64>> = Mutex::new(Cell::new(0));
static TIMERS: Mutex<RefCell<Queue>> = Mutex::new(RefCell::new(Queue::new()));

/// The latest waker of the tasks that were given each number. They go stale.
static WAKERS: Mutex<RefCell<[Option<Waker>; 8]>> = Mutex::new(RefCell::new([const { None }; 8]));

#[interrupt]
unsafe fn SWI0() {
    // SAFETY: this is the interrupt that URGENT was started on.
    unsafe { URGENT.on_interrupt() }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn next_command() -> u32 {
    black_box(QUIT.into())
}

/// Obeys commands until one ends the poll. Outside a task, that starts one.
fn obey(waker: Option<&Waker>) -> Poll<()> {
    loop {
        // Only a barrier guarantees that a pended interrupt has been taken.
        cortex_m::asm::dsb();
        cortex_m::asm::isb();
        match (next_command().to_le_bytes(), waker) {
            ([QUIT, ..], _) => exit(),
            ([RETURN, ..], _) => return Poll::Pending,
            ([EXIT, ..], _) => return Poll::Ready(()),
            ([SPAWN, what, priority, deadline], _) => spawn(what, priority, deadline),
            ([WAKE, number, ..], _) => wake(number),
            ([SLEEP, ticks, ..], Some(waker)) => sleep(ticks, waker),
            ([ADVANCE, ticks, ..], _) => advance(ticks),
            _ => {}
        }
    }
}

fn poll_task(number: u8, cx: &Context) -> Poll<()> {
    critical_section::with(|cs| {
        WAKERS.borrow_ref_mut(cs)[usize::from(number)] = Some(cx.waker().clone());
    });
    obey(Some(cx.waker()))
}

#[embassy_executor::task(pool_size = 4)]
async fn small(number: u8) {
    poll_fn(|cx| poll_task(number, cx)).await;
}

#[embassy_executor::task(pool_size = 2)]
async fn large(number: u8) {
    let ballast = [number; 32];
    poll_fn(|cx| poll_task(number, cx)).await;
    black_box(ballast);
}

/// Bits 0 to 2 of `what` are the task's number, bit 3 its pool and bit 4 its executor.
fn spawn(what: u8, priority: u8, deadline: u8) {
    let spawner = match what & 0x10 {
        0 => critical_section::with(|cs| THREAD.borrow(cs).get()).unwrap(),
        _ => URGENT.spawner(),
    };
    if what & 0x08 == 0 {
        if let Ok(token) = small(what & 7) {
            rank(token.metadata(), priority, deadline);
            spawner.spawn(token);
        }
    } else if let Ok(token) = large(what & 7) {
        rank(token.metadata(), priority, deadline);
        spawner.spawn(token);
    }
}

/// Each half of `deadline` becomes one word of the deadline, and 0 sets none.
#[cfg(feature = "sorted")]
fn rank(metadata: &Metadata, priority: u8, deadline: u8) {
    metadata.set_priority(priority);
    if deadline != 0 {
        metadata.set_deadline(u64::from(deadline >> 4) << 32 | u64::from(deadline & 15));
    }
}

#[cfg(not(feature = "sorted"))]
fn rank(_: &Metadata, _: u8, _: u8) {}

fn wake(number: u8) {
    let waker = critical_section::with(|cs| WAKERS.borrow_ref(cs)[usize::from(number)].clone());
    if let Some(waker) = waker {
        waker.wake();
    }
}

fn sleep(ticks: u8, waker: &Waker) {
    critical_section::with(|cs| {
        let (now, mut timers) = (NOW.borrow(cs).get(), TIMERS.borrow_ref_mut(cs));
        if timers.schedule_wake(now + u64::from(ticks), waker) {
            timers.next_expiration(now);
        }
    });
}

fn advance(ticks: u8) {
    critical_section::with(|cs| {
        let now = NOW.borrow(cs).get() + u64::from(ticks);
        NOW.borrow(cs).set(now);
        TIMERS.borrow_ref_mut(cs).next_expiration(now);
    });
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let executor = raw::Executor::new(THREAD_MODE as *mut ());
    // SAFETY: main never returns, so its frame lives for ever.
    let executor = unsafe { transmute::<&raw::Executor, &'static raw::Executor>(&executor) };
    critical_section::with(|cs| THREAD.borrow(cs).set(Some(executor.spawner().make_send())));
    URGENT.start(Interrupt::SWI0);

    // The count makes this a loop with a state of its own, which hosting must keep.
    let mut rounds = 0u32;
    loop {
        let _ = obey(None);
        // SAFETY: nothing else polls this executor.
        unsafe { executor.poll() };
        rounds += 1;
        black_box(rounds);
    }
}
