//! Commands on a cell that was sent before: `wait`, `cancel` and `output`.

use std::process::ExitCode;

use cellkeep_engine::{CellNumber, CellReport, CellStatus};
use cellkeep_lifecycle::{CellEvent, Delivery, OutputQuery};
use clap::Args;
use serde_json::json;

use crate::failure::{CommandResult, exit_status};
use crate::options::{PadOptions, PagingOptions};
use crate::render;
use crate::terminal::{self, OutputPrinter, Passthrough};

/// People see output as it comes, and JSON has it in the report.
pub(super) fn delivery(json: bool) -> Delivery {
    if json { Delivery::Report } else { Delivery::Stream }
}

pub(super) fn finish(mut report: CellReport, output: Passthrough, json: bool) -> CommandResult {
    let is_running = report.status == CellStatus::Running;
    if json || is_running {
        report.clip_result();
        terminal::print(json, &report, |report| report.cell.to_string())?;
    } else {
        output.finish(&report)?;
    }
    Ok(exit_status(is_running || report.succeeded()))
}

/// Print a cell's result, when it has one
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep wait \"$(cellkeep exec --detach 'await slowThing()')\"")]
pub(crate) struct Wait {
    /// The cell's number
    cell: u64,
    #[command(flatten)]
    options: PadOptions,
}

impl Wait {
    pub(crate) fn run(self) -> CommandResult {
        let mut output = Passthrough::default();
        let mut on_event = |event| if let CellEvent::Output(piece) = event { output.write(&piece) } else { Ok(()) };
        let report =
            self.options.pad.client()?.wait(CellNumber(self.cell), delivery(self.options.json), &mut on_event)?;
        finish(report, output, self.options.json)
    }
}

/// Stop the running cell, or a queued one
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep cancel 7")]
pub(crate) struct Cancel {
    /// The cell's number [default: the running cell]
    cell: Option<u64>,
    #[command(flatten)]
    options: PadOptions,
}

impl Cancel {
    pub(crate) fn run(self) -> CommandResult {
        let cancelled = self.options.pad.client()?.cancel(self.cell.map(CellNumber))?;
        terminal::print(self.options.json, &json!({ "cancelled": cancelled }), |_| {
            render::cancelled(cancelled, self.cell.map(CellNumber))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Print a cell's whole output, late output included
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep output 7 --after 100 --limit 50")]
pub(crate) struct Output {
    /// The cell's number
    cell: u64,
    #[command(flatten)]
    paging: PagingOptions,
    #[command(flatten)]
    options: PadOptions,
}

impl Output {
    pub(crate) fn run(self) -> CommandResult {
        let Self { cell, paging, options } = self;
        let query =
            OutputQuery { cell: CellNumber(cell), after: paging.after(), limit: paging.limit(), follow: paging.follow };
        let mut printer = OutputPrinter::new(options.json, paging.follow);
        let end = options.pad.client()?.output(query, &mut |piece| printer.write(&piece))?;
        printer.finish(end.cursor, end.more)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// List the tool calls that cells have made, with their results
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep calls 7 --json")]
pub(crate) struct Calls {
    /// Only this cell's
    cell: Option<u64>,
    #[command(flatten)]
    options: PadOptions,
}

impl Calls {
    pub(crate) fn run(self) -> CommandResult {
        let calls = self.options.pad.client()?.calls(self.cell.map(CellNumber))?;
        terminal::print(self.options.json, &calls, |calls| render::calls(calls))?;
        Ok(ExitCode::SUCCESS)
    }
}
