//! Logs as fast as it can: far more than the RTT buffer holds.
#![no_std]
#![no_main]

use defmt_rtt as _;
use panic_halt as _;

#[cortex_m_rt::entry]
fn main() -> ! {
    for i in 0..20_000u32 {
        defmt::info!("sample {=u32} reads {=u32:#x}", i, i * i);
    }
    mps2_board::exit()
}
