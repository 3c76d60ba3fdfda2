//! Logs a value of every type that defmt can send, with every display hint.
#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering};

use defmt::{Debug2Format, Display2Format, Format, Formatter, info, intern};
#[cfg(not(any(feature = "itm", feature = "raw")))]
use defmt_rtt as _;
#[cfg(feature = "raw")]
use defmt_semihosting as _;
use panic_halt as _;

static FRAMES: AtomicU32 = AtomicU32::new(0);
defmt::timestamp!("{=u32:us}", FRAMES.fetch_add(1500, Ordering::Relaxed));

macro_rules! each {
    ($($value:expr),+ $(,)?) => {$(every_hint(&$value);)+};
}

/// A value in `{}` inherits the hint, whatever its type.
#[inline(never)]
fn every_hint<T: Format + ?Sized>(value: &T) {
    info!(
        "{0} {0:?} {0:a} {0:05} {0:b} {0:#012b} {0:o} {0:#06o}",
        value
    );
    info!("{0:us} {0:ms} {0:ts} {0:tms} {0:tus}", value);
    info!("{0:x} {0:X} {0:#x} {0:#X} {0:08x} {0:#08X}", value);
}

#[derive(Format)]
struct Unit;

#[derive(Format)]
struct Packet<'a> {
    id: u16,
    offset: i8,
    name: &'a str,
    payload: &'a [u8],
    route: (State, Option<f32>),
}

#[derive(Clone, Copy, Format)]
enum State {
    Idle,
    Sending(u8, bool),
    Failed { code: i32 },
}

/// Each `write!` adds an element to a format sequence.
struct Countdown(u8);

impl Format for Countdown {
    fn format(&self, f: Formatter) {
        for n in (1..=self.0).rev() {
            defmt::write!(f, "{=u8}, ", n);
        }
        defmt::write!(f, "go|stop {{}}");
    }
}

defmt::bitflags! {
    struct Access: u16 {
        const NONE = 0;
        const WRITE = 2;
        const READ = 1;
        const BOTH = Self::READ.bits | Self::WRITE.bits;
        const LOCKED = 0x8000;
    }
}

fn integers() {
    each!(
        0u8,
        u8::MAX,
        0xbeefu16,
        86_400_000u32,
        u64::MAX,
        u128::MAX,
        77usize
    );
    each!(
        -1i8,
        i16::MIN,
        42i32,
        -42i32,
        i64::MIN,
        i128::MIN,
        i128::MAX
    );
    info!(
        "{=u8} {=u16} {=u32} {=u64} {=u128} {=usize}",
        1, 2, 3, 4, 5, 6
    );
    info!(
        "{=i8} {=i16} {=i32} {=i64} {=i128} {=isize}",
        -1, -2, -3, -4, -5, -6
    );
    info!("{2=u8} {0=bool} {1=char} {2=u8:#x}", true, 'é', 200);
    for time in [0, 951_782_400, 253_402_300_799] {
        info!(
            "{0=u64:iso8601s} {0=u64:iso8601ms} {1:iso8601s}",
            time, time
        );
    }
    info!(
        "{0=0..4} {0=4..8:b} {0=8..32:#x} {0=8..24:a}",
        0x4142_43a5u32
    );
    info!(
        "{0=12..13} {0=20..70:x} {1=120..128} {2=0..128}",
        u128::MAX / 7,
        u128::MAX,
        u128::MAX
    );
}

fn floats() {
    let (mut small, mut large) = (1.5f64, -1.0f64);
    for _ in 0..20 {
        info!(
            "{=f64} {=f32} {} {}",
            small, small as f32, large, large as f32
        );
        (small, large) = (small / 10.0, large * 10.0);
    }
    info!(
        "{}",
        [
            0.0,
            -0.0,
            f32::NAN,
            f32::INFINITY,
            f32::MAX,
            f32::MIN_POSITIVE
        ]
    );
    info!(
        "{}",
        [f64::NEG_INFINITY, f64::MAX, 5e-324, core::f64::consts::PI]
    );
    each!(0.1f32);
}

