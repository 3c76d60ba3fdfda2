//! A weather station with a serial console. Each line that it receives, and each
//! press of button 1, makes it read its sensors:
//!
//! - a thermometer at I2C address 0x48, whose register 0 holds degrees, big-endian, times 256;
//! - an SPI flash, selected by P0.17, for its JEDEC ID;
//! - the battery, on AIN0.
#![no_std]
#![no_main]

use cortex_m_semihosting::debug;
use defmt::{info, warn};
use embassy_executor::Spawner;
use embassy_futures::select::{Either, select};
use embassy_nrf::buffered_uarte::{self, BufferedUarte};
use embassy_nrf::gpio::{Input, Level, Output, OutputDrive, Pull};
use embassy_nrf::saadc::{self, ChannelConfig, Saadc};
use embassy_nrf::spim::{self, Spim};
use embassy_nrf::twim::{self, Twim};
use embassy_nrf::{bind_interrupts, peripherals};
use {defmt_rtt as _, panic_probe as _};

bind_interrupts!(struct Irqs {
    UARTE0 => buffered_uarte::InterruptHandler<peripherals::UARTE0>;
    TWISPI0 => twim::InterruptHandler<peripherals::TWISPI0>;
    SPIM3 => spim::InterruptHandler<peripherals::SPI3>;
    SAADC => saadc::InterruptHandler;
});

struct Sensors<'d> {
    i2c: Twim<'d>,
    spi: Spim<'d>,
    flash_select: Output<'d>,
    adc: Saadc<'d, 1>,
}

impl Sensors<'_> {
    async fn report(&mut self) {
        let (register, mut reading) = ([0], [0; 2]);
        match self.i2c.write_read(0x48, &register, &mut reading).await {
            Ok(()) => info!("air: {} °C", f32::from(i16::from_be_bytes(reading)) / 256.0),
            Err(twim::Error::AddressNack) => warn!("no thermometer"),
            Err(_) => warn!("the thermometer refused"),
        }

        let mut id = [0x9F, 0, 0, 0];
        self.flash_select.set_low();
        self.spi.transfer_in_place(&mut id).await.unwrap();
        self.flash_select.set_high();
        info!("flash: {:02x}", id[1..]);

        // 12 bits span 3.6 V.
        let mut sample = [0];
        self.adc.sample(&mut sample).await;
        info!("battery: {} mV", i32::from(sample[0]) * 3600 / 4096);
    }
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_nrf::init(Default::default());
    let (mut received, mut to_send, mut i2c_copy) = ([0; 16], [0; 64], [0; 4]);
    let mut console = BufferedUarte::new(
        p.UARTE0,
        p.TIMER0,
        p.PPI_CH0,
        p.PPI_CH1,
        p.PPI_GROUP0,
        p.P0_08,
        p.P0_06,
        Irqs,
        Default::default(),
        &mut received,
        &mut to_send,
    );
    let battery = ChannelConfig::single_ended(p.P0_02);
    let mut sensors = Sensors {
        i2c: Twim::new(
            p.TWISPI0,
            Irqs,
            p.P0_26,
            p.P0_27,
            Default::default(),
            &mut i2c_copy,
        ),
        spi: Spim::new(p.SPI3, Irqs, p.P0_19, p.P0_21, p.P0_20, Default::default()),
        flash_select: Output::new(p.P0_17, Level::High, OutputDrive::Standard),
        adc: Saadc::new(p.SAADC, Irqs, Default::default(), [battery]),
    };
    sensors.adc.calibrate().await;
    let mut button = Input::new(p.P0_11, Pull::Up);

    console
        .write(b"press Enter to measure, or q to quit\n")
        .await
        .unwrap();
    console.flush().await.unwrap();
    let mut key = [0];
    loop {
        match select(console.read(&mut key), button.wait_for_falling_edge()).await {
            Either::First(_) if key == *b"q" => break,
            Either::First(_) if key != *b"\n" => {}
            _ => sensors.report().await,
        }
    }
    // The core halts with this still in the buffer, and EasyDMA sends it.
    console.write(b"goodbye\n").await.unwrap();
    debug::exit(debug::EXIT_SUCCESS);
}
