//! `cargo xtask bench`: every crate's criterion benchmarks, and those of whole processes.

use clap::Args;

use crate::workspace;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Only this file of any crate's `benches` folder, such as `soak`
    name: Option<String>,
}

pub(crate) fn run(options: &Options) -> bool {
    let mut cargo = workspace::cargo();
    cargo.args(["bench", "--workspace", "--no-fail-fast", "--bench", options.name.as_deref().unwrap_or("*")]);
    cargo.status().unwrap().success()
}
