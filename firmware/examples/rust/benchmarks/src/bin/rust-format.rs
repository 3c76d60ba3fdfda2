//! `core::fmt` on integers, floats and derived `Debug`.
#![no_std]
#![no_main]

use benchmarks::{Random, Text, finish, start};

#[cortex_m_rt::entry]
fn main() -> ! {
    start();
    let (mut random, mut sum) = (Random(1), 0u32);
    for i in 0..300_000 {
        let x = random.word();
        let (volts, state) = (x as f32 / 1e9, Some((x as u8, x % 2 == 0)));
        let text = Text::format(format_args!("[{i:>8}] {x:#010x} {volts:.3} V {state:?}"));
        sum = text
            .as_str()
            .bytes()
            .map(u32::from)
            .fold(sum, u32::wrapping_add);
    }
    finish(sum)
}
