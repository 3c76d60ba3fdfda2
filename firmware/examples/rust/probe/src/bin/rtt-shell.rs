//! Shouts back each line that comes down RTT, through buffers shorter than a line,
//! until it reads a full stop.
#![no_std]
#![no_main]

use panic_halt as _;
use rtt_target::rtt_init;

#[cortex_m_rt::entry]
fn main() -> ! {
    let channels = rtt_init! {
        up: { 0: { size: 16, name: "Terminal" } 1: { size: 16, name: "Status" } }
        down: { 0: { size: 8, name: "Terminal" } }
    };
    let (mut terminal, mut status) = channels.up;
    let mut keys = channels.down.0;

    status.write(b"ready for lines of any length\n");
    let mut buffer = [0; 5];
    loop {
        let count = keys.read(&mut buffer);
        let text = &mut buffer[..count];
        text.make_ascii_uppercase();
        if count > 0 {
            terminal.write(text);
        }
        if text.contains(&b'.') {
            mps2_board::exit()
        }
    }
}
