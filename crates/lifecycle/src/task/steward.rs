//! A keeper's duties to an attempt: one restore before its first cell, and flushes after that.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use cellkeep_engine::{Caller, Engine, Exported, Secrets};
use cellkeep_faults::Point;
use parking_lot::Mutex;

use super::events::{EventLog, Standing};
use super::restore::{file_name, own_file_is_unrestored, restore};
use super::{ArtifactStore, Attempt, AttemptEventKind};
use crate::job::now_ms;
use crate::{ClientError, SnapshotSettings};

#[derive(Debug)]
pub(crate) struct Steward {
    pad: PathBuf,
    /// Held for the whole of a restore or a flush, so that they run one at a time.
    log: Mutex<Option<EventLog>>,
    /// Lets a cell pass without waiting for a flush.
    has_begun: AtomicBool,
}

impl Steward {
    /// For the pad in that folder, which need not exist yet.
    pub(crate) fn new(pad: PathBuf) -> Self {
        Self { pad, log: Mutex::new(None), has_begun: AtomicBool::new(false) }
    }

    /// Restores, unless that has been done for this attempt, by this keeper or an earlier one.
    pub(crate) fn begin(
        &self,
        engine: &Engine,
        attempt: &Attempt,
        caller: &Caller,
        settings: &SnapshotSettings,
    ) -> Result<(), ClientError> {
        if self.has_begun.load(Ordering::Acquire) {
            return Ok(());
        }
        self.with_log(|log| {
            if log.standing().is_none_or(|standing| standing.has_ended || standing.attempt != *attempt) {
                let restoration =
                    restore(engine, attempt, caller, settings, log.standing().map(|last| last.attempt.number))?;
                let must_keep_file =
                    !restoration.refused.is_empty() && own_file_is_unrestored(attempt, settings, &engine.origin()?);
                let warning =
                    must_keep_file.then(|| format!("this attempt writes no snapshot, because {}", kept(attempt)));
                warning.into_iter().chain(restoration.notice()).for_each(|notice| engine.announce(notice));
                let standing = Standing { attempt: attempt.clone(), has_ended: false, must_keep_file, flushed: None };
                log.record(AttemptEventKind::Restore(restoration), standing);
            }
            self.has_begun.store(true, Ordering::Release);
            Ok(())
        })
    }

    /// Brings the snapshot of the attempt that is under way up to date, if there is one.
    pub(crate) fn flush(
        &self,
        engine: &Engine,
        secrets: &Secrets,
        settings: &SnapshotSettings,
    ) -> Result<(), ClientError> {
        self.with_log(|log| {
            let Some(mut standing) = log.standing().filter(|standing| !standing.has_ended).cloned() else {
                return Ok(());
            };
            let commit = engine.origin()?.commit;
            if standing.flushed == Some(commit) {
                return Ok(());
            }
            if standing.must_keep_file {
                standing.flushed = Some(commit);
                log.record(AttemptEventKind::FlushSkipped { reason: kept(&standing.attempt) }, standing);
                return Ok(());
            }
            let started_ms = now_ms();
            match write(engine, &standing.attempt, secrets, settings) {
                Ok((commit, variables)) => {
                    log.record(
                        AttemptEventKind::Flush { variables, started_ms },
                        Standing { flushed: Some(commit), ..standing },
                    );
                    Ok(())
                }
                Err(error) => {
                    engine.announce(format!("the attempt's snapshot is out of date ({error})"));
                    log.record(AttemptEventKind::FlushSkipped { reason: error.to_string() }, standing);
                    Err(error)
                }
            }
        })
    }

    /// Records the end of the attempt that is under way, so that the next cell begins another.
    pub(crate) fn end(&self) -> Result<(), ClientError> {
        self.with_log(|log| {
            if let Some(standing) = log.standing().filter(|standing| !standing.has_ended).cloned() {
                log.record(AttemptEventKind::End, Standing { has_ended: true, ..standing });
            }
            Ok(())
        })
    }

    fn with_log(&self, work: impl FnOnce(&mut EventLog) -> Result<(), ClientError>) -> Result<(), ClientError> {
        let mut slot = self.log.lock();
        let log = slot.take().map_or_else(|| EventLog::open(&self.pad), Ok)?;
        work(slot.insert(log))
    }
}

fn kept(attempt: &Attempt) -> String {
    format!("{} holds one that could not be restored", file_name(&attempt.task.artifacts().path(attempt.number)))
}

/// Returns the commit that the file holds, and its variables.
fn write(
    engine: &Engine,
    attempt: &Attempt,
    secrets: &Secrets,
    settings: &SnapshotSettings,
) -> Result<(u64, Exported), ClientError> {
    let snapshot = engine.export(secrets, settings.caps)?;
    attempt.task.artifacts().write(attempt.number, &snapshot, settings)?;
    Point::SnapshotFlushed.reach();
    Ok((snapshot.origin.commit, Exported::from(&snapshot)))
}
