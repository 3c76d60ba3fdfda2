//! A defmt-test suite. Its tests run one after the other, in one run of the firmware.
#![no_std]
#![no_main]

use defmt_rtt as _;
use mps2_board as _;
use panic_probe as _;

#[defmt_test::tests]
mod tests {
    #[init]
    fn init() -> u32 {
        0
    }

    #[test]
    fn counts(count: &mut u32) {
        *count += 1;
    }

    #[test]
    fn keeps_the_count(count: &mut u32) {
        defmt::assert_eq!(*count, 1);
    }
}
