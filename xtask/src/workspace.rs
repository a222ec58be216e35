//! The checkout, and what Cargo has built in it.

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// This program is `TARGET/debug/examples/xtask`.
pub(crate) fn target() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(3).unwrap().to_owned()
}

/// One of the product's executables, in the dev profile.
pub(crate) fn executable(name: &str) -> PathBuf {
    target().join("debug").join(name)
}

/// Cargo, in the checkout.
pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    // Build scripts that watch what `cargo run` has set for this package would run again.
    let is_ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
        cargo.env_remove(name);
    }
    cargo
}

/// Brings the executables up to date. Asking for the examples too gives them the features of the tests.
pub(crate) fn build_executables() {
    let status = cargo().args(["build", "--quiet", "--workspace", "--bins", "--examples"]).status();
    assert!(status.unwrap().success(), "the executables do not build");
}

/// What git prints, or `None` outside a repository.
pub(crate) fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).current_dir(root()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Writes a file in `target/evidence`, and returns its path.
pub(crate) fn write_evidence(name: &str, content: &[u8]) -> PathBuf {
    let folder = target().join("evidence");
    std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(name), content)).unwrap();
    folder.join(name)
}
