//! The client's side.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cellkeep_disk::RealDisk;
use cellkeep_engine::{Caller, Exported, GuestLauncher, GuestLibrary, Imported, Limits, PadSummary, Upgrade};
use cellkeep_snapshot::{Snapshot, SnapshotError};

use super::{PortableCall, Worker};
use crate::pad::{Call, PadClient};
use crate::task::read_events;
use crate::{AttemptEvent, ClientError, SnapshotSettings};

/// This process. A snapshot's paths are absolute, so it does not matter if its directory is gone.
fn caller() -> Caller {
    Caller::new(std::env::current_dir().unwrap_or_else(|_| "/".into()).into(), std::env::vars_os())
}

/// The file that writing to `path` replaces. The rename must hit neither a link nor a device.
fn target_of(path: &Path) -> io::Result<PathBuf> {
    match path.metadata() {
        Ok(stat) if stat.is_file() => path.canonicalize(),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(_) => std::path::absolute(path),
    }
}

impl PadClient {
    /// Writes the variables, as of the last save, to a portable snapshot. Secrets in them are replaced, and so
    /// are the values of this process's secret-like environment variables, unless `keep_secrets`.
    pub fn export(
        &mut self,
        path: &Path,
        keep_secrets: bool,
        settings: SnapshotSettings,
    ) -> Result<Exported, ClientError> {
        let path = target_of(path).map_err(|error| ClientError::snapshot(path)(error.into()))?.into();
        self.ask(Call::Portable(PortableCall::Export { path, settings, caller: (!keep_secrets).then(caller) }))
    }

    /// Loads a portable snapshot over what the pad holds, making the pad if need be. Of the limits, time and memory count.
    pub fn import(&mut self, path: &Path, limits: Limits, settings: SnapshotSettings) -> Result<Imported, ClientError> {
        let read = || {
            // Read here, where a pipe or `/dev/stdin` means what the caller means, and checked before any pad is made.
            let text = Snapshot::read_text(File::open(path)?, settings.caps)?;
            Snapshot::decode(&text, settings.caps, settings.key.as_ref())?;
            Ok::<_, SnapshotError>(text)
        };
        let text = read().map_err(ClientError::snapshot(path))?;
        self.ask(Call::Portable(PortableCall::Import { text, settings, caller: caller(), limits }))
    }

    /// Moves the pad to this release's guest. If anything would be lost it changes nothing, unless forced.
    pub fn upgrade(&mut self, force: bool) -> Result<Upgrade, ClientError> {
        self.ensure_exists()?;
        if !self.has_old_guest() {
            return Ok(Upgrade::default());
        }
        self.ask(Call::Portable(PortableCall::Upgrade {
            caller: caller(),
            force,
            release: self.home.executables.release(),
        }))
    }

    /// Ends the attempt that this client was made for, if any: cancels its cells, brings its snapshot up
    /// to date, and returns when the pad's processes have gone. A worker need not have used its pad.
    pub fn end_attempt(&mut self) -> Result<(), ClientError> {
        if self.attempt.is_none() || self.ensure_exists().is_err() {
            return Ok(());
        }
        let call = PortableCall::EndAttempt { settings: SnapshotSettings::from_environment()?, caller: caller() };
        // A supervisor is not the worker, and must not join as one.
        let flushed = Self::new(self.home.clone(), self.name().clone()).ask(Call::Portable(call));
        self.stop().and(flushed)
    }

    /// The restores and flushes of a task's pad, oldest first. This starts nothing.
    pub fn attempt_events(&self) -> Result<Vec<AttemptEvent>, ClientError> {
        self.ensure_exists()?;
        Ok(read_events(&self.home.pad(self.name()))?)
    }

    /// What a new connection says first, if anything.
    pub(in crate::pad) fn greeting(&self) -> Result<Option<Call>, ClientError> {
        let Some(attempt) = self.attempt.clone() else { return Ok(None) };
        let process = attempt.worker().map_err(|error| ClientError::Unreachable(error.to_string()))?;
        let worker = Worker { attempt, process, settings: SnapshotSettings::from_environment()?, caller: caller() };
        Ok(Some(Call::Portable(PortableCall::Join(worker))))
    }

    /// Whether the pad is known to run on another guest than the one that new pads get.
    pub(in crate::pad) fn has_old_guest(&self) -> bool {
        let summary = PadSummary::read(Arc::new(RealDisk), &self.home.pad(self.name()));
        let guests = GuestLibrary::new(&self.home.guests(), &self.home.executables.guest);
        matches!((summary, guests), (Ok(summary), Ok(guests)) if summary.guest != guests.current())
    }
}
