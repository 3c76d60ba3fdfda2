//! Uses each peripheral that needs nothing outside the chip, logs what it finds, and ends.
#![no_std]
#![no_main]

use defmt::info;
use embassy_executor::Spawner;
use embassy_nrf::config::{Config, HfclkSource, LfclkSource};
use embassy_nrf::egu::{Egu, TriggerNumber};
use embassy_nrf::gpio::{Level, OutputDrive};
use embassy_nrf::gpiote::{OutputChannel, OutputChannelPolarity};
use embassy_nrf::nvmc::{Nvmc, PAGE_SIZE};
use embassy_nrf::ppi::Ppi;
use embassy_nrf::pwm::{
    self, DutyCycle, SequencePwm, SimplePwm, SingleSequenceMode, SingleSequencer,
};
use embassy_nrf::rng::{self, Rng};
use embassy_nrf::rtc::Rtc;
use embassy_nrf::temp::{self, Temp};
use embassy_nrf::{Peripherals, bind_interrupts, pac, peripherals, timer};
use embassy_time::{Instant, Timer};
use embedded_storage::nor_flash::{NorFlash, ReadNorFlash};
use {defmt_rtt as _, panic_probe as _};

bind_interrupts!(struct Irqs {
    RNG => rng::InterruptHandler<peripherals::RNG>;
    TEMP => temp::InterruptHandler;
});

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let mut config = Config::default();
    config.hfclk_source = HfclkSource::ExternalXtal;
    config.lfclk_source = LfclkSource::ExternalXtal;
    config.dcdc.reg1 = true;
    let mut p = embassy_nrf::init(config);

    identify();
    store(&mut p);
    sense(&mut p).await;
    count(&mut p).await;
    modulate(&mut p).await;
}

/// FICR, UICR, CLOCK and POWER.
fn identify() {
    let part = pac::FICR.info().part().read().0;
    let pages = pac::FICR.codesize().read();
    let reset = pac::UICR.pselreset(0).read().pin();
    info!("nRF{:x} with {} pages, reset on P0.{}", part, pages, reset);
    let (hf, lf) = (pac::CLOCK.hfclkstat().read(), pac::CLOCK.lfclkstat().read());
    info!("HFCLKSTAT {:#x}, LFCLKSTAT {:#x}", hf.0, lf.0);
    info!("DC/DC on: {}", pac::POWER.dcdcen().read().dcdcen());
}

/// NVMC. Programming can only clear bits.
fn store(p: &mut Peripherals) {
    const PAGE: u32 = 0x70000;
    let mut flash = Nvmc::new(p.NVMC.reborrow());
    let mut word = [0; 4];
    flash.write(PAGE, &[0x0F, 0xF0, 0x55, 0xFF]).unwrap();
    flash.write(PAGE, &[0x3C, 0x3C, 0xFF, 0x12]).unwrap();
    flash.read(PAGE, &mut word).unwrap();
    info!("written twice: {:02x}", word);

    let began = Instant::now();
    flash.erase(PAGE, PAGE + PAGE_SIZE as u32).unwrap();
    flash.read(PAGE, &mut word).unwrap();
    info!("erased in {} ms: {:02x}", began.elapsed().as_millis(), word);
}

/// TEMP and RNG.
async fn sense(p: &mut Peripherals) {
    let temperature = Temp::new(p.TEMP.reborrow(), Irqs).read().await;
    info!("the die is at {} °C", temperature.to_num::<i32>());

    let mut bytes = [0; 256];
    Rng::new(p.RNG.reborrow(), Irqs)
        .fill_bytes(&mut bytes)
        .await;
    let ones: u32 = bytes.iter().map(|byte| byte.count_ones()).sum();
    info!(
        "about half of the random bits are set: {}",
        ones.abs_diff(1024) < 128
    );
}

/// RTC, TIMER, PPI, EGU and GPIOTE: without the core, a timer toggles LED 1 every
/// millisecond, and a second one counts the toggles.
async fn count(p: &mut Peripherals) {
    let led = OutputChannel::new(
        p.GPIOTE_CH0.reborrow(),
        p.P0_13.reborrow(),
        Level::Low,
        OutputDrive::Standard,
        OutputChannelPolarity::Toggle,
    );
    let beat = timer::Timer::new(p.TIMER0.reborrow());
    beat.set_frequency(timer::Frequency::F1MHz);
    beat.cc(0).write(1000);
    beat.cc(0).short_compare_clear();
    let toggles = timer::Timer::new_counter(p.TIMER1.reborrow());
    let mut egu = Egu::new(p.EGU0.reborrow());
    let relay = egu.trigger(TriggerNumber::Trigger0);

    let mut first = Ppi::new_one_to_one(
        p.PPI_CH0.reborrow(),
        beat.cc(0).event_compare(),
        relay.task(),
    );
    let mut second = Ppi::new_one_to_two(
        p.PPI_CH1.reborrow(),
        relay.event(),
        led.task_out(),
        toggles.task_count(),
    );
    first.enable();
    second.enable();

    let mut rtc = Rtc::new(p.RTC0.reborrow(), 31).unwrap();
    rtc.enable();
    toggles.start();
    beat.start();
    Timer::after_micros(100_500).await;
    info!(
        "{} toggles in {} ticks of 1024 Hz",
        toggles.cc(0).capture(),
        rtc.read()
    );
}

/// PWM at 1 kHz: a steady quarter on LED 2, and a ramp, played twice, on LED 3.
async fn modulate(p: &mut Peripherals) {
    let mut steady = SimplePwm::new_1ch(p.PWM0.reborrow(), p.P0_14.reborrow(), &Default::default());
    steady.set_duty(0, DutyCycle::inverted(250));

    const HIGH_FIRST: u16 = 0x8000;
    let ramp = [100, 200, 300, 0].map(|duty| duty | HIGH_FIRST);
    let mut player = SequencePwm::new_1ch(
        p.PWM1.reborrow(),
        p.P0_15.reborrow(),
        pwm::Config::default(),
    )
    .unwrap();
    let sequencer = SingleSequencer::new(&mut player, &ramp, Default::default());
    sequencer.start(SingleSequenceMode::Times(2)).unwrap();
    Timer::after_micros(9_500).await;
    info!(
        "the ramp is over: {}",
        pac::PWM1.events_loopsdone().read() == 1
    );
}
