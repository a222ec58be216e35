//! Running cells for `exec` and `repl`: output as it comes, a spinner, Ctrl-C, and the result.

use std::process::ExitCode;

use cellkeep_engine::{CellRequest, Limits};
use cellkeep_lifecycle::{CellEvent, Delivery, PadClient};
use clap::Args;

use super::cells::{delivery, finish};
use super::interrupts::{Awaited, Interrupts, Leave};
use crate::failure::{CommandResult, Failure};
use crate::mounts::{MountOptions, Mounts};
use crate::options::{LimitOptions, PadOptions, no_directory};
use crate::spinner::Spinner;
use crate::terminal::{self, Passthrough};

#[derive(Debug, Args)]
pub(super) struct RunOptions {
    #[command(flatten)]
    mounts: MountOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    options: PadOptions,
}

#[derive(Debug)]
pub(super) struct Runner {
    pub(super) client: PadClient,
    pub(super) interrupts: Interrupts,
    pub(super) delivery: Delivery,
    limits: Limits,
    json: bool,
    _mounts: Option<Mounts>,
}

impl Runner {
    pub(super) fn new(RunOptions { mounts, limits, options }: &RunOptions, leave: Leave) -> Result<Self, Failure> {
        let mut client = options.pad.client()?;
        Ok(Self {
            _mounts: mounts.mount_for(&mut client)?,
            interrupts: Interrupts::listen(client.clone(), leave)?,
            client,
            delivery: delivery(options.json),
            limits: limits.limits(),
            json: options.json,
        })
    }

    /// Runs one cell and prints all that comes of it.
    pub(super) fn run(&mut self, code: String, id: Option<String>) -> CommandResult {
        let request = CellRequest { id, limits: self.limits, ..CellRequest::new(code).map_err(no_directory)? };
        let (spinner, mut output) = (Spinner::start(&self.client), Passthrough::default());
        self.interrupts.set(Awaited::Sent);
        let report = self.client.exec(request, self.delivery, &mut |event| match (event, &spinner) {
            (CellEvent::Accepted(cell), spinner) => {
                self.interrupts.set(Awaited::Cell(cell));
                spinner.iter().for_each(|spinner| spinner.follow(cell));
                Ok(())
            }
            (CellEvent::Output(piece), Some(spinner)) => spinner.make_way(&piece.bytes, || output.write(&piece)),
            (CellEvent::Output(piece), None) => output.write(&piece),
        });
        self.interrupts.set(Awaited::Nothing);
        drop(spinner);
        if matches!(self.delivery, Delivery::Detach) && !self.json {
            // Also if the cell has ended, as one with a known id may have: the caller's next step is `wait`.
            terminal::print(false, &report?.cell, ToString::to_string)?;
            return Ok(ExitCode::SUCCESS);
        }
        finish(report?, output, self.json)
    }
}
