//! Commands on pads as a whole: `status`, `stop`, `ls` and `rm`.

use std::process::ExitCode;

use cellkeep_lifecycle::Home;
use clap::Args;
use serde_json::json;

use crate::failure::CommandResult;
use crate::options::PadOptions;
use crate::{render, terminal};

/// Show the pad's processes and live handles, without waking it
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep status -p notes --json")]
pub(crate) struct Status {
    #[command(flatten)]
    options: PadOptions,
}

impl Status {
    pub(crate) fn run(self) -> CommandResult {
        terminal::print(self.options.json, &self.options.pad.client()?.status()?, render::status)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Put the pad to sleep now, cancelling its cells
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep stop -p notes")]
pub(crate) struct Stop {
    #[command(flatten)]
    options: PadOptions,
}

impl Stop {
    pub(crate) fn run(self) -> CommandResult {
        let mut client = self.options.pad.client()?;
        client.stop()?;
        terminal::print(self.options.json, &json!({ "stopped": client.name() }), |_| String::new())?;
        Ok(ExitCode::SUCCESS)
    }
}

/// List the pads, with their size and age
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep ls")]
pub(crate) struct Ls {
    #[command(flatten)]
    options: PadOptions,
}

impl Ls {
    pub(crate) fn run(self) -> CommandResult {
        let mut pads = Home::from_environment()?.list_pads()?;
        pads.retain(|pad| self.options.pad.named().is_none_or(|name| pad.name == *name));
        terminal::print(self.options.json, &pads, |pads| render::pads(pads))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Delete the pad, with all of its state and output
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep rm -p notes")]
pub(crate) struct Rm {
    #[command(flatten)]
    options: PadOptions,
}

impl Rm {
    pub(crate) fn run(self) -> CommandResult {
        let mut client = self.options.pad.client()?;
        client.remove()?;
        terminal::print(self.options.json, &json!({ "removed": client.name() }), |_| String::new())?;
        Ok(ExitCode::SUCCESS)
    }
}
