//! Commands on a pad's state: `vars` and `forget`.

use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use crate::failure::CommandResult;
use crate::options::PadOptions;
use crate::{render, terminal};

/// List the pad's variables, without running any getter
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep vars -p notes")]
pub(crate) struct Vars {
    #[command(flatten)]
    options: PadOptions,
}

impl Vars {
    pub(crate) fn run(self) -> CommandResult {
        terminal::print(self.options.json, &self.options.pad.client()?.variables()?, |variables| {
            render::variables(variables)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Remove variables
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep forget rows cache")]
pub(crate) struct Forget {
    /// The variables
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    options: PadOptions,
}

impl Forget {
    pub(crate) fn run(self) -> CommandResult {
        self.options.pad.client()?.forget(self.names.clone())?;
        terminal::print(self.options.json, &json!({ "forgotten": self.names }), |_| String::new())?;
        Ok(ExitCode::SUCCESS)
    }
}
