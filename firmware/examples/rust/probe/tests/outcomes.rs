//! An embedded-test suite with a test for each way that one can end. Those in
//! `failing` fail on purpose: run the rest with `cargo test --test outcomes passing`.
#![no_std]
#![no_main]

use defmt_rtt as _;
use mps2_board as _;

#[embedded_test::tests]
mod passing {
    use core::sync::atomic::{AtomicU32, Ordering};

    use embassy_time::{Instant, Timer};

    static STARTS: AtomicU32 = AtomicU32::new(0);

    #[init]
    fn init() -> u32 {
        STARTS.fetch_add(1, Ordering::Relaxed)
    }

    #[test]
    fn starts_afresh(earlier_starts: u32) {
        defmt::info!("a word from a test that passes");
        assert_eq!(earlier_starts, 0);
    }

    #[test]
    async fn sleeps_for_half_a_minute() {
        Timer::after_secs(30).await;
        assert_eq!(Instant::now().as_secs(), 30);
    }

    #[test]
    #[timeout(7200)]
    async fn sleeps_for_an_hour() {
        Timer::after_secs(3600).await;
    }

    #[test]
    #[should_panic]
    fn panics_as_it_should() {
        panic!("as expected");
    }

    #[test]
    #[ignore]
    fn is_ignored() {}
}

#[embedded_test::tests]
mod failing {
    use core::hint::black_box;

    use embassy_time::Timer;

    #[test]
    fn asserts() {
        defmt::info!("a word from a test that fails");
        defmt::assert!(black_box(2) + 2 == 5, "arithmetic still holds");
    }

    #[test]
    fn returns_an_error() -> Result<(), &'static str> {
        Err("no sensor")
    }

    #[test]
    #[should_panic]
    fn does_not_panic() {}

    #[test]
    #[timeout(2)]
    async fn times_out() {
        Timer::after_secs(3).await;
    }

    #[test]
    async fn never_wakes() {
        core::future::pending::<()>().await;
    }

    #[test]
    #[should_panic]
    fn faults() {
        // SAFETY: none. There is no memory at this address.
        unsafe { (0x7000_0000 as *const u32).read_volatile() };
    }
}
