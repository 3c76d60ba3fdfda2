use std::{env, fs};

fn main() {
    let flash = if cfg!(feature = "stm32f429") {
        0x0800_0000
    } else {
        0
    };
    let memory = format!(
        "MEMORY {{ FLASH : ORIGIN = {flash}, LENGTH = 512K\nRAM : ORIGIN = 0x20000000, LENGTH = 64K }}"
    );
    let out = env::var("OUT_DIR").unwrap();
    fs::write(format!("{out}/memory.x"), memory).unwrap();
    println!("cargo:rustc-link-search={out}");
}
