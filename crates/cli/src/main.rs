//! The `cellkeep` command, which is also every keeper.

mod clients;
mod commands;
mod failure;
mod mcp;
mod mounts;
mod options;
mod render;
mod rpc;
mod spinner;
mod syntax;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

/// A TypeScript scratchpad that never forgets.
///
/// Run cells in a pad. Once a cell is answered, its output and the whole state that it left are on disk.
#[derive(Debug, Parser)]
#[command(
    name = "cellkeep",
    version,
    after_help = "Example:\n  cellkeep exec 'const rows = [1, 2, 3]'\n  cellkeep exec 'rows.length'"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Once(commands::Command),
    Mcp(mcp::Mcp),
    Rpc(rpc::Rpc),
}

impl Command {
    fn run(self) -> failure::CommandResult {
        match self {
            Self::Once(command) => command.run(),
            Self::Mcp(server) => server.run(),
            Self::Rpc(server) => server.run(),
        }
    }
}

fn main() -> ExitCode {
    cellkeep_lifecycle::run_keeper_if_asked()
        .unwrap_or_else(|| Arguments::parse().command.run().unwrap_or_else(failure::Failure::report))
}
