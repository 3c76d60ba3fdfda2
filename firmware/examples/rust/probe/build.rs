fn main() {
    println!("cargo:rustc-check-cfg=cfg(rust_analyzer)"); // used by embedded-test's macro
    for binary in ["defmt-types", "defmt-flood", "panic-probe"] {
        println!("cargo:rustc-link-arg-bin={binary}=-Tdefmt.x");
    }
    println!("cargo:rustc-link-arg-tests=-Tdefmt.x");
    println!("cargo:rustc-link-arg-tests=-Tembedded-test.x");
}
