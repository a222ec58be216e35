//! The handle that callers hold, and the thread that drives its pad.

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use cellkeep_disk::Disk;
use cellkeep_process::Alarm;
use cellkeep_protocol::{CellNumber, GuestRequest};
use cellkeep_snapshot::LogStore;
use cellkeep_spool::{Channel, Extent, OutputCursor, Replay, SpoolReader};
use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::excerpt::Excerpt;
use crate::journal::{Journal, Outcome, Printed, state_folder};
use crate::pad::Pad;
use crate::pager::HeapSource;
use crate::{CellReport, CellRequest, CellStatus, EngineError, GuestLauncher, side};

/// One open pad. Any number of threads may use it, and dropping it puts the pad to sleep.
///
/// The caller makes sure that no other engine has the same pad open.
#[derive(Debug)]
pub struct Engine {
    shared: Arc<Shared>,
    output: SpoolReader,
    driver: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Debug)]
struct Shared {
    pad: Mutex<Pad>,
    news: Condvar,
    alarm: Alarm,
}

/// How far a cell has come. All of it is on disk.
#[derive(Debug, Clone)]
pub struct Progress {
    cell: CellNumber,
    /// All that it has published, late output included.
    pub output: Extent,
    has_ended: bool,
    /// A cell that has ended lacks one only if it has expired.
    outcome: Option<Outcome>,
}

impl Progress {
    /// Whether the cell has its result.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// What it had published by its end, or has so far.
    pub fn own_output(&self) -> Extent {
        self.outcome.as_ref().and_then(|outcome| outcome.output).unwrap_or(self.output)
    }
}

/// What a pad is doing.
#[derive(Debug, Clone)]
pub struct Activity {
    /// The cell that is running.
    pub running: Option<CellNumber>,
    /// The latest cell, or 0.
    pub last_cell: CellNumber,
    /// When its last work ended, unless it has some now.
    pub idle_since: Option<Instant>,
    /// Its guest, if it has woken one.
    pub guest_pid: Option<u32>,
    /// The timers, children and the like that would be lost if it slept.
    pub handles: Vec<String>,
}

/// A pad variable.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its `typeof`, or its class.
    pub r#type: String,
    /// One short line of its value.
    pub preview: String,
}

impl Engine {
    /// Makes a pad in `folder` by booting a guest. [`GuestLibrary::create_pad`](crate::GuestLibrary::create_pad)
    /// is faster, and shares that heap among pads.
    pub fn create(disk: Arc<dyn Disk>, folder: &Path, launcher: &dyn GuestLauncher) -> Result<(), EngineError> {
        let mut journal = Journal::open(Box::new(LogStore::open(disk, &state_folder(folder))?), folder)?;
        if !journal.head.state.guest.0.is_empty() {
            return Err(EngineError::Refused(format!("{} already holds a pad", folder.display())));
        }
        journal.head.state.guest = launcher.current();
        side::boot(launcher, &journal.head.state.guest, &mut *journal.store)?;
        Ok(journal.with_head().commit(None)?)
    }

    /// Opens a pad, and settles whatever a crash left open. No guest starts until there is work for one.
    pub fn open(disk: Arc<dyn Disk>, folder: &Path, launcher: Arc<dyn GuestLauncher>) -> Result<Self, EngineError> {
        let pad = Pad::open(disk, folder, launcher)?;
        let output = pad.outputs.spool.reader();
        let shared = Arc::new(Shared { alarm: pad.alarm.clone(), pad: Mutex::new(pad), news: Condvar::new() });
        let driven = shared.clone();
        let driver = std::thread::Builder::new().name("engine".into()).spawn(move || driven.drive())?;
        Ok(Self { shared, output, driver: Mutex::new(Some(driver)) })
    }

    /// Runs a cell, and returns once its result is durable.
    pub fn run(&self, request: CellRequest) -> Result<CellReport, EngineError> {
        let cell = self.submit(request, |_| ())?;
        self.report(self.watch(cell, None, None)?)
    }

    /// Queues a cell. `accepted` gets its number before it can have an effect, and must not block.
    pub fn submit(&self, request: CellRequest, accepted: impl FnOnce(CellNumber)) -> Result<CellNumber, EngineError> {
        self.submit_with_tools(request, None, accepted)
    }

