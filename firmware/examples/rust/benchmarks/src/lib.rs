//! What the benchmarks share.
#![no_std]

use cortex_m_semihosting::{debug, hprintln};
use panic_semihosting as _;

/// Turns on the flash cache of a chip that has one.
pub fn start() {
    let (register, setting) = if cfg!(feature = "nrf52840") {
        (0x4001_E540, 1) // ICACHECNF
    } else if cfg!(feature = "stm32f429") {
        (0x4002_3C00, 0x705) // FLASH_ACR, with five wait states
    } else {
        return;
    };
    // SAFETY: the chip has this register, and no driver owns it.
    unsafe { (register as *mut u32).write_volatile(setting) };
}

/// Prints a result, by which emulators can be compared, and exits.
pub fn finish(result: u32) -> ! {
    hprintln!("{:08x}", result);
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}

/// A xorshift generator.
pub struct Random(pub u32);

impl Random {
    pub fn word(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0
    }
}

/// A string on the stack.
pub struct Text {
    bytes: [u8; 128],
    len: usize,
}

impl Text {
    pub fn format(args: core::fmt::Arguments) -> Self {
        let mut text = Self {
            bytes: [0; 128],
            len: 0,
        };
        core::fmt::write(&mut text, args).unwrap();
        text
    }

    pub fn as_str(&self) -> &str {
        core::str::from_utf8(&self.bytes[..self.len]).unwrap()
    }
}

impl core::fmt::Write for Text {
    fn write_str(&mut self, s: &str) -> core::fmt::Result {
        self.bytes[self.len..][..s.len()].copy_from_slice(s.as_bytes());
        self.len += s.len();
        Ok(())
    }
}
