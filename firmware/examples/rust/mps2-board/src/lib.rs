//! What the examples need of Arm's MPS2 board with the AN386 (Cortex-M4) image.
#![no_std]

mod interrupts;
#[cfg(feature = "time-driver")]
mod time_driver;
#[cfg(feature = "time-driver")]
mod timer;

pub use cortex_m_rt::interrupt;
pub use cortex_m_semihosting::hprintln as println;
// The `#[interrupt]` attribute looks for the enum under its own name.
pub use interrupts::{Interrupt, Interrupt as interrupt};

use cortex_m_semihosting::debug;

/// Ends the emulator with status 0.
pub fn exit() -> ! {
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}
