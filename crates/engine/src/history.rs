//! A pad's past: what is kept of it, and how to go back.

use std::path::Path;

use cellkeep_protocol::CellNumber;
use serde::{Deserialize, Serialize};

use crate::journal::{Arrival, Outcome};
use crate::{CellStatus, Engine, EngineError};

/// How much history a pad keeps. Its latest state is kept whatever this says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retention {
    /// How many of the latest cells can be rewound to, and have their result and output read.
    pub cells: u64,
    /// What their checkpoints and output may take, beyond the latest state.
    pub budget_bytes: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { cells: 100, budget_bytes: 1 << 30 }
    }
}

/// One line of `cellkeep history`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HistoryEntry {
    /// Its number.
    pub cell: CellNumber,
    /// How it stands.
    pub status: CellStatus,
    /// Its source.
    pub code: String,
    /// The id that it was sent with.
    pub id: Option<String>,
    /// When it arrived, in milliseconds since 1970.
    pub arrived_ms: u64,
    /// How long it ran.
    pub duration_ms: f64,
    /// The cell whose state it started from, once it has ended. Zero is the empty pad.
    pub parent: Option<CellNumber>,
    /// Whether it left a state to rewind to or fork from.
    pub can_rewind: bool,
}

impl Engine {
    /// The cells that have not expired, oldest first.
    pub fn history(&self) -> Result<Vec<HistoryEntry>, EngineError> {
        self.change(|pad| {
            pad.ensure_whole()?;
            let (journal, mut entries) = (&mut pad.journal, Vec::new());
            for cell in (journal.head.expired_through.0 + 1..=journal.head.last_cell.0).map(CellNumber) {
                // A fork lacks the cells after the one that it was made at.
                let Some(Arrival { code, id, unix_ms, .. }) = journal.get(cell)? else { continue };
                let outcome: Option<Outcome> = journal.get(cell)?;
                entries.push(HistoryEntry {
                    cell,
                    status: outcome.as_ref().map_or(CellStatus::Running, |outcome| outcome.status),
                    code,
                    id,
                    arrived_ms: unix_ms,
                    duration_ms: outcome.as_ref().map_or(0.0, |outcome| outcome.duration_ms),
                    parent: outcome.as_ref().map(|outcome| outcome.parent),
                    can_rewind: outcome.is_some_and(|outcome| outcome.state.is_some()),
                });
            }
            Ok(entries)
        })
    }

    /// Returns the pad to its state after that cell, and gives the handles that this ended.
    /// Files and other effects stay. Later cells stay in the history, so it can be undone.
    pub fn rewind(&self, cell: CellNumber) -> Result<Vec<String>, EngineError> {
        self.change(|pad| pad.rewind(cell))
    }

    /// Makes an independent pad in `folder`, on the same disk, with the state after that cell or else
    /// the latest that was saved. The two share their files so far. Returns the cell.
    pub fn fork(&self, at: Option<CellNumber>, folder: &Path) -> Result<CellNumber, EngineError> {
        self.change(|pad| pad.fork(at, folder))
    }

    /// How much history the pad keeps.
    pub fn retention(&self) -> Retention {
        self.change(|pad| pad.journal.head.retention)
    }

    /// Changes that, from the pad's next commit on. What has expired does not come back.
    pub fn set_retention(&self, retention: Retention) {
        self.change(|pad| pad.set_retention(retention));
    }

    /// Fails if the cell has expired. Its records may linger, but no caller should come to depend on that.
    pub fn ensure_kept(&self, cell: CellNumber) -> Result<(), EngineError> {
        self.change(|pad| pad.journal.ensure_kept(cell))
    }

    /// Fails if the cell has expired, unless it has printed since.
    pub fn ensure_output_kept(&self, cell: CellNumber) -> Result<(), EngineError> {
        self.change(|pad| if pad.journal.printed(cell)?.is_some() { Ok(()) } else { pad.journal.ensure_kept(cell) })
    }
}
