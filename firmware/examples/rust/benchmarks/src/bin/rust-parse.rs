//! Splitting sentences like a GPS receiver's, and parsing their fields.
#![no_std]
#![no_main]

use benchmarks::{Random, Text, finish, start};

fn parse(sentence: &str) -> Option<u32> {
    let (body, checksum) = sentence.strip_prefix('$')?.split_once('*')?;
    let mut sum = u32::from_str_radix(checksum.trim(), 16).ok()?;
    for field in body.split(',').skip(1) {
        let value = field
            .parse()
            .or_else(|_| field.parse::<f32>().map(f32::to_bits));
        sum = sum.rotate_left(5) ^ value.unwrap_or(0);
    }
    Some(sum)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    start();
    let (mut random, mut sum) = (Random(1), 0u32);
    for _ in 0..9000 {
        let [a, b, c] = [(); 3].map(|()| random.word() % 100_000);
        let text = Text::format(format_args!(
            "$GPGGA,{a},{b}.{c},N,{c}.{a},E,1,08*{b:X}\r\n"
        ));
        for _ in 0..50 {
            sum = sum.wrapping_add(parse(core::hint::black_box(text.as_str())).unwrap());
        }
    }
    finish(sum)
}
