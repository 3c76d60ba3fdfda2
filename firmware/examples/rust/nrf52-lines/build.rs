fn main() {
    // cortex-m-rt's link.x includes the memory.x in the package's folder.
    println!("cargo:rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
}