fn text() {
    let awkward = "tab\t \"quoted\" 'single' \\ \0 \x1b[1m \x7f é e\u{301} \u{a0}\u{200b} 🦀\r\n";
    each!(*awkward, '\n', false, intern!("interned \"text\""));
    info!(
        "{0=str} {0=str:?} {1=istr} {1=istr:?}",
        awkward,
        intern!("a|b")
    );
    info!("{{literal}} {{{=u8}}}", 1);
    info!(
        "{0} {0:?} {1}",
        Debug2Format(&Some("x")),
        Display2Format(&-7)
    );
    let bytes = b"GET /\r\n\t\"\\ \x00\x7f\xff";
    info!(
        "{0=[u8]} {0=[u8]:a} {0=[u8]:02x} {0=[u8]:#b} {0=[u8]:o} {0=[u8]:03}",
        bytes[..]
    );
    info!(
        "{0=[u8; 3]} {0=[u8; 3]:a} {0=[u8; 3]:#X} {1=[u8]:a}",
        *b"abc",
        b""[..]
    );
    // Longer than the RTT buffer, with runs of every length that rzCOBS encodes.
    let mut long = [7; 2048];
    (0..64).for_each(|i| long[i * i / 2] = 0);
    info!("{=[u8]:x}", long[..]);
}

fn compounds() {
    let states = [
        State::Idle,
        State::Sending(3, true),
        State::Failed { code: -5 },
    ];
    let packet = Packet {
        id: 513,
        offset: -2,
        name: "ping",
        payload: b"hi\n",
        route: (states[1], Some(2.5)),
    };
    each!(
        packet,
        states,
        states[..2],
        *b"bytes",
        [0u8; 0],
        [[1u16, 2], [3, 4]]
    );
    each!(
        Unit,
        [Unit, Unit],
        (),
        Countdown(3),
        Ok::<u8, ()>(10),
        None::<u8>
    );
    each!(Access::NONE, Access::BOTH | Access::LOCKED, 1u8..9);
    info!("{=[?]} {=[?; 3]:x} {=?}", states[1..], states, Unit);
}

fn cbor() {
    let items: [&[u8]; 9] = [
        b"",
        b"\x00\x17\x18\x18\x18\x01\x19\x01\x00\x1a\0\0\0\x01\x20\x3b\xff\xff\xff\xff\xff\xff\xff\xff",
        b"\x43\x01\xab\xff\x58\x01\x00\x6a\"a'\\\n\t\r\x01\xc3\xa9",
        b"\x83\x01\x82\x02\x03\x80\x98\x01\x00\xa2\x01\x02\x61k\xa0",
        b"\x9f\x01\x02\xff\xbf\x01\x02\xff\x9f\xff",
        b"\x5f\x41\x01\x58\x01\x02\xff\x7f\x61a\x61b\xff",
        b"\xc1\x01\xd8\x20\x61u\xd8\x01\x00\xf4\xf5\xf6\xf7\xe5\xf8\xff",
        b"\xf9\x3e\x00\xf9\x7c\x00\xf9\xfc\x00\xf9\x7e\x00\xf9\x00\x01\xf9\x80\x00",
        b"\xfa\x47\xc3\x50\x00\xfb\x44\x15\xaf\x1d\x78\xb5\x8c\x40",
    ];
    for item in items {
        info!("{=[u8]:cbor}", item);
    }
    for broken in [
        &b"\x82\x01\x19\x00"[..],
        b"\x43\x00",
        b"\x61\xff",
        b"\xff",
        b"\x1c",
        b"\x1f",
        b"\xf8\x00",
        b"\xc1",
    ] {
        info!("{=[u8]:cbor}", broken);
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    #[cfg(feature = "itm")]
    defmt_itm::enable(cortex_m::Peripherals::take().unwrap().ITM);

    defmt::trace!("trace");
    defmt::debug!("debug");
    defmt::warn!("warn");
    defmt::error!("as assert_eq! says it\n left: `{}`\nright: `{}`", 12, 13);
    defmt::println!("println has no level: {}", 1);
    integers();
    floats();
    text();
    compounds();
    cbor();
    defmt::flush();
    mps2_board::exit()
}
