//! Runs at 180 MHz from the board's 8 MHz clock, and visits the peripherals that
//! need nothing outside the chip.
#![no_std]
#![no_main]

use defmt::info;
use embassy_executor::Spawner;
use embassy_stm32::adc::{Adc, SampleTime};
use embassy_stm32::crc::Crc;
use embassy_stm32::flash::{self, Flash};
use embassy_stm32::rng::{self, Rng};
use embassy_stm32::time::mhz;
use embassy_stm32::{Config, bind_interrupts, pac, peripherals, rcc, uid};
use embassy_time::{Instant, Timer};
use {defmt_rtt as _, panic_probe as _};

bind_interrupts!(struct Irqs {
    FLASH => flash::InterruptHandler;
    HASH_RNG => rng::InterruptHandler<peripherals::RNG>;
});

fn top_speed() -> Config {
    let mut config = Config::default();
    config.rcc.hse = Some(rcc::Hse {
        freq: mhz(8),
        mode: rcc::HseMode::Bypass,
    });
    config.rcc.pll_src = rcc::PllSource::HSE;
    config.rcc.pll = Some(rcc::Pll {
        prediv: rcc::PllPreDiv::DIV4,
        mul: rcc::PllMul::MUL180,
        divp: Some(rcc::PllPDiv::DIV2),
        divq: Some(rcc::PllQDiv::DIV8),
        divr: None,
    });
    config.rcc.sys = rcc::Sysclk::PLL1_P;
    config.rcc.apb1_pre = rcc::APBPrescaler::DIV4;
    config.rcc.apb2_pre = rcc::APBPrescaler::DIV2;
    config
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_stm32::init(top_speed());
    let device = pac::DBGMCU.idcode().read().dev_id();
    info!("device {:#x}, serial number {}", device, uid::uid_hex());

    let mut core = cortex_m::Peripherals::take().unwrap();
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();
    let start = core.DWT.cyccnt.read();
    Timer::after_millis(100).await;
    let cycles = core.DWT.cyccnt.read() - start;
    info!("the core runs at {} MHz", cycles / 100_000);

    let mut crc = Crc::new(p.CRC);
    info!("CRC {:#010x}", crc.feed_word(0x1234_5678));

    let mut random = [0; 8];
    let mut rng = Rng::new(p.RNG, Irqs);
    rng.async_fill_bytes(&mut random).await.unwrap();
    info!("random {:02x}", random);

    let mut adc = Adc::new(p.ADC1);
    let (mut reference, mut sensor) = (adc.enable_vrefint(), adc.enable_temperature());
    let unit = u32::from(adc.blocking_read(&mut reference, SampleTime::CYCLES480));
    let sample = u32::from(adc.blocking_read(&mut sensor, SampleTime::CYCLES480));
    let millivolts = |sample: u32| (sample * 1210 + unit / 2) / unit;
    info!("supply {} mV", millivolts(4095).next_multiple_of(10));
    info!("sensor {} mV", millivolts(sample));

    // The second bank can be erased while the core runs from the first.
    const SECTOR: u32 = 1 << 20;
    let mut flash = Flash::new(p.FLASH, Irqs);
    let mut stored = [0; 4];
    flash.write(SECTOR, &[1, 2, 3, 4]).await.unwrap();
    flash.blocking_read(SECTOR, &mut stored).unwrap();
    info!("programmed {:02x}", stored);
    let start = Instant::now();
    flash.erase(SECTOR, SECTOR + 16 * 1024).await.unwrap();
    let took = start.elapsed().as_millis();
    flash.blocking_read(SECTOR, &mut stored).unwrap();
    info!("erased in {} ms to {:02x}", took, stored);
}
