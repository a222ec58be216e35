//! Pads behind keepers.

mod client;
mod jobs;
mod keeper;
mod listing;
mod portable;
mod relay;
mod serve;
mod upkeep;

use cellkeep_engine::{CellNumber, CellRequest};
use cellkeep_process::ProcessId;
use cellkeep_spool::{OutputCursor, Piece};
use serde::{Deserialize, Serialize};

pub use self::client::PadClient;
pub(crate) use self::keeper::keep;
pub use self::listing::PadListing;
use crate::PadName;

pub(crate) const KIND: &str = "pad";

#[derive(Debug, Serialize, Deserialize)]
enum Call {
    /// `release` is the client's [`Executables::release`](crate::Executables). An idle keeper of another one makes way.
    Exec {
        request: CellRequest,
        delivery: Delivery,
        release: u64,
        loan: Option<relay::LoanId>,
    },
    Wait {
        cell: CellNumber,
        delivery: Delivery,
        after: OutputCursor,
    },
    Output(OutputQuery),
    Cancel(Option<CellNumber>),
    Variables,
    Forget(Vec<String>),
    Rewind(CellNumber),
    Status,
    Stop,
    History,
    Fork {
        new: PadName,
        at: Option<CellNumber>,
    },
    /// From here on, the connection carries calls of the client's tools.
    Lend(relay::LoanId),
    Calls(Option<CellNumber>),
    Portable(portable::PortableCall),
    Names {
        path: Vec<String>,
        prefix: String,
    },
}

/// How a cell's result is waited for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    /// Not at all: the report comes as soon as the cell's arrival is durable.
    Detach,
    /// The report comes at the cell's end.
    Report,
    /// All of its output comes first, as it is committed.
    Stream,
}

/// What happens before a cell's report.
#[derive(Debug)]
pub enum CellEvent {
    /// The cell has its number.
    Accepted(CellNumber),
    /// Some of its output is on disk.
    Output(Piece),
}

/// Which of a cell's output to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputQuery {
    /// The cell.
    pub cell: CellNumber,
    /// The entry before the first that is wanted.
    pub after: OutputCursor,
    /// How many entries at most.
    pub limit: u64,
    /// Whether to go on until the cell has ended.
    pub follow: bool,
}

/// Where a read of output stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputEnd {
    /// The last entry that was read.
    pub cursor: OutputCursor,
    /// Whether later ones were already there.
    pub more: bool,
}

/// Whether a pad has processes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PadState {
    /// A cell is running.
    Running,
    /// It has a keeper, and no cell to run.
    Idle,
    /// It is only files.
    Asleep,
}

impl std::fmt::Display for PadState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A pad's processes, in the shape of `cellkeep status --json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PadStatus {
    /// Whether it has any.
    pub state: PadState,
    /// The running cell, or else the latest.
    pub cell: Option<CellNumber>,
    /// Its keeper.
    pub keeper_pid: Option<u32>,
    /// Its guest.
    pub guest_pid: Option<u32>,
    /// What keeps it awake.
    pub handles: Vec<String>,
    /// Whether it runs on another guest than this release's. The client fills this in.
    #[serde(default)]
    pub old_guest: bool,
}

/// What a rewind did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewound {
    /// The cell whose state the pad holds now.
    pub cell: CellNumber,
    /// The live handles that it ended.
    pub ended_handles: Vec<String>,
}

/// What a fork made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forked {
    /// The new pad.
    pub pad: PadName,
    /// The cell whose state it holds.
    pub cell: CellNumber,
}

/// The reply to [`Call::Stop`].
#[derive(Debug, Serialize, Deserialize)]
struct Stopped {
    keeper: ProcessId,
    /// Why the last changes of timers could not be saved.
    failure: Option<String>,
}
