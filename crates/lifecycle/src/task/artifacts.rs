//! The snapshots that a task's attempts leave. Other programs can write to their folder, so nothing in it is trusted.

use std::cmp::Reverse;
use std::fmt::Debug;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use cellkeep_disk::{RealDisk, ensure_folder};
use cellkeep_snapshot::{Snapshot, SnapshotError};
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::{Task, resolve};
use crate::{ClientError, SnapshotSettings};

const SUFFIX: &str = ".snapshot.json";

/// How far a file's time may be from the one that was looked up, since not every supervisor keeps fractions.
const TOLERANCE_MS: f64 = 1000.0;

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

/// What a supervisor says of the snapshot to restore, in its own words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Hint {
    pub(super) path: PathBuf,
    pub(super) modified_ms: Option<String>,
}

impl From<Artifact> for Hint {
    fn from(artifact: Artifact) -> Self {
        Self { path: artifact.path, modified_ms: Some(format!("{:.3}", milliseconds(artifact.modified))) }
    }
}

fn milliseconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1000.0
}

/// Why a file is not restored.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("it is not named as this task's snapshots are")]
    Name,
    #[error("it is outside the artifacts folder")]
    Outside,
    #[error("it is not a regular file")]
    Irregular,
    #[error("it belongs to another user, and no signing key is set")]
    Owner,
    #[error("it has been modified since it was looked up")]
    Modified,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Content(#[from] SnapshotError),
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

    /// That snapshot, and then each other one, the newest first.
    pub(super) fn starting_with(&self, first: &Hint) -> Vec<Hint> {
        let resolved = first.path.parent().zip(first.path.file_name()).map(|(folder, name)| resolve(folder).join(name));
        let others = self.list().into_iter().flatten().filter(|other| Some(&other.path) != resolved.as_ref());
        [first.clone()].into_iter().chain(others.map(Hint::from)).collect()
    }

    /// Reads a snapshot, and gives the attempt that wrote it. The checks are of the open file, which nobody can swap.
    pub(super) fn read(&self, hint: &Hint, settings: &SnapshotSettings) -> Result<(u32, Snapshot), Refusal> {
        let attempt = self.attempt_of(&hint.path).ok_or(Refusal::Name)?;
        // Opening a pipe would otherwise wait for its writer.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = match rustix::fs::open(&hint.path, flags, Mode::empty()) {
            Err(rustix::io::Errno::LOOP) => return Err(Refusal::Irregular),
            opened => fs::File::from(opened.map_err(io::Error::from)?),
        };
        if fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()))?.parent() != Some(&self.folder) {
            return Err(Refusal::Outside);
        }
        check(&file.metadata()?, hint, settings, rustix::process::geteuid().as_raw())?;
        let text = Snapshot::read_text(file, settings.caps)?;
        Ok((attempt, Snapshot::decode(&text, settings.caps, settings.key.as_ref())?))
    }

    pub(super) fn write(
        &self,
        attempt: u32,
        snapshot: &Snapshot,
        settings: &SnapshotSettings,
    ) -> Result<(), ClientError> {
        let (path, SnapshotSettings { caps, key }) = (self.path(attempt), settings);
        let write = || {
            ensure_folder(&RealDisk, &self.folder)?;
            if self.folder.is_symlink() {
                return Err(io::Error::other("its folder is a symbolic link").into());
            }
            snapshot.write(&RealDisk, &path, *caps, key.as_ref())
        };
        write().map_err(ClientError::snapshot(&path))
    }

    /// The attempt whose snapshot has exactly that file name.
    fn attempt_of(&self, path: &Path) -> Option<u32> {
        let number = path.file_name()?.to_str()?.strip_prefix(&self.stem)?.strip_suffix(SUFFIX)?;
        number.parse().ok().filter(|attempt: &u32| attempt.to_string() == number)
    }
}

fn check(stat: &fs::Metadata, hint: &Hint, settings: &SnapshotSettings, user: u32) -> Result<(), Refusal> {
    let modified_ms = milliseconds(stat.modified()?);
    let is_near = |text: &String| text.parse().is_ok_and(|hinted: f64| (hinted - modified_ms).abs() <= TOLERANCE_MS);
    if !stat.is_file() {
        Err(Refusal::Irregular)
    } else if stat.uid() != user && settings.key.is_none() {
        Err(Refusal::Owner)
    } else if !hint.modified_ms.as_ref().is_none_or(is_near) {
        Err(Refusal::Modified)
    } else {
        Ok(())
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

#[cfg(test)]
mod tests {
    use cellkeep_snapshot::SigningKey;

    use super::*;

    /// Only root can make another user's file, so this passes itself off as that user.
    #[test]
    fn another_users_file_is_read_only_if_it_must_be_signed() {
        let (stat, hint) = (fs::metadata("Cargo.toml").unwrap(), Hint { path: PathBuf::new(), modified_ms: None });
        let unsigned = SnapshotSettings::default();
        let signed = SnapshotSettings { key: Some(SigningKey::new(b"key".into())), ..SnapshotSettings::default() };
        assert!(check(&stat, &hint, &unsigned, stat.uid()).is_ok());
        assert!(matches!(check(&stat, &hint, &unsigned, stat.uid() + 1), Err(Refusal::Owner)));
        assert!(check(&stat, &hint, &signed, stat.uid() + 1).is_ok());
    }
}
