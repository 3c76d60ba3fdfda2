//! A tickless embassy-time driver: the core sleeps until the next timer is due.

use core::cell::RefCell;
use core::task::Waker;

use critical_section::{CriticalSection, Mutex};
use embassy_time_driver::{Driver, time_driver_impl};
use embassy_time_queue_utils::Queue;

use crate::{interrupt, timer};

struct TimeDriver {
    queue: Mutex<RefCell<Queue>>,
}

time_driver_impl!(static DRIVER: TimeDriver = TimeDriver {
    queue: Mutex::new(RefCell::new(Queue::new())),
});

impl TimeDriver {
    /// Wakes the tasks that are due and sets the alarm for the next one.
    fn expire(&self, cs: CriticalSection) {
        let mut queue = self.queue.borrow_ref_mut(cs);
        while !timer::set_alarm(cs, queue.next_expiration(timer::now(cs))) {}
    }
}

impl Driver for TimeDriver {
    fn now(&self) -> u64 {
        critical_section::with(timer::now)
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        critical_section::with(|cs| {
            let changed = self.queue.borrow_ref_mut(cs).schedule_wake(at, waker);
            if changed {
                self.expire(cs);
            }
        });
    }
}

#[interrupt]
fn TIMER1() {
    critical_section::with(|cs| DRIVER.expire(cs));
}
