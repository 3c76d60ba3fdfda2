//! Answers a diagnostic tool's request for the engine's speed, on CAN at 500 kbit/s.
#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_stm32::bind_interrupts;
use embassy_stm32::can::filter::Mask32;
use embassy_stm32::can::{self, Can, Fifo, Frame, StandardId};
use embassy_stm32::peripherals::CAN1;
use {defmt_rtt as _, panic_probe as _};

bind_interrupts!(struct Irqs {
    CAN1_RX0 => can::Rx0InterruptHandler<CAN1>;
    CAN1_RX1 => can::Rx1InterruptHandler<CAN1>;
    CAN1_SCE => can::SceInterruptHandler<CAN1>;
    CAN1_TX => can::TxInterruptHandler<CAN1>;
});

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let p = embassy_stm32::init(Default::default());
    let mut can = Can::new(p.CAN1, p.PD0, p.PD1, Irqs);
    let requests = Mask32::frames_with_std_id(StandardId::new(0x7DF).unwrap(), StandardId::MAX);
    can.modify_filters().enable_bank(0, Fifo::Fifo0, requests);
    can.set_bitrate(500_000);
    can.enable().await;
    defmt::info!("listening");

    for quarter_turns in (3200u16..).step_by(100) {
        while !matches!(can.read().await, Ok(request) if request.frame.data() == [2, 1, 0x0C]) {}
        let [high, low] = quarter_turns.to_be_bytes();
        let answer = Frame::new_standard(0x7E8, &[4, 0x41, 0x0C, high, low]).unwrap();
        can.write(&answer).await;
    }
}
