//! How the two executables are linked.

fn main() {
    // A guest's heap points into its executable, so that must be at the same address in every run.
    // Both start sooner for it, with no pointers to relocate, and share those pages with other runs.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if variable("CARGO_CFG_TARGET_ENV") == "gnu" {
        // With the unwinder linked in, each start has one shared library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
    }
    // `cargo xtask gather` writes these scripts. They only save memory, and some other linkers refuse them.
    let has_default_linker = variable("RUSTC_LINKER").is_empty() && variable("CARGO_ENCODED_RUSTFLAGS").is_empty();
    if variable("PROFILE") == "release" && has_default_linker {
        for name in ["cellkeep", "cellkeep-guest"] {
            println!("cargo::rustc-link-arg-bin={name}=-T{}/link/{name}.ld", variable("CARGO_MANIFEST_DIR"));
        }
    }
    println!("cargo::rerun-if-changed=link");
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}
