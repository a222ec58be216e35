//! Commands on a pad's past: `history`, `rewind` and `fork`.

use std::process::ExitCode;

use cellkeep_engine::CellNumber;
use cellkeep_lifecycle::PadName;
use clap::Args;

use crate::failure::CommandResult;
use crate::options::PadOptions;
use crate::{render, terminal};

/// List the pad's recent cells, oldest first
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep history -p notes")]
pub(crate) struct History {
    #[command(flatten)]
    options: PadOptions,
}

impl History {
    pub(crate) fn run(self) -> CommandResult {
        terminal::print(self.options.json, &self.options.pad.client()?.history()?, |entries| render::history(entries))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Return the pad's variables to their state after a cell
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep rewind 4")]
pub(crate) struct Rewind {
    /// The cell's number
    cell: u64,
    #[command(flatten)]
    options: PadOptions,
}

impl Rewind {
    pub(crate) fn run(self) -> CommandResult {
        terminal::print(
            self.options.json,
            &self.options.pad.client()?.rewind(CellNumber(self.cell))?,
            render::rewound,
        )?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Make a new, independent pad with this one's state
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep fork -p data try-2 --at 4")]
pub(crate) struct Fork {
    /// The new pad's name
    new: PadName,
    /// Take the state after this cell [default: the latest]
    #[arg(long, value_name = "CELL")]
    at: Option<u64>,
    #[command(flatten)]
    options: PadOptions,
}

impl Fork {
    pub(crate) fn run(self) -> CommandResult {
        terminal::print(
            self.options.json,
            &self.options.pad.client()?.fork(self.new, self.at.map(CellNumber))?,
            render::forked,
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
