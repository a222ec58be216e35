//! Development tasks, each in a module of its own. The house rules are in `tests/tidy.rs`.

mod bench;
mod fuzz;
#[cfg(target_arch = "x86_64")]
mod gather;
mod prove;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks for cellkeep
#[derive(Debug, Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Cuts every layer at its worst moments, and checks that the promises hold
    Prove(prove::Options),
    /// Feeds mutated input to each parser
    Fuzz(fuzz::Options),
    /// Runs the benchmarks, on a release build
    Bench(bench::Options),
    /// Finds the code that a first cell runs, and writes the linker scripts that put it in one place
    #[cfg(target_arch = "x86_64")]
    Gather,
}

fn main() -> ExitCode {
    let succeeded = match Task::parse() {
        Task::Prove(options) => prove::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        #[cfg(target_arch = "x86_64")]
        Task::Gather => gather::run(),
    };
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
