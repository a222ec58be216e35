//! Commands on portable snapshots: `export`, `import`, `upgrade` and `attempts`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use cellkeep_engine::{Limits, Loss};
use cellkeep_lifecycle::{AttemptEvent, AttemptEventKind, RestoreSource, SnapshotSettings};
use clap::Args;

use crate::failure::{CommandResult, Failure};
use crate::options::{PadOptions, parse_size, parse_time};
use crate::{render, terminal};

#[derive(Debug, Args)]
struct CapOptions {
    /// How large the file may be [default: 256MiB, or CELLKEEP_SNAPSHOT_MAX_FILE]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_file: Option<u64>,
    /// How large one variable in it may be [default: 64MiB, or CELLKEEP_SNAPSHOT_MAX_VARIABLE]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_variable: Option<u64>,
}

impl CapOptions {
    fn settings(&self) -> Result<SnapshotSettings, Failure> {
        Ok(SnapshotSettings::from_environment()?.with_caps(self.max_file, self.max_variable)?)
    }
}

/// Write the pad's variables to a file that any machine and any later release can read
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep export notes.json")]
pub(crate) struct Export {
    /// The file. It is signed if CELLKEEP_SNAPSHOT_KEY is set
    file: PathBuf,
    /// Leave secrets in, where they would become "***"
    #[arg(long)]
    keep_secrets: bool,
    #[command(flatten)]
    caps: CapOptions,
    #[command(flatten)]
    options: PadOptions,
}

impl Export {
    pub(crate) fn run(self) -> CommandResult {
        let exported = self.options.pad.client()?.export(&self.file, self.keep_secrets, self.caps.settings()?)?;
        terminal::print(self.options.json, &exported, |it| summary("saved", &it.saved, &it.redacted, &it.failed))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Load a snapshot's variables over those of the pad
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep import -p copy notes.json")]
pub(crate) struct Import {
    /// The file. It must be signed if CELLKEEP_SNAPSHOT_KEY is set
    file: PathBuf,
    /// How long it may run, with the modules that it loads [default: 120s]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// How much memory the pad's values may take [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    #[command(flatten)]
    caps: CapOptions,
    #[command(flatten)]
    options: PadOptions,
}

impl Import {
    pub(crate) fn run(self) -> CommandResult {
        let limits = Limits::or_default(self.timeout, self.memory, None);
        let imported = self.options.pad.client()?.import(&self.file, limits, self.caps.settings()?)?;
        terminal::print(self.options.json, &imported, |it| {
            summary("restored", &it.restored, &it.redacted, &it.failed)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Move the pad from an older release's guest to this one's
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep upgrade -p notes")]
pub(crate) struct Upgrade {
    /// Do it even if something is lost
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    options: PadOptions,
}

impl Upgrade {
    pub(crate) fn run(self) -> CommandResult {
        let upgrade = self.options.pad.client()?.upgrade(self.force)?;
        let is_refused = !upgrade.upgraded && !upgrade.failed.is_empty();
        terminal::print(self.options.json, &upgrade, |it| match (it.upgraded, is_refused) {
            (true, _) => summary("upgraded the pad with", &it.restored, &[], &it.failed),
            (false, true) => String::new(),
            (false, false) => "the pad already runs on this release's guest".to_owned(),
        })?;
        if is_refused {
            let losses = losses("lost", &upgrade.failed);
            return Err(Failure::Usage(format!("nothing was changed; give --force to upgrade at this cost:{losses}")));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// List the restores and flushes of a task's pad
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep attempts -p task-build-5be0c1f2a3d49e67")]
pub(crate) struct Attempts {
    #[command(flatten)]
    options: PadOptions,
}

impl Attempts {
    pub(crate) fn run(self) -> CommandResult {
        let events = self.options.pad.client()?.attempt_events()?;
        terminal::print(self.options.json, &events, |events| Vec::from_iter(events.iter().map(event)).join("\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn event(event: &AttemptEvent) -> String {
    let what = match &event.kind {
        AttemptEventKind::Restore(it) => {
            let verb = match it.source {
                RestoreSource::Checkpoint => "resumed with",
                RestoreSource::Snapshot => "restored",
                RestoreSource::Nothing => "started with",
            };
            let refused = it.refused.iter().flat_map(|refusal| ["\nrefused ", refusal]).collect::<String>();
            summary(verb, &it.variables.restored, &it.variables.redacted, &it.variables.failed) + &refused
        }
        AttemptEventKind::Flush { variables: it, .. } => summary("flushed", &it.saved, &it.redacted, &it.failed),
        AttemptEventKind::FlushSkipped { reason } => format!("skipped a flush: {reason}"),
        AttemptEventKind::End => "ended".to_owned(),
    };
    format!("{} ago, attempt {} {}", render::age(event.time_ms), event.attempt, what.replace('\n', "\n  "))
}

fn summary(verb: &str, variables: &[String], redacted: &[String], failed: &[Loss]) -> String {
    let noun = if variables.len() == 1 { "variable" } else { "variables" };
    let redacted = if redacted.is_empty() { String::new() } else { format!("\nredacted: {}", redacted.join(", ")) };
    format!("{verb} {} {noun}{redacted}{}", variables.len(), losses("failed", failed))
}

fn losses(label: &str, losses: &[Loss]) -> String {
    losses.iter().map(|Loss { name, reason }| format!("\n{label}: {name}: {reason}")).collect::<Vec<_>>().concat()
}
