//! The interrupts that the examples use, and their vectors.

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;

#[derive(Clone, Copy)]
pub enum Interrupt {
    TIMER0 = 8,
    TIMER1 = 9,
    /// SWI0 and SWI1 are lines of unused GPIO pins, so only software raises them.
    SWI0 = 30,
    SWI1 = 31,
}

impl Interrupt {
    /// Sets the priority. A lower number pre-empts a higher one.
    pub fn set_priority(self, priority: u8) {
        // SAFETY: no critical section here relies on priorities.
        unsafe {
            let mut nvic: NVIC = cortex_m::Peripherals::steal().NVIC;
            nvic.set_priority(self, priority);
        }
    }
}

// SAFETY: each variant is a distinct, constant interrupt number.
unsafe impl InterruptNumber for Interrupt {
    fn number(self) -> u16 {
        self as u16
    }
}

unsafe extern "C" {
    fn DefaultHandler();
    fn TIMER0();
    fn TIMER1();
    fn SWI0();
    fn SWI1();
}

#[unsafe(no_mangle)]
#[unsafe(link_section = ".vector_table.interrupts")]
static __INTERRUPTS: [unsafe extern "C" fn(); 32] = {
    let mut vectors = [DefaultHandler as _; 32];
    vectors[Interrupt::TIMER0 as usize] = TIMER0 as _;
    vectors[Interrupt::TIMER1 as usize] = TIMER1 as _;
    vectors[Interrupt::SWI0 as usize] = SWI0 as _;
    vectors[Interrupt::SWI1 as usize] = SWI1 as _;
    vectors
};
