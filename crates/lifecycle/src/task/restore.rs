//! Giving an attempt the variables that earlier ones left, and saying what it got.

use std::path::Path;

use cellkeep_engine::{Caller, Engine, EngineError, Imported, Limits, Others};
use cellkeep_snapshot::{Origin, SnapshotError};

use super::artifacts::{Hint, Refusal};
use super::{ArtifactStore, Attempt, Restoration, RestoreSource};
use crate::SnapshotSettings;

/// The most names in each of a notice's lists.
const MOST_NAMES: usize = 50;
const MOST_REFUSALS: usize = 3;

/// Tries the supervisor's snapshot and then the others, newest first. `previous` is the last attempt that used this pad.
pub(super) fn restore(
    engine: &Engine,
    attempt: &Attempt,
    caller: &Caller,
    settings: &SnapshotSettings,
    previous: Option<u32>,
) -> Result<Restoration, EngineError> {
    let (folder, origin, mut refused) = (attempt.task.artifacts(), engine.origin()?, Vec::new());
    for hint in attempt.hint.iter().flat_map(|hint| folder.starting_with(hint)) {
        let refusal = match folder.read(&hint, settings) {
            Err(refusal) => refusal.to_string(),
            Ok((_, snapshot)) if origin.covers(&snapshot.origin) => break,
            Ok((from, snapshot)) => {
                // A later state of this same task has forgotten what it lacks, or has lost it and names it.
                let others = if snapshot.origin.descends_from(&origin) { Others::Forget } else { Others::Keep };
                match engine.import(&snapshot, others, caller.clone(), Limits::default()) {
                    Ok(variables) => {
                        return Ok(Restoration {
                            source: RestoreSource::Snapshot,
                            from: Some(from),
                            variables,
                            refused,
                        });
                    }
                    Err(EngineError::Stopped) => return Err(EngineError::Stopped),
                    Err(error) => error.to_string(),
                }
            }
        };
        refused.push(format!("{}: {refusal}", file_name(&hint.path)));
    }
    if previous.is_none() {
        return Ok(Restoration { refused, ..Restoration::default() });
    }
    // If the pad cannot be woken, the cell itself says why.
    let restored = engine.part_names().unwrap_or_default();
    let variables = Imported { restored, ..Imported::default() };
    Ok(Restoration { source: RestoreSource::Checkpoint, from: previous, variables, refused })
}

/// Whether the attempt's own file may hold something that the pad lacks. Numbers restart with each run, so it can exist already.
pub(super) fn own_file_is_unrestored(attempt: &Attempt, settings: &SnapshotSettings, pad: &Origin) -> bool {
    let folder = attempt.task.artifacts();
    let path = folder.path(attempt.number);
    path.symlink_metadata().is_ok_and(|stat| stat.is_file())
        && match folder.read(&Hint { path, modified_ms: None }, settings) {
            Ok((_, snapshot)) => !pad.covers(&snapshot.origin),
            Err(refusal) => !matches!(refusal, Refusal::Content(SnapshotError::Damaged)),
        }
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl Restoration {
    /// For the first cell's caller. A first attempt that found nothing has nothing to hear.
    pub(super) fn notice(&self) -> Option<String> {
        let Imported { restored, redacted, failed } = &self.variables;
        let mut clauses = Vec::new();
        match self.from {
            Some(from) => {
                clauses.push(format!("restored {} vars from attempt-{from}", restored.len()));
                clauses.push(list("restored", restored.iter()));
                clauses.push(list("failed", failed.iter().map(|loss| &loss.name)));
                clauses.extend((!redacted.is_empty()).then(|| list("redacted", redacted.iter())));
            }
            None if self.refused.is_empty() => return None,
            None => clauses.push("no snapshot could be restored, so the pad starts empty".to_owned()),
        }
        clauses.extend(self.refused.iter().take(MOST_REFUSALS).map(|refusal| format!("refused {refusal}")));
        let unnamed = self.refused.len().saturating_sub(MOST_REFUSALS);
        clauses.extend((unnamed > 0).then(|| format!("refused {unnamed} more")));
        Some(clauses.join("; "))
    }
}

fn list<'a>(label: &str, names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let unnamed = names.len().saturating_sub(MOST_NAMES);
    let mut shown: Vec<_> = names.take(MOST_NAMES).cloned().collect();
    shown.extend((unnamed > 0).then(|| format!("+{unnamed} more")));
    format!("{label}:[{}]", shown.join(", "))
}
