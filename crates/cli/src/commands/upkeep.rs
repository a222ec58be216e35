//! Commands on the whole store: `check` and `prune`.

use std::process::ExitCode;
use std::time::Duration;

use cellkeep_lifecycle::Home;
use clap::Args;

use crate::failure::CommandResult;
use crate::options::{PadOptions, parse_time};
use crate::{render, terminal};

/// Verify every checksum in the store, or in one pad
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep check")]
pub(crate) struct Check {
    #[command(flatten)]
    options: PadOptions,
}

impl Check {
    pub(crate) fn run(self) -> CommandResult {
        let findings = Home::from_environment()?.check(self.options.pad.named())?;
        terminal::print(self.options.json, &findings, render::findings)?;
        Ok(ExitCode::from(if findings.problems.is_empty() { 0 } else { 2 }))
    }
}

/// Delete sleeping pads and ended jobs that have not been used for a while
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep prune --older-than 30d --dry-run")]
pub(crate) struct Prune {
    /// How long they must have been left alone
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    older_than: Duration,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: PadOptions,
}

impl Prune {
    pub(crate) fn run(self) -> CommandResult {
        let pruned = Home::from_environment()?.prune(self.older_than, self.options.pad.named(), self.dry_run)?;
        terminal::print(self.options.json, &pruned, render::pruned)?;
        Ok(ExitCode::SUCCESS)
    }
}
