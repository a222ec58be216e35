//! The variables by which a supervisor tells a worker which attempt it is: written and read here, and nowhere else.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Artifact, Task};

/// What stands before each variable's name, unless the supervisor chooses otherwise.
pub const DEFAULT_ENV_PREFIX: &str = "CELLKEEP_";

const ENABLED: &str = "SCRATCHPAD";
const TASK_ID: &str = "TASK_ID";
const ATTEMPT: &str = "ATTEMPT";
const ARTIFACTS_ROOT: &str = "ARTIFACTS_ROOT";
const RESTORE: &str = "SCRATCHPAD_RESTORE";
const RESTORE_MTIME: &str = "SCRATCHPAD_RESTORE_MTIME";

/// A supervisor's variable that is missing or makes no sense.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{variable}: {problem}")]
pub struct InvalidAttempt {
    variable: String,
    problem: String,
}

/// The snapshot that the supervisor found. It is checked again when it is read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hint {
    pub(crate) path: PathBuf,
    pub(crate) modified: Option<SystemTime>,
}

/// One run of a task's worker.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub(crate) task: Task,
    pub(crate) number: u32,
    pub(crate) prefix: String,
    pub(crate) hint: Option<Hint>,
}

impl Attempt {
    /// The attempt of that number, from 0. `restore` is the task's [newest](super::ArtifactStore::newest) snapshot.
    pub fn new(task: Task, number: u32, prefix: &str, restore: Option<Artifact>) -> Self {
        let hint = restore.map(|artifact| Hint { path: artifact.path, modified: Some(artifact.modified) });
        Self { task, number, prefix: prefix.to_owned(), hint }
    }

    /// The attempt that this process belongs to, if a supervisor has set the variables behind `prefix`.
    pub fn from_environment(prefix: &str) -> Result<Option<Self>, InvalidAttempt> {
        let get = |name: &str| std::env::var_os(format!("{prefix}{name}")).filter(|value| !value.is_empty());
        if get(ENABLED).is_none_or(|value| value != "1") {
            return Ok(None);
        }
        let invalid = |name: &str, problem: String| InvalidAttempt { variable: format!("{prefix}{name}"), problem };
        let require = |name| get(name).ok_or_else(|| invalid(name, format!("set it, or unset {prefix}{ENABLED}")));

        let id = require(TASK_ID)?.to_string_lossy().parse().map_err(|error| invalid(TASK_ID, format!("{error}")))?;
        let root = require(ARTIFACTS_ROOT)?;
        let task = Task::new(id, Path::new(&root)).map_err(|error| invalid(ARTIFACTS_ROOT, error.to_string()))?;
        let number = require(ATTEMPT)?.to_string_lossy().parse();
        let number = number.map_err(|_| invalid(ATTEMPT, "give a whole number, from 0".to_owned()))?;
        // A bad hint must not keep the cell from running, so it is judged only when the snapshot is read.
        let hint = get(RESTORE).map(|path| Hint {
            path: std::path::absolute(&path).unwrap_or_else(|_| path.into()),
            modified: get(RESTORE_MTIME).and_then(|text| parse_milliseconds(text.to_str()?)),
        });
        Ok(Some(Self { task, number, prefix: prefix.to_owned(), hint }))
    }

    /// Its task.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// Its number, from 0.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// What to set in the worker's environment. A variable without a value must be removed from it.
    pub fn variables(&self) -> Vec<(String, Option<OsString>)> {
        let hint = self.hint.as_ref();
        let variables = [
            (ENABLED, Some("1".into())),
            (TASK_ID, Some(self.task.id().as_str().into())),
            (ATTEMPT, Some(self.number.to_string().into())),
            (ARTIFACTS_ROOT, Some(self.task.artifacts_root().into())),
            (RESTORE, hint.map(|hint| hint.path.clone().into())),
            (RESTORE_MTIME, hint.and_then(|hint| hint.modified).map(|time| format_milliseconds(time).into())),
        ];
        variables.into_iter().map(|(name, value)| (format!("{}{name}", self.prefix), value)).collect()
    }
}

fn format_milliseconds(time: SystemTime) -> String {
    let microseconds = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros();
    format!("{}.{:03}", microseconds / 1000, microseconds % 1000)
}

fn parse_milliseconds(text: &str) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(text.parse::<f64>().ok()? / 1000.0).ok()?)
}
