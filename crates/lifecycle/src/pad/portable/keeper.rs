//! The keeper's side.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cellkeep_disk::RealDisk;
use cellkeep_engine::{Caller, Engine, EngineError, Exported, GuestLibrary, Others, Secrets, Upgrade};
use cellkeep_snapshot::{Snapshot, secret_values};
use parking_lot::Mutex;

use super::{PortableCall, Worker};
use crate::ClientError;
use crate::pad::keeper::Keeper;
use crate::task::Steward;
use crate::wire::Reply;

/// How often a task's pad is flushed, if it has changed. Further cells do not put that off.
const FLUSH_PERIOD: Duration = Duration::from_secs(1);

/// What a keeper knows for the sake of snapshots. None of it is stored.
pub(in crate::pad) struct Duties {
    steward: Steward,
    /// A keeper serves one attempt, since its guests carry the worker's pid.
    worker: OnceLock<Worker>,
    /// The last caller, and the secret values in the environments of all so far.
    secrets: Mutex<(Caller, BTreeSet<String>)>,
}

impl Duties {
    pub(in crate::pad) fn new(pad: PathBuf) -> Self {
        Self { steward: Steward::new(pad), worker: OnceLock::new(), secrets: Mutex::default() }
    }

    /// What the pad's guests get in their environment.
    pub(in crate::pad) fn guest_variables(&self) -> Vec<(String, String)> {
        self.worker.get().map(|worker| worker.attempt.guest_variables(worker.process)).unwrap_or_default()
    }

    /// Comes before each cell or import.
    pub(in crate::pad) fn prepare(&self, engine: &Engine, caller: &Caller) -> Result<(), ClientError> {
        self.learn_secrets(caller);
        self.worker.get().map_or(Ok(()), |worker| self.steward.begin(engine, &worker.attempt, caller, &worker.settings))
    }

    /// Brings the attempt's snapshot up to date. A failure is recorded, and the next cell's caller is told.
    pub(in crate::pad) fn flush(&self, engine: &Engine) {
        if let Some(worker) = self.worker.get() {
            let _ = self.steward.flush(engine, &self.secrets(), &worker.settings);
        }
    }

    fn learn_secrets(&self, caller: &Caller) {
        let (last, values) = &mut *self.secrets.lock();
        if last != caller {
            values.extend(secret_values(caller.variables()));
            last.clone_from(caller);
        }
    }

    fn secrets(&self) -> Secrets {
        Secrets::Redact(self.secrets.lock().1.clone())
    }
}

impl Keeper {
    pub(in crate::pad) fn answer_portable(self: &Arc<Self>, call: PortableCall) -> Result<Reply, ClientError> {
        let duties = &self.duties;
        Ok(match call {
            PortableCall::Export { path, settings, caller } => {
                caller.iter().for_each(|caller| duties.learn_secrets(caller));
                let secrets = if caller.is_some() { duties.secrets() } else { Secrets::Keep };
                let (snapshot, path) = (self.engine(false)?.export(&secrets, settings.caps)?, Path::new(&path));
                snapshot
                    .write(&RealDisk, path, settings.caps, settings.key.as_ref())
                    .map_err(ClientError::snapshot(path))?;
                Reply::value(&Exported::from(&snapshot))
            }
            PortableCall::Import { text, settings, caller, limits } => {
                let snapshot = Snapshot::decode(&text, settings.caps, settings.key.as_ref());
                let snapshot = snapshot.map_err(|error| ClientError::Refused(error.to_string()))?;
                let engine = self.engine(true)?;
                duties.prepare(&engine, &caller)?;
                Reply::value(&engine.import(&snapshot, Others::Keep, caller, limits)?)
            }
            PortableCall::Upgrade { caller, force, release } => Reply::value(&self.upgrade(caller, force, release)?),
            PortableCall::Join(worker) => Reply::value(&self.join(worker)?),
            PortableCall::EndAttempt { settings, caller } => {
                duties.learn_secrets(&caller);
                let engine = self.engine(false)?;
                self.close();
                // Whatever could not be saved, the last checkpoint is still worth flushing.
                let _ = engine.stop();
                let settings = duties.worker.get().map_or(&settings, |worker| &worker.settings);
                let flushed = duties.steward.flush(&engine, &duties.secrets(), settings);
                Reply::value(&duties.steward.end().and(flushed)?)
            }
        })
    }

    fn upgrade(&self, caller: Caller, force: bool, release: u64) -> Result<Upgrade, ClientError> {
        let engine = self.engine(false)?;
        if release != self.release {
            // This keeper knows only its own release's guest, and its going ends the pad's handles.
            let activity = engine.activity();
            if let Some(cell) = activity.running {
                return Err(ClientError::Refused(format!("cell {cell} is running; wait for it or cancel it first")));
            }
            if !force && !activity.handles.is_empty() {
                return Ok(Upgrade::losing_handles(&activity.handles));
            }
            self.close();
            return Err(EngineError::Stopped.into());
        }
        GuestLibrary::new(&self.home.guests(), &self.home.executables.guest)?.keep_for(&self.home.pad(&self.name))?;
        Ok(engine.upgrade(caller, force)?)
    }

    fn join(self: &Arc<Self>, worker: Worker) -> Result<(), ClientError> {
        self.duties.learn_secrets(&worker.caller);
        let (attempt, process, was_open) = (worker.attempt.clone(), worker.process, self.open_engine().is_some());
        if !was_open && self.duties.worker.set(worker).is_ok() {
            let (watcher, flusher) = (self.clone(), self.clone());
            let watch = move || {
                process.wait_for_exit(Duration::MAX);
                watcher.close();
            };
            std::thread::Builder::new().name("worker".into()).spawn(watch).map_err(EngineError::from)?;
            let flush = move || flusher.flush_periodically();
            std::thread::Builder::new().name("flusher".into()).spawn(flush).map_err(EngineError::from)?;
        }
        if self.duties.worker.get().is_some_and(|known| known.attempt == attempt && known.process.is_alive()) {
            return Ok(());
        }
        // This keeper flushes as it goes, and the next cannot start before it has.
        self.close();
        Err(EngineError::Stopped.into())
    }

    fn flush_periodically(&self) {
        let (mut due, mut tried) = (Instant::now(), None);
        loop {
            due = (due + FLUSH_PERIOD).max(Instant::now());
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            let Some(engine) = self.open_engine() else { continue };
            let commit = engine.origin().ok().map(|origin| origin.commit);
            if std::mem::replace(&mut tried, commit) != commit {
                self.duties.flush(&engine);
            }
        }
    }
}
