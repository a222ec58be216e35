use serde::{Deserialize, Serialize};

use super::{Epoch, EventCursor};
use crate::JobId;

/// Why something cannot be done with a job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum JobError {
    /// The job was never started, or was removed.
    #[error("there is no job named {0}; `cellkeep job ls` lists them")]
    NoSuchJob(JobId),
    /// The id is taken.
    #[error("job {0} was started with another command; choose another id, or remove it with `cellkeep job rm {0}`")]
    OtherCommand(JobId),
    /// The command did not run, and no job was made.
    #[error("cannot start {0}")]
    CannotStart(String),
    /// The job has ended, or is about to.
    #[error("execution is not running; `cellkeep job status` says how it ended")]
    NotRunning,
    /// The job has yet to end.
    #[error("job {0} is still running; end it first with `cellkeep job cancel {0}`")]
    StillRunning(JobId),
    /// The epoch is not that of the latest lease.
    #[error(
        "epoch {given} {}: the job's lease is at epoch {current}; `cellkeep job lease` takes a new one",
        if given < current { "is stale" } else { "was never given out" }
    )]
    WrongEpoch {
        /// The caller's.
        given: Epoch,
        /// The job's.
        current: Epoch,
    },
    /// The job's input was ended, by a controller or by the command.
    #[error("the job's input is closed, and takes nothing more")]
    InputClosed,
    /// A reader asked for events after one that does not exist.
    #[error("event {asked} is past the end of the job's events, which is at event {end}")]
    PastTheEnd {
        /// The reader's cursor.
        asked: EventCursor,
        /// The last event.
        end: EventCursor,
    },
    /// The keeper could not make the call durable, and so did not carry it out.
    #[error("the job's events cannot be written: {0}")]
    Unrecorded(String),
}
