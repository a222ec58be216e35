#![doc = include_str!("../README.md")]

mod check;
mod engine;
mod error;
mod excerpt;
mod guest;
mod head_start;
mod history;
mod journal;
mod launcher;
mod library;
mod outputs;
mod pad;
mod pager;
mod portable;
mod report;
mod request;
mod side;
mod tools;

pub use cellkeep_disk as disk;
pub use cellkeep_protocol::{Caller, CellError, CellNumber, Image};
pub use cellkeep_snapshot::Loss;
pub use cellkeep_spool as spool;

pub use crate::check::check_pad;
pub use crate::engine::{Activity, Engine, Progress, Variable};
pub use crate::error::EngineError;
pub use crate::head_start::HeadStart;
pub use crate::history::{HistoryEntry, Retention};
pub use crate::journal::PadSummary;
pub use crate::launcher::{GuestBuild, GuestConnection, GuestLauncher, GuestProcess, launch_executable};
pub use crate::library::GuestLibrary;
pub use crate::pad::upgrade::Upgrade;
pub use crate::portable::{Exported, Imported, Others, Secrets};
pub use crate::report::{CellReport, CellStatus, FIELD_CHARACTERS};
pub use crate::request::{CellRequest, Limits, MAX_SOURCE_BYTES};
pub use crate::tools::{
    CallRecord, CallStatus, Cancellation, HostTools, Reply, ToolCall, ToolDescription, ToolError, no_such_tool,
};
