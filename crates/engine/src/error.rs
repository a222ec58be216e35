use std::io;

use cellkeep_disk::LogError;
use cellkeep_protocol::CellNumber;
use cellkeep_spool::SpoolError;

/// Why the engine could not do what was asked. A cell that fails is not one of these, but a [`CellReport`](crate::CellReport).
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// No cell has that number.
    #[error("the pad has no cell {0}")]
    NoSuchCell(CellNumber),
    /// The cell is older than the pad's [`Retention`](crate::Retention) keeps.
    #[error("cell {cell} has expired; the oldest that the pad keeps is cell {oldest_kept}")]
    Expired {
        /// The cell.
        cell: CellNumber,
        /// The first that has not expired.
        oldest_kept: CellNumber,
    },
    /// An id was sent again with other code.
    #[error("the id {id:?} belongs to cell {cell}, which has other code; use a new id")]
    IdTaken {
        /// The id.
        id: String,
        /// The cell that first had it.
        cell: CellNumber,
    },
    /// The request makes no sense for the pad as it is. The text says why, and what to do.
    #[error("{0}")]
    Refused(String),
    /// The pad's newest state cannot be read. The text says what can still be had.
    #[error("{0}")]
    Damaged(String),
    /// The guest could not be started, or failed outside a cell.
    #[error("the pad's guest failed: {0}")]
    Guest(String),
    /// The engine has been stopped. Nothing was done.
    #[error("the pad is going to sleep")]
    Stopped,
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] LogError),
    /// Output could not be read.
    #[error(transparent)]
    Output(#[from] SpoolError),
    /// The system refused a thread or a descriptor.
    #[error(transparent)]
    System(#[from] io::Error),
}
