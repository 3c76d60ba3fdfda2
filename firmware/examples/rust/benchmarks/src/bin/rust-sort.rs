//! The standard library's unstable sort, and binary search.
#![no_std]
#![no_main]

use benchmarks::{Random, finish, start};

#[cortex_m_rt::entry]
fn main() -> ! {
    start();
    let (mut random, mut data, mut sum) = (Random(1), [0u32; 2048], 0u32);
    for _ in 0..4000 {
        data.fill_with(|| random.word());
        data.sort_unstable();
        for _ in 0..256 {
            let (Ok(at) | Err(at)) = data.binary_search(&random.word());
            sum = sum.wrapping_add(at as u32);
        }
    }
    finish(sum)
}
