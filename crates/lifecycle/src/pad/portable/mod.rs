//! The calls about snapshots and attempts.

mod client;
mod keeper;

use std::ffi::OsString;

use cellkeep_engine::{Caller, Limits};
use cellkeep_process::ProcessId;
use serde::{Deserialize, Serialize};

pub(super) use self::keeper::Duties;
use crate::{Attempt, SnapshotSettings};

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum PortableCall {
    /// Secrets are redacted if there is a `caller`, along with those in its environment.
    Export {
        path: OsString,
        settings: SnapshotSettings,
        caller: Option<Caller>,
    },
    Import {
        text: String,
        settings: SnapshotSettings,
        caller: Caller,
        limits: Limits,
    },
    Upgrade {
        caller: Caller,
        force: bool,
        release: u64,
    },
    /// The first call on each connection of an attempt's client.
    Join(Worker),
    /// The settings and the caller count only if the keeper has met no worker.
    EndAttempt {
        settings: SnapshotSettings,
        caller: Caller,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Worker {
    attempt: Attempt,
    process: ProcessId,
    settings: SnapshotSettings,
    caller: Caller,
}
