//! The settings that give each kind of chip its top speed.

use embassy_stm32::Peripherals;
use embassy_stm32::rcc::*;

pub fn init() -> Peripherals {
    let mut config = embassy_stm32::Config::default();
    configure(&mut config.rcc);

    #[cfg(feature = "wl-two-cores")]
    {
        use core::mem::MaybeUninit;
        static mut SHARED: MaybeUninit<embassy_stm32::SharedData> = MaybeUninit::uninit();
        let shared = &raw const SHARED;
        // SAFETY: nothing else refers to it.
        embassy_stm32::init_primary(config, unsafe { &*shared })
    }
    #[cfg(not(feature = "wl-two-cores"))]
    {
        let peripherals = embassy_stm32::init(config);
        // Above 80 MHz the regulator must be in boost mode, which embassy-stm32 0.6 does not set.
        #[cfg(feature = "l4-plus")]
        // SAFETY: this is PWR_CR5, whose only bit is R1MODE.
        unsafe {
            (0x4000_7080 as *mut u32).write_volatile(0);
        }
        #[allow(clippy::let_and_return)]
        peripherals
    }
}

/// Only a crystal gives 72 MHz.
#[cfg(feature = "f3")]
fn configure(rcc: &mut Config) {
    rcc.hse = Some(Hse {
        freq: embassy_stm32::time::mhz(8),
        mode: HseMode::Bypass,
    });
    rcc.pll = Some(Pll {
        src: PllSource::HSE,
        prediv: PllPreDiv::DIV1,
        mul: PllMul::MUL9,
    });
    rcc.apb1_pre = APBPrescaler::DIV2;
    rcc.sys = Sysclk::PLL1_P;
}

#[cfg(feature = "f4")]
fn configure(rcc: &mut Config) {
    use APBPrescaler as Apb;
    let (mul, apb1, apb2) = if cfg!(feature = "f4-84") {
        (PllMul::MUL84, Apb::DIV2, Apb::DIV1)
    } else if cfg!(feature = "f4-100") {
        (PllMul::MUL100, Apb::DIV2, Apb::DIV1)
    } else if cfg!(feature = "f4-168") {
        (PllMul::MUL168, Apb::DIV4, Apb::DIV2)
    } else {
        (PllMul::MUL180, Apb::DIV4, Apb::DIV2)
    };
    rcc.pll = Some(Pll {
        prediv: PllPreDiv::DIV8,
        mul,
        divp: Some(PllPDiv::DIV2),
        divq: None,
        divr: None,
    });
    (rcc.apb1_pre, rcc.apb2_pre) = (apb1, apb2);
    rcc.sys = Sysclk::PLL1_P;
}

#[cfg(feature = "g4")]
fn configure(rcc: &mut Config) {
    rcc.boost = true;
    multiply_hsi(rcc, PllPreDiv::DIV4, PllMul::MUL85);
}

#[cfg(feature = "l4")]
fn configure(rcc: &mut Config) {
    let plus = cfg!(feature = "l4-plus");
    let mul = if plus { PllMul::MUL30 } else { PllMul::MUL20 };
    multiply_hsi(rcc, PllPreDiv::DIV2, mul);
}

#[cfg(feature = "wb")]
fn configure(rcc: &mut Config) {
    rcc.core2_ahb_pre = AHBPrescaler::DIV2;
    multiply_hsi(rcc, PllPreDiv::DIV2, PllMul::MUL16);
}

#[cfg(feature = "wl")]
fn configure(rcc: &mut Config) {
    multiply_hsi(rcc, PllPreDiv::DIV2, PllMul::MUL12);
}

/// Runs the core at 16 MHz / prediv * mul / 2.
#[cfg(not(any(feature = "f3", feature = "f4")))]
fn multiply_hsi(rcc: &mut Config, prediv: PllPreDiv, mul: PllMul) {
    rcc.hsi = true;
    rcc.pll = Some(Pll {
        source: PllSource::HSI,
        prediv,
        mul,
        divp: None,
        divq: None,
        divr: Some(PllRDiv::DIV2),
    });
    rcc.sys = Sysclk::PLL1_R;
}
