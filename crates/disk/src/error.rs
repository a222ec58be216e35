use std::io;
use std::path::{Path, PathBuf};

/// Why a log could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    /// The disk refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Bytes that were synced have changed.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// The log ends before a sync that it is known to have made.
    #[error("{} is damaged: its end is missing; to go on with what is left, remove {}", path.display(), mark.display())]
    CutShort {
        /// The segment.
        path: PathBuf,
        /// The file that records the sync.
        mark: PathBuf,
    },
    /// The file is whole, but holds another kind or version of log.
    #[error("{} has format {found}, and this release reads {expected}", path.display())]
    Format {
        /// The file.
        path: PathBuf,
        /// The format in the file.
        found: String,
        /// The format that was asked for.
        expected: String,
    },
}

impl LogError {
    /// Names the path in an I/O error, for `map_err`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// Stored bytes that fail their checksum, or are missing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} is damaged at byte {offset}", path.display())]
pub struct Damage {
    /// The file.
    pub path: PathBuf,
    /// Where the bad record or block starts.
    pub offset: u64,
}
