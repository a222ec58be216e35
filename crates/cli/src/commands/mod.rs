//! The commands. Each is a struct of its arguments with a `run`.

mod cells;
mod completions;
mod exec;
mod history;
mod interrupts;
mod jobs;
mod pads;
mod repl;
mod retry;
mod runner;
mod sections;
mod snapshots;
mod upkeep;
mod variables;

use clap::Subcommand;

use crate::failure::CommandResult;

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Exec(exec::Exec),
    Repl(repl::Repl),
    Wait(cells::Wait),
    Cancel(cells::Cancel),
    Output(cells::Output),
    Calls(cells::Calls),
    Vars(variables::Vars),
    Forget(variables::Forget),
    History(history::History),
    Rewind(history::Rewind),
    Fork(history::Fork),
    Export(snapshots::Export),
    Import(snapshots::Import),
    Upgrade(snapshots::Upgrade),
    Attempts(snapshots::Attempts),
    Status(pads::Status),
    Stop(pads::Stop),
    Ls(pads::Ls),
    Rm(pads::Rm),
    Job(jobs::Job),
    Retry(retry::Retry),
    Check(upkeep::Check),
    Prune(upkeep::Prune),
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn run(self) -> CommandResult {
        match self {
            Self::Exec(command) => command.run(),
            Self::Repl(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Wait(command) => command.run(),
            Self::Cancel(command) => command.run(),
            Self::Output(command) => command.run(),
            Self::Calls(command) => command.run(),
            Self::Vars(command) => command.run(),
            Self::Forget(command) => command.run(),
            Self::Rewind(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Upgrade(command) => command.run(),
            Self::Attempts(command) => command.run(),
            Self::Status(command) => command.run(),
            Self::Stop(command) => command.run(),
            Self::Ls(command) => command.run(),
            Self::History(command) => command.run(),
            Self::Fork(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Prune(command) => command.run(),
            Self::Rm(command) => command.run(),
            Self::Job(command) => command.run(),
            Self::Retry(command) => command.run(),
        }
    }
}
