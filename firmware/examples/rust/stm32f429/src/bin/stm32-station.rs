//! A weather station. Each press of the button reads a thermometer (I2C1, 0x48), a
//! flash chip's ID (SPI1, selected by PD14) and a light sensor (PA3), and sets a fan
//! (PWM on PE9) whose signal comes back on PC6. Lines on USART3 are echoed in capitals.
#![no_std]
#![no_main]

use defmt::{info, warn};
use embassy_executor::Spawner;
use embassy_stm32::adc::{Adc, SampleTime};
use embassy_stm32::dma::InterruptHandler as Dma;
use embassy_stm32::exti::{self, ExtiInput};
use embassy_stm32::gpio::{Level, Output, OutputType, Pull, Speed};
use embassy_stm32::i2c::{self, I2c};
use embassy_stm32::mode::Async;
use embassy_stm32::spi::Spi;
use embassy_stm32::time::{khz, mhz};
use embassy_stm32::timer::pwm_input::PwmInput;
use embassy_stm32::timer::simple_pwm::{PwmPin, SimplePwm};
use embassy_stm32::usart::{self, Uart};
use embassy_stm32::{bind_interrupts, interrupt, peripherals, timer};
use embassy_time::Timer;
use {defmt_rtt as _, panic_probe as _};

bind_interrupts!(struct Irqs {
    EXTI15_10 => exti::InterruptHandler<interrupt::typelevel::EXTI15_10>;
    I2C1_EV => i2c::EventInterruptHandler<peripherals::I2C1>;
    I2C1_ER => i2c::ErrorInterruptHandler<peripherals::I2C1>;
    USART3 => usart::InterruptHandler<peripherals::USART3>;
    TIM3 => timer::CaptureCompareInterruptHandler<peripherals::TIM3>;
    DMA1_STREAM0 => Dma<peripherals::DMA1_CH0>;
    DMA1_STREAM1 => Dma<peripherals::DMA1_CH1>;
    DMA1_STREAM3 => Dma<peripherals::DMA1_CH3>;
    DMA1_STREAM6 => Dma<peripherals::DMA1_CH6>;
    DMA2_STREAM2 => Dma<peripherals::DMA2_CH2>;
    DMA2_STREAM3 => Dma<peripherals::DMA2_CH3>;
});

const THERMOMETER: u8 = 0x48;
const READ_JEDEC_ID: u8 = 0x9F;

#[embassy_executor::task]
async fn echo(mut uart: Uart<'static, Async>) {
    let mut line = [0; 16];
    loop {
        let length = uart.read_until_idle(&mut line).await.unwrap();
        line.make_ascii_uppercase();
        if length > 0 {
            uart.write(&line[..length]).await.unwrap();
        }
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    let p = embassy_stm32::init(Default::default());
    let (tx, rx) = (p.DMA1_CH3, p.DMA1_CH1);
    let uart = Uart::new(p.USART3, p.PD9, p.PD8, tx, rx, Irqs, Default::default());
    spawner.spawn(echo(uart.unwrap()).unwrap());

    let mut button = ExtiInput::new(p.PC13, p.EXTI13, Pull::Down, Irqs);
    let (tx, rx) = (p.DMA1_CH6, p.DMA1_CH0);
    let mut i2c = I2c::new(p.I2C1, p.PB8, p.PB9, tx, rx, Irqs, Default::default());
    let (tx, rx, config) = (p.DMA2_CH3, p.DMA2_CH2, Default::default());
    let mut spi = Spi::new(p.SPI1, p.PA5, p.PA7, p.PA6, tx, rx, Irqs, config);
    let mut select = Output::new(p.PD14, Level::High, Speed::Low);
    let (mut adc, mut light) = (Adc::new(p.ADC1), p.PA3);

    let pin = Some(PwmPin::new(p.PE9, OutputType::PushPull));
    let mut pwm = SimplePwm::new(p.TIM1, pin, None, None, None, khz(1), Default::default());
    let mut fan = pwm.ch1();
    fan.enable();
    let mut feedback = PwmInput::new_ch1(p.TIM3, p.PC6, Irqs, Pull::None, mhz(1));
    feedback.enable();
    info!("ready");

    loop {
        button.wait_for_rising_edge().await;

        let mut reading = [0; 2];
        match i2c.write_read(THERMOMETER, &[0], &mut reading).await {
            Ok(()) => info!("{} °C", f32::from(i16::from_be_bytes(reading)) / 256.0),
            Err(_) => warn!("no thermometer"),
        }
        if i2c.blocking_write_read(THERMOMETER, &[3], &mut reading) == Ok(()) {
            info!("alarm at {} °C", reading[0]);
        }

        let mut id = [READ_JEDEC_ID, 0, 0, 0];
        select.set_low();
        spi.transfer_in_place(&mut id).await.unwrap();
        select.set_high();
        info!("flash chip {:02x}", id[1..]);

        let sample = adc.blocking_read(&mut light, SampleTime::CYCLES112);
        info!("light {}", sample);
        fan.set_duty_cycle_fraction(sample.into(), 4096);
        Timer::after_millis(5).await;
        let (high, period) = (feedback.get_width_ticks(), feedback.get_period_ticks());
        info!("fan on for {} of {} µs", high, period);
    }
}
