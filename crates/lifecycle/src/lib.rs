#![doc = include_str!("../README.md")]

mod error;
mod home;
mod job;
mod keeper;
mod names;
mod pad;
mod rendezvous;
mod reservation;
mod retry;
mod settings;
mod task;
mod upkeep;
mod wire;

pub use cellkeep_engine as engine;
pub use cellkeep_spool as spool;

pub use crate::error::ClientError;
pub use crate::home::{Executables, HOME_VARIABLE, Home};
pub use crate::job::{
    Epoch, EventCursor, EventKind, EventPage, FailureReason, JobClient, JobError, JobEvent, JobListing, JobOutcome,
    JobRequest, JobState, JobStatus, Paging,
};
pub use crate::keeper::run_keeper_if_asked;
pub use crate::names::{InvalidName, JobId, PadName, TaskId};
pub use crate::pad::{
    CellEvent, Delivery, Forked, OutputEnd, OutputQuery, PadClient, PadListing, PadState, PadStatus, Rewound,
};
pub use crate::reservation::Reservation;
pub use crate::retry::{AttemptReport, RetryEvent, RetryPolicy, Supervisor};
pub use crate::settings::SnapshotSettings;
pub use crate::task::{
    Artifact, ArtifactFolder, ArtifactStore, Attempt, AttemptEvent, AttemptEventKind, DEFAULT_ENV_PREFIX,
    InvalidAttempt, Restoration, RestoreSource, Task,
};
pub use crate::upkeep::{Findings, Pruned};
