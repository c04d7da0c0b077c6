//! Has a release for Linux keep the code of a start, a list and a key together. See docs/performance.md.

use std::env::var;

const SCRIPT: &str = "assets/hot-code.ld";

fn main() {
    println!("cargo::rerun-if-changed={SCRIPT}");
    let setting = |name: &str| var(name).unwrap_or_default();
    // The default linkers read such a script, but mold and gold do not.
    let has_own_linker =
        ["RUSTC_LINKER", "CARGO_ENCODED_RUSTFLAGS", "MOLD_PATH"].iter().any(|name| !setting(name).is_empty());
    if setting("PROFILE") == "release" && setting("CARGO_CFG_TARGET_OS") == "linux" && !has_own_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/{SCRIPT}", setting("CARGO_MANIFEST_DIR"));
    }
}
