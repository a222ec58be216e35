//! The durable record of a job's start, leases, input and end.

use std::fmt;

use cellkeep_process::ProcessId;
use serde::{Deserialize, Serialize};

use super::{JobError, JobOutcome};

/// The number of a lease on a job. A job starts at 0, and only its latest epoch may control it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Epoch(pub u64);

impl Epoch {
    /// Refuses `given` unless it is this epoch.
    pub(super) fn admit(self, given: Self) -> Result<(), JobError> {
        if given == self { Ok(()) } else { Err(JobError::WrongEpoch { given, current: self }) }
    }
}

impl fmt::Display for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The number of an event in its job, counted from 1. Zero is before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EventCursor(pub u64);

impl fmt::Display for EventCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Something that happened to a job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobEvent {
    /// Its number.
    pub event: EventCursor,
    /// What it was.
    #[serde(flatten)]
    pub kind: EventKind,
    /// The job's epoch after it.
    pub epoch: Epoch,
    /// When it was recorded, in milliseconds since 1970.
    pub time_ms: u64,
}

/// What can happen to a job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum EventKind {
    /// The command began to run.
    Start {
        /// The command's process.
        worker: ProcessId,
        /// The process that holds its pipes.
        keeper: ProcessId,
    },
    /// A controller took the next epoch.
    Lease {
        /// The process that asked.
        controller: ProcessId,
    },
    /// Input was accepted. The bytes themselves are not stored.
    Input {
        /// How much.
        bytes: u64,
        /// Whether the input ends after it.
        close: bool,
    },
    /// The job was told to end.
    Cancel,
    /// The job ended. No event follows.
    End(JobOutcome),
}

/// A run of events, in the shape of `cellkeep job events --json`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventPage {
    /// The events, oldest first.
    pub events: Vec<JobEvent>,
    /// Whether later ones were already there.
    pub more: bool,
}
