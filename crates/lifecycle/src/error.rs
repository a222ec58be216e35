use std::io;
use std::path::{Path, PathBuf};

use cellkeep_disk::LogError;
use cellkeep_engine::EngineError;
use cellkeep_protocol::ProtocolError;
use cellkeep_snapshot::SnapshotError;
use cellkeep_spool::SpoolError;

use crate::{JobError, PadName};

/// Why a client could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// The pad has never been made, or was removed.
    #[error("there is no pad named {0}; `cellkeep exec` makes one, and `cellkeep ls` lists them")]
    NoSuchPad(PadName),
    /// The job does not exist, or cannot do that as it stands.
    #[error(transparent)]
    Job(#[from] JobError),
    /// A job's output could not be read.
    #[error(transparent)]
    Output(#[from] SpoolError),
    /// A portable snapshot could not be read or written.
    #[error("{}: {cause}", path.display())]
    Snapshot {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: SnapshotError,
    },
    /// The keeper would not, for the reason given.
    #[error("{0}")]
    Refused(String),
    /// No keeper could be started or reached.
    #[error("cannot reach the keeper: {0}")]
    Unreachable(String),
    /// The keeper said something that this client does not understand.
    #[error("the keeper is of another release ({0}); stop it and try again")]
    Protocol(#[from] ProtocolError),
    /// The caller's own handler of events failed. The work goes on.
    #[error(transparent)]
    Handler(io::Error),
    /// The store could not be read or changed.
    #[error(transparent)]
    Store(#[from] LogError),
    /// The guests' library could not be changed.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl ClientError {
    /// Names the file in a snapshot's error, for `map_err`.
    pub(crate) fn snapshot(path: &Path) -> impl FnOnce(SnapshotError) -> Self {
        move |cause| Self::Snapshot { path: path.to_owned(), cause }
    }
}
