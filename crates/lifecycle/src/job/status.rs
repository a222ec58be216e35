//! How a job stands.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use cellkeep_spool::OutputCursor;
use serde::{Deserialize, Serialize};
use signal_hook::low_level::signal_name;

use super::{Epoch, EventCursor};
use crate::JobId;

/// Whether a job runs, and if not, what ended it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    /// It has yet to end.
    Running,
    /// Its command ended, with an exit code or by a signal.
    Exited,
    /// It was told to end.
    Cancelled,
    /// Its output could not be kept, so its processes were killed.
    Failed,
    /// Its keeper died, and its processes were killed.
    Lost,
}

impl fmt::Display for JobState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Why a job's output could not be kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureReason {
    /// A line would have passed the quota.
    Quota,
    /// The disk refused.
    Io,
}

/// A job's state, with what is known of its end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobOutcome {
    /// Whether it runs.
    pub state: JobState,
    /// The command's exit code, if it gave one.
    pub exit_code: Option<i32>,
    /// The signal that ended the command, by name.
    pub signal: Option<String>,
    /// Why it failed.
    pub reason: Option<FailureReason>,
    /// The same in words.
    pub error: Option<String>,
}

impl JobOutcome {
    pub(super) fn new(state: JobState, exit: Option<ExitStatus>) -> Self {
        let name = |number| signal_name(number).map_or_else(|| format!("SIG{number}"), str::to_owned);
        let (exit_code, signal) = exit.map_or((None, None), |exit| (exit.code(), exit.signal().map(name)));
        Self { state, exit_code, signal, reason: None, error: None }
    }

    /// Whether the command exited with 0, and all of its output was kept.
    pub fn succeeded(&self) -> bool {
        self.state == JobState::Exited && self.exit_code == Some(0)
    }
}

impl fmt::Display for JobOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.state, self.exit_code, &self.signal, &self.error) {
            (state, _, _, Some(error)) => write!(f, "{state}: {error}"),
            (JobState::Exited, Some(code), ..) => write!(f, "exited with {code}"),
            (JobState::Exited, _, Some(signal), _) => write!(f, "exited on {signal}"),
            (state, ..) => state.fmt(f),
        }
    }
}

/// A job, in the shape of `cellkeep job status --json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobStatus {
    /// Its id.
    pub id: JobId,
    /// Whether it runs, and how it ended.
    #[serde(flatten)]
    pub outcome: JobOutcome,
    /// The last entry of its output.
    pub cursor: OutputCursor,
    /// The size of its output.
    pub bytes: u64,
    /// Its latest lease.
    pub epoch: Epoch,
    /// The last event that this status takes in.
    pub event: EventCursor,
    /// Its command's process, while it runs.
    pub worker_pid: Option<u32>,
    /// Its keeper, while it runs.
    pub keeper_pid: Option<u32>,
    /// Its program and arguments, with U+FFFD for bytes that are not UTF-8.
    pub command: Vec<String>,
    /// When it started, in milliseconds since 1970.
    pub started_ms: u64,
    /// When it ended, or was first seen to be lost.
    pub ended_ms: Option<u64>,
}
