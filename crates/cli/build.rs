//! How the two executables are linked.

fn main() {
    // A guest's heap points into its executable, so that must be at the same address in every run.
    // Both start sooner for it, with no pointers to relocate, and share those pages with other runs.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|libc| libc == "gnu") {
        // With the unwinder linked in, each start has one shared library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
