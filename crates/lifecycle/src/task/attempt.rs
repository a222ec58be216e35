//! The variables by which a supervisor tells a worker which attempt it is: written and read here, and nowhere else.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use cellkeep_process::{KEEPER_NAME, ProcessId};
use serde::{Deserialize, Serialize};

use super::artifacts::Hint;
use super::{Artifact, Task};
use crate::job::REAPER_NAME;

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

/// One run of a task's worker.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub(crate) task: Task,
    pub(crate) number: u32,
    pub(crate) prefix: String,
    pub(super) hint: Option<Hint>,
    /// Whether this process lasts as long as the attempt does.
    #[serde(skip)]
    is_served_here: bool,
}

impl Attempt {
    /// The attempt of that number, from 0. `restore` is the task's [newest](super::ArtifactStore::newest) snapshot.
    pub fn new(task: Task, number: u32, prefix: &str, restore: Option<Artifact>) -> Self {
        Self { task, number, prefix: prefix.to_owned(), hint: restore.map(Hint::from), is_served_here: false }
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
            modified_ms: get(RESTORE_MTIME).map(|text| text.to_string_lossy().into_owned()),
        });
        Ok(Some(Self { task, number, prefix: prefix.to_owned(), hint, is_served_here: false }))
    }

    /// Says that this process is a server, and so is the worker itself if no process above it is.
    #[must_use]
    pub fn served_here(self) -> Self {
        Self { is_served_here: true, ..self }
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
            (RESTORE_MTIME, hint.and_then(|hint| hint.modified_ms.clone()).map(OsString::from)),
        ];
        variables.into_iter().map(|(name, value)| (format!("{}{name}", self.prefix), value)).collect()
    }

    /// The outermost process that was started for this attempt, of those that lead to this one.
    pub(crate) fn worker(&self) -> io::Result<ProcessId> {
        let this = ProcessId::of(std::process::id())?;
        let marks = [(TASK_ID, self.task.id().to_string()), (ATTEMPT, self.number.to_string())];
        let marks = marks.map(|(name, value)| format!("{}{name}={value}", self.prefix));
        let above = || this.ancestors().take_while(|process| ![KEEPER_NAME, REAPER_NAME].contains(&&*process.name()));
        // A script that exports the variables itself was not started with them.
        let script = || above().next().filter(|_| !self.is_served_here);
        Ok(above().take_while(|process| process.was_started_with(&marks)).last().or_else(script).unwrap_or(this))
    }

    /// What its guests carry, so that a supervisor can find orphans.
    pub(crate) fn guest_variables(&self, worker: ProcessId) -> Vec<(String, String)> {
        let variables = [("KIND", "scratchpad".into()), ("GUEST", "1".into()), ("PARENT_PID", worker.pid.to_string())];
        variables.into_iter().map(|(name, value)| (format!("{}{name}", self.prefix), value)).collect()
    }
}
