//! The snapshots that a task's attempts leave. Other programs can write to their folder, so nothing in it is trusted.

use std::cmp::Reverse;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Task;

const SUFFIX: &str = ".snapshot.json";

/// One attempt's snapshot, as it was when it was looked up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    /// Where it is.
    pub path: PathBuf,
    /// The attempt that wrote it.
    pub attempt: u32,
    /// When.
    pub modified: SystemTime,
}

/// Where one task's snapshots are kept.
pub trait ArtifactStore: Debug {
    /// Where that attempt's snapshot belongs.
    fn path(&self, attempt: u32) -> PathBuf;

    /// Every snapshot, the newest first, and the lowest attempt first among equals.
    fn list(&self) -> io::Result<Vec<Artifact>>;

    /// The snapshot that the next attempt should restore.
    fn newest(&self) -> io::Result<Option<Artifact>> {
        Ok(self.list()?.into_iter().next())
    }
}

/// The files `ROOT/scratchpad/<task>.attempt-<n>.snapshot.json`.
#[derive(Debug, Clone)]
pub struct ArtifactFolder {
    folder: PathBuf,
    stem: String,
}

impl ArtifactFolder {
    pub(super) fn new(task: &Task) -> Self {
        Self { folder: task.artifacts_root().join("scratchpad"), stem: format!("{}.attempt-", task.id()) }
    }

    /// The attempt whose snapshot has exactly that file name.
    fn attempt_of(&self, path: &Path) -> Option<u32> {
        let number = path.file_name()?.to_str()?.strip_prefix(&self.stem)?.strip_suffix(SUFFIX)?;
        number.parse().ok().filter(|attempt: &u32| attempt.to_string() == number)
    }
}

impl ArtifactStore for ArtifactFolder {
    fn path(&self, attempt: u32) -> PathBuf {
        self.folder.join(format!("{}{attempt}{SUFFIX}", self.stem))
    }

    fn list(&self) -> io::Result<Vec<Artifact>> {
        match self.folder.symlink_metadata() {
            Ok(stat) if stat.is_dir() => {}
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => return Ok(Vec::new()),
        }
        let artifact = |entry: fs::DirEntry| {
            let (path, stat) = (entry.path(), entry.metadata().ok().filter(fs::Metadata::is_file)?);
            Some(Artifact { attempt: self.attempt_of(&path)?, modified: stat.modified().ok()?, path })
        };
        let mut artifacts: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(artifact).collect();
        artifacts.sort_by_key(|artifact| (Reverse(artifact.modified), artifact.attempt));
        Ok(artifacts)
    }
}
