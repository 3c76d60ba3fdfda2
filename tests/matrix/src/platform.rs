//! What differs between targets and between releases of embassy-executor.

#[cfg(target_arch = "arm")]
pub use mps2_board::exit;
#[cfg(target_arch = "arm")]
use panic_semihosting as _;
#[cfg(target_arch = "riscv32")]
use {panic_halt as _, riscv as _};

#[cfg(target_arch = "riscv32")]
pub fn exit() {}

#[cfg(unix)]
pub fn exit() {
    std::process::exit(0);
}

macro_rules! say {
    ($($arg:tt)*) => {{
        #[cfg(target_arch = "arm")]
        mps2_board::println!($($arg)*);
        #[cfg(target_arch = "riscv32")]
        core::hint::black_box(format_args!($($arg)*));
        #[cfg(unix)]
        println!($($arg)*);
    }};
}

/// Spawns a task; false means that its pool is full. From 0.10 the task
/// function says so, and before that the spawner.
macro_rules! try_spawn {
    ($spawner:expr, $call:expr) => {{
        #[cfg(fallible_tasks)]
        let result = $call.map(|token| $spawner.spawn(token));
        #[cfg(not(fallible_tasks))]
        let result = $spawner.spawn($call);
        result.is_ok()
    }};
}

macro_rules! spawn {
    ($spawner:expr, $call:expr) => {
        assert!(try_spawn!($spawner, $call))
    };
}
