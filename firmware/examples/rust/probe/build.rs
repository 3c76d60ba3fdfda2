fn main() {
    for binary in ["defmt-types", "defmt-flood", "panic-probe"] {
        println!("cargo:rustc-link-arg-bin={binary}=-Tdefmt.x");
    }
    println!("cargo:rustc-link-arg-tests=-Tdefmt.x");
    println!("cargo:rustc-link-arg-tests=-Tembedded-test.x");
}
