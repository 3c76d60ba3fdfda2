//! A microsecond clock and an alarm on the two CMSDK APB timers (Arm DDI 0479).
//!
//! TIMER0 runs freely and interrupts only when it wraps. TIMER1 is the alarm.

use core::cell::Cell;

use cortex_m::peripheral::NVIC;
use critical_section::{CriticalSection, Mutex};

use crate::interrupt;

const CYCLES_PER_MICRO: u32 = 25;
/// A round period that fits the 32-bit counters.
const PERIOD_MICROS: u32 = 100_000_000;
const PERIOD_CYCLES: u32 = PERIOD_MICROS * CYCLES_PER_MICRO;

const CLOCK: Timer = Timer(0x4000_0000);
const ALARM: Timer = Timer(0x4000_1000);

const CTRL: usize = 0x0;
const VALUE: usize = 0x4;
const RELOAD: usize = 0x8;
/// Reads as the interrupt's status; writing 1 clears it.
const INT: usize = 0xc;

const CTRL_ENABLE: u32 = 1 << 0;
const CTRL_INTERRUPT: u32 = 1 << 3;

/// A down-counter that interrupts on reaching 0, then reloads.
struct Timer(usize);

impl Timer {
    fn read(&self, register: usize) -> u32 {
        // SAFETY: the address is a register of a timer that this module owns.
        unsafe { ((self.0 + register) as *const u32).read_volatile() }
    }

    fn write(&self, register: usize, value: u32) {
        // SAFETY: as in `read`.
        unsafe { ((self.0 + register) as *mut u32).write_volatile(value) }
    }

    fn start(&self, cycles: u32, irq: interrupt) {
        self.write(RELOAD, PERIOD_CYCLES - 1);
        self.write(VALUE, cycles);
        self.write(CTRL, CTRL_ENABLE | CTRL_INTERRUPT);
        // SAFETY: critical sections mask with PRIMASK, not in the NVIC.
        unsafe { NVIC::unmask(irq) }
    }
}

static PERIODS: Mutex<Cell<u32>> = Mutex::new(Cell::new(0));

/// Microseconds since the first call, which starts the clock.
pub fn now(cs: CriticalSection) -> u64 {
    if CLOCK.read(CTRL) == 0 {
        CLOCK.start(PERIOD_CYCLES - 1, interrupt::TIMER0);
    }
    let periods = PERIODS.borrow(cs);
    let mut value = CLOCK.read(VALUE);
    if CLOCK.read(INT) != 0 {
        // The counter wrapped, perhaps after it was read.
        CLOCK.write(INT, 1);
        periods.set(periods.get() + 1);
        value = CLOCK.read(VALUE);
    }
    // A period begins with the count 0, which raises the interrupt.
    let cycles = if value == 0 { 0 } else { PERIOD_CYCLES - value };
    u64::from(periods.get()) * u64::from(PERIOD_MICROS) + u64::from(cycles / CYCLES_PER_MICRO)
}

#[interrupt]
fn TIMER0() {
    // Reading the clock counts the wrap.
    critical_section::with(now);
}

/// Arms TIMER1 for the time `at`, or turns it off for `u64::MAX`. Returns false
/// if `at` has passed. An alarm more than one period away rings early.
pub fn set_alarm(cs: CriticalSection, at: u64) -> bool {
    ALARM.write(CTRL, 0);
    ALARM.write(INT, 1);
    if at == u64::MAX {
        return true;
    }
    let micros = at.saturating_sub(now(cs)).min(PERIOD_MICROS.into()) as u32;
    if micros > 0 {
        ALARM.start(micros * CYCLES_PER_MICRO, interrupt::TIMER1);
    }
    micros > 0
}
