//! The time driver of 0.5 and 0.6, where the executor keeps the timer queue and
//! the driver only lends it an alarm.

use core::cell::Cell;

use critical_section::Mutex;
use embassy_time_driver::{AlarmHandle, Driver, time_driver_impl};

use crate::{interrupt, timer};

type Callback = (fn(*mut ()), usize);

struct AlarmDriver {
    callback: Mutex<Cell<Option<Callback>>>,
}

time_driver_impl!(static DRIVER: AlarmDriver = AlarmDriver {
    callback: Mutex::new(Cell::new(None)),
});

impl Driver for AlarmDriver {
    fn now(&self) -> u64 {
        critical_section::with(timer::now)
    }

    // There is one alarm, so these builds have one executor.
    unsafe fn allocate_alarm(&self) -> Option<AlarmHandle> {
        Some(unsafe { AlarmHandle::new(0) })
    }

    fn set_alarm_callback(&self, _: AlarmHandle, callback: fn(*mut ()), context: *mut ()) {
        let callback = Some((callback, context as usize));
        critical_section::with(|cs| self.callback.borrow(cs).set(callback));
    }

    fn set_alarm(&self, _: AlarmHandle, at: u64) -> bool {
        critical_section::with(|cs| timer::set_alarm(cs, at))
    }
}

#[interrupt]
fn TIMER1() {
    critical_section::with(|cs| {
        timer::set_alarm(cs, u64::MAX);
        if let Some((callback, context)) = DRIVER.callback.borrow(cs).get() {
            callback(context as *mut ());
        }
    });
}
