//! The last test fails on purpose.
#![no_std]
#![no_main]

use mps2_board as _;

#[embedded_test::tests]
mod tests {
    #[test]
    fn passes() {}

    #[test]
    #[should_panic]
    fn panics_as_it_should() {
        panic!("as expected");
    }

    #[test]
    #[ignore]
    fn is_ignored() {}

    #[test]
    #[timeout(1)]
    fn fails() {
        assert_eq!(core::hint::black_box(1), 2);
    }
}
