//! Heavy logging through semihosting, which traps once for each piece of a line.
#![no_std]
#![no_main]

use benchmarks::{Random, finish};
use cortex_m_semihosting::hprintln;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut random = Random(1);
    for i in 0..150_000 {
        hprintln!("{}: sample {:x} is within its limits", i, random.word());
    }
    finish(0)
}
