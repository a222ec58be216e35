//! A guest's heap points into its executable, so that must be at the same address in every run.

fn main() {
    println!("cargo::rustc-link-arg-bin=cellkeep-guest=-no-pie");
    println!("cargo::rerun-if-changed=build.rs");
}