    /// Makes sure that no power cut can undo the arrival of the cells so far.
    pub fn sync_arrivals(&self) -> Result<(), EngineError> {
        self.shared.pad.lock().sync_arrivals()
    }

    /// Waits until the cell has ended, or has published past `seen`, or `timeout` is over.
    pub fn watch(
        &self,
        cell: CellNumber,
        seen: Option<OutputCursor>,
        timeout: Option<Duration>,
    ) -> Result<Progress, EngineError> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut pad = self.shared.pad.lock();
        if cell > pad.journal.head.state.cell {
            // Damage may hide this cell, or how it ended.
            pad.ensure_whole()?;
        }
        loop {
            let has_ended = !pad.unsettled_cells().any(|unsettled| unsettled == cell);
            let printed = pad.journal.get::<Printed>(cell)?;
            let output = printed.unwrap_or_default().extent;
            if has_ended {
                let outcome = pad.journal.get(cell)?;
                if outcome.is_none() && printed.is_none() {
                    return Err(pad.journal.ensure_kept(cell).err().unwrap_or(EngineError::NoSuchCell(cell)));
                }
                return Ok(Progress { cell, output, has_ended, outcome });
            }
            if seen.is_some_and(|seen| output.cursor > seen)
                || deadline.is_some_and(|deadline| deadline <= Instant::now())
            {
                return Ok(Progress { cell, output, has_ended, outcome: None });
            }
            match deadline {
                Some(deadline) => drop(self.shared.news.wait_until(&mut pad, deadline)),
                None => self.shared.news.wait(&mut pad),
            }
        }
    }

    /// Reads a cell's output, from an extent that [`Engine::watch`] gave. A slow reader delays nothing.
    pub fn replay(&self, cell: CellNumber, output: Extent, after: OutputCursor) -> Result<Replay, EngineError> {
        Ok(self.output.clone().replay(Channel(cell.0), output, after)?)
    }

    /// The report of a cell that has come that far.
    pub fn report(&self, progress: Progress) -> Result<CellReport, EngineError> {
        let cell = progress.cell;
        if progress.has_ended && progress.outcome.is_none() {
            self.ensure_kept(cell)?;
        }
        let mut replay = self.replay(cell, progress.own_output(), OutputCursor(0))?;
        let mut excerpts: [Excerpt; 2] = Default::default();
        while let Some(piece) = replay.next_piece(u64::MAX)? {
            excerpts[piece.stream as usize].push(&piece.bytes);
        }
        let [(stdout, stdout_is_cut), (stderr, stderr_is_cut)] =
            excerpts.map(|excerpt| excerpt.finish(&format!("cellkeep output {cell}")));
        let running = CellReport {
            cell,
            status: CellStatus::Running,
            result: None,
            stdout,
            stderr,
            truncated: stdout_is_cut || stderr_is_cut,
            error: None,
            saved: false,
            notice: None,
            duration_ms: 0.0,
            images: Vec::new(),
        };
        let Some(Outcome { status, result, error, saved, notice, duration_ms, .. }) = progress.outcome else {
            return Ok(running);
        };
        let images = self.shared.pad.lock().images(cell)?;
        Ok(CellReport { status, result, error, saved, notice, duration_ms, images, ..running })
    }

    /// Stops that cell, or else the running one, and returns its number if it had not ended.
    pub fn cancel(&self, cell: Option<CellNumber>) -> Result<Option<CellNumber>, EngineError> {
        self.change(|pad| match cell {
            Some(cell) if cell.0 == 0 || cell > pad.journal.head.last_cell => Err(EngineError::NoSuchCell(cell)),
            _ => Ok(cell.or(pad.active_cell()).filter(|&cell| pad.cancel(cell))),
        })
    }

    /// The variables as of the last save. It runs none of their code, and does not wait for a running cell.
    pub fn variables(&self) -> Result<Vec<Variable>, EngineError> {
        self.ask_checkpoint(side::request("vars", &(), false))
    }

    /// The names that start with `prefix`, sorted: of variables and globals, or of the properties of the value that
    /// the keys in `path` lead to. Like [`Engine::variables`], it reads the last save and runs no getter.
    pub fn names(&self, path: &[String], prefix: &str) -> Result<Vec<String>, EngineError> {
        self.ask_checkpoint(side::request("names", &serde_json::json!({ "path": path, "prefix": prefix }), false))
    }

    /// Removes variables, once the cells before this call have ended.
    pub fn forget(&self, names: &[String]) -> Result<(), EngineError> {
        self.ask_live(side::request("forget", &names, true), side::patience()).map(drop)
    }

    /// What the pad is doing now.
    pub fn activity(&self) -> Activity {
        let pad = self.shared.pad.lock();
        Activity {
            running: pad.active_cell(),
            last_cell: pad.journal.head.last_cell,
            idle_since: (!pad.is_busy()).then_some(pad.last_work_ended),
            guest_pid: pad.guest.as_ref().map(|guest| guest.pid()),
            handles: pad.handles.clone(),
        }
    }

    /// Puts the pad to sleep: cancels its cells, saves what its timers have changed, and ends its
    /// guest. Results and output can still be read afterwards.
    pub fn stop(&self) -> Result<(), EngineError> {
        let mut driver = self.driver.lock();
        let Some(thread) = driver.take() else { return Ok(()) };
        let mut pad = self.shared.pad.lock();
        pad.is_stopping = true;
        for cell in pad.unsettled_cells().collect::<Vec<_>>().into_iter().rev() {
            pad.cancel(cell);
        }
        let saved = if pad.guest.is_some() {
            self.ask_live_guest(&mut pad, side::save_request(), side::patience()).map(drop)
        } else {
            Ok(())
        };
        drop(pad);
        self.shared.alarm.ring();
        if let Err(panic) = thread.join() {
            std::panic::resume_unwind(panic);
        }
        saved
    }

    /// Changes the pad, starts what can start, and lets the driver and the waiters see it.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Pad) -> T) -> T {
        let mut pad = self.shared.pad.lock();
        let outcome = change(&mut pad);
        pad.dispatch();
        let must_wake_driver = !pad.driver_waits_for.covers(&pad.wait());
        self.shared.announce(pad);
        if must_wake_driver {
            self.shared.alarm.ring();
        }
        outcome
    }

    /// Queues a request that saves, and waits for its answer.
    pub(crate) fn ask_live(&self, request: GuestRequest, timeout: Duration) -> Result<String, EngineError> {
        let mut pad = self.shared.pad.lock();
        pad.ensure_open()?;
        self.ask_live_guest(&mut pad, request, timeout)
    }

    fn ask_live_guest(
        &self,
        pad: &mut MutexGuard<'_, Pad>,
        request: GuestRequest,
        timeout: Duration,
    ) -> Result<String, EngineError> {
        let ticket = pad.request(request, timeout);
        self.shared.alarm.ring();
        loop {
            if let Some(answer) = pad.take_answer(ticket) {
                return answer;
            }
            self.shared.news.wait(pad);
        }
    }

    pub(crate) fn ask_checkpoint<T: DeserializeOwned>(&self, request: GuestRequest) -> Result<T, EngineError> {
        let pad = self.shared.pad.lock();
        pad.ensure_open()?;
        let (launcher, build) = (pad.launcher.clone(), pad.journal.head.state.guest.clone());
        let heap = HeapSource::current(&*pad.journal.store);
        drop(pad);
        side::parse(&side::ask(&*launcher, &build, heap, request)?)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Every cell that was answered is already on disk.
        let _ = self.stop();
    }
}

impl Shared {
    fn drive(&self) {
        loop {
            let mut pad = self.pad.lock();
            pad.step();
            if pad.is_stopping && !pad.is_busy() {
                pad.finish_compaction();
                let was_marked = pad.journal.head.tree_mark.is_some();
                pad.end_guest();
                if was_marked {
                    // If this is lost, the next engine only looks for stray processes in vain.
                    let _ = pad.journal.with_head().sync_tables();
                }
                return self.announce(pad);
            }
            let wait = pad.wait().lingering(pad.last_work_ended);
            pad.driver_waits_for = wait.clone();
            self.announce(pad);
            wait.block(&self.alarm);
        }
    }

    fn announce(&self, mut pad: MutexGuard<'_, Pad>) {
        let has_news = std::mem::take(&mut pad.has_news);
        drop(pad);
        if has_news {
            self.news.notify_all();
        }
    }
}
