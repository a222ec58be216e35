//! Tasks whose workers are retried: who an attempt is, which pad is its own, and where its snapshots are.

mod artifacts;
mod attempt;
mod events;
mod restore;
mod steward;

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::artifacts::{Artifact, ArtifactFolder, ArtifactStore};
pub use self::attempt::{Attempt, DEFAULT_ENV_PREFIX, InvalidAttempt};
pub(crate) use self::events::read_events;
pub use self::events::{AttemptEvent, AttemptEventKind, Restoration, RestoreSource};
pub(crate) use self::steward::Steward;
use crate::{PadName, TaskId};

/// A piece of work whose attempts share one pad.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    id: TaskId,
    artifacts_root: PathBuf,
}

impl Task {
    /// The task `id` of that artifacts folder, which need not exist yet. Every path to one folder gives the same task.
    pub fn new(id: TaskId, artifacts_root: &Path) -> io::Result<Self> {
        Ok(Self { id, artifacts_root: resolve(&std::path::absolute(artifacts_root)?) })
    }

    /// Its id.
    pub fn id(&self) -> &TaskId {
        &self.id
    }

    /// Its artifacts folder, with links resolved.
    pub fn artifacts_root(&self) -> &Path {
        &self.artifacts_root
    }

    /// Its pad, in whichever store.
    pub fn pad_name(&self) -> PadName {
        PadName::of_task(&self.id, &self.artifacts_root)
    }

    /// Its snapshots.
    pub fn artifacts(&self) -> ArtifactFolder {
        ArtifactFolder::new(self)
    }
}

/// Resolves the links in as much of an absolute path as exists.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}
