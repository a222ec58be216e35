//! A pad's keeper: it opens the engine, takes connections, and decides when to sleep.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cellkeep_disk::RealDisk;
use cellkeep_engine::{CellNumber, Engine, GuestLibrary, HeadStart, Retention};
use cellkeep_process::{Alarm, prefault_malloc};
use parking_lot::{Condvar, Mutex};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{KIND, serve};
use crate::rendezvous::{Seat, check_peer};
use crate::{ClientError, Home, PadName};

/// The environment variable that sets how long a keeper stays when it has nothing to do.
const IDLE_VARIABLE: &str = "CELLKEEP_IDLE_TIMEOUT";
const IDLE: Duration = Duration::from_secs(60);

/// Live handles keep a pad awake this many times as long, after its last client.
const IDLE_FACTOR_WITH_HANDLES: u32 = 30;

/// How long an exiting keeper lets its clients read their last replies.
const FAREWELL: Duration = Duration::from_secs(2);

/// About what a wake allocates, mostly for the chunks that it decodes.
const WAKE_BYTES: usize = 800 << 10;

pub(super) struct Keeper {
    pub(super) home: Home,
    pub(super) name: PadName,
    pub(super) duties: super::portable::Duties,
    seat: Seat,
    pub(super) release: u64,
    pub(super) loans: super::relay::Loans,
    engine: Mutex<Option<Arc<Engine>>>,
    attendance: Mutex<Attendance>,
    all_served: Condvar,
    alarm: Alarm,
}

struct Attendance {
    calls: usize,
    last_call_ended: Instant,
    is_closing: bool,
}

/// A call in progress, which keeps the keeper from exiting.
pub(super) struct Visit<'a> {
    keeper: &'a Keeper,
    /// Only looking at a pad's status does not keep it awake.
    is_use: bool,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let mut attendance = self.keeper.attendance.lock();
        attendance.calls -= 1;
        if self.is_use {
            attendance.last_call_ended = Instant::now();
        }
        self.keeper.all_served.notify_all();
        if attendance.calls == 0 && self.keeper.open_engine().is_none() {
            // It could not open its pad, and the next keeper may.
            attendance.is_closing |= self.is_use;
            self.keeper.alarm.ring();
        }
    }
}

pub(crate) fn keep(home: Home, name: PadName) -> io::Result<()> {
    let (listener, claim) = Seat::inherit()?;
    let keeper = Arc::new(Keeper {
        seat: Seat::new(&home, KIND, name.as_str())?,
        release: home.executables.release(),
        loans: Default::default(),
        duties: super::portable::Duties::new(home.pad(&name)),
        home,
        name,
        engine: Mutex::new(None),
        attendance: Mutex::new(Attendance { calls: 0, last_call_ended: Instant::now(), is_closing: false }),
        all_served: Condvar::new(),
        alarm: Alarm::new()?,
    });
    let (mut signals, signalled) = (Signals::new([SIGTERM, SIGINT, SIGHUP])?, keeper.clone());
    // The client that started it is already waiting.
    keeper.admit(&listener);
    std::thread::Builder::new()
        .name("signals".into())
        .spawn(move || signals.forever().next().map(|_| signalled.close()))?;
    prefault_malloc(WAKE_BYTES);

    let idle = std::env::var(IDLE_VARIABLE).ok().and_then(|text| humantime::parse_duration(&text).ok()).unwrap_or(IDLE);
    let mut check_at = Instant::now() + idle.max(FAREWELL / 10);
    while !keeper.attendance.lock().is_closing {
        if keeper.alarm.wait_or_read(listener.as_fd(), Some(check_at.saturating_duration_since(Instant::now()))) {
            keeper.admit(&listener);
        }
        if Instant::now() >= check_at {
            check_at = keeper.close_if_idle(idle);
        }
    }

    keeper.seat.close_socket();
    drop(listener);
    // A failure to save here leaves the last checkpoint, and the next wake names the handles that were live in it.
    let _ = keeper.open_engine().map(|engine| engine.stop());
    keeper.all_served.wait_while_for(&mut keeper.attendance.lock(), |attendance| attendance.calls > 0, FAREWELL);
    // One of those calls may have opened the engine only now.
    let _ = keeper.open_engine().map(|engine| engine.stop());
    keeper.open_engine().inspect(|engine| keeper.duties.flush(engine));
    keeper.seat.vacate(claim);
    Ok(())
}

impl Keeper {
    /// Takes a connection that is waiting, and serves it on a thread of its own.
    fn admit(self: &Arc<Self>, listener: &UnixListener) {
        let served = listener.accept().and_then(|(stream, _)| {
            check_peer(&stream)?;
            let keeper = self.clone();
            std::thread::Builder::new().name("client".into()).spawn(move || serve::connection(&keeper, stream))
        });
        if served.is_err() {
            // Out of descriptors or threads: give the clients that have them time to finish.
            self.alarm.wait(Some(Duration::from_millis(10)));
        }
    }

    /// `None` once the keeper is closing: the client then starts another.
    pub(super) fn visit(&self, is_use: bool) -> Option<Visit<'_>> {
        let mut attendance = self.attendance.lock();
        (!attendance.is_closing).then(|| {
            attendance.calls += 1;
            Visit { keeper: self, is_use }
        })
    }

    pub(super) fn close(&self) {
        self.attendance.lock().is_closing = true;
        self.alarm.ring();
    }

    /// Closes if that would lose nothing and disturb no call but the one that asks.
    pub(super) fn close_if_unused(&self) -> bool {
        let activity = self.open_engine().map(|engine| engine.activity());
        let is_unused = activity.is_none_or(|activity| activity.idle_since.is_some() && activity.handles.is_empty());
        let closes = is_unused && self.attendance.lock().calls == 1;
        if closes {
            self.close();
        }
        closes
    }

    pub(super) fn open_engine(&self) -> Option<Arc<Engine>> {
        self.engine.lock().clone()
    }

    pub(super) fn engine(&self, may_create: bool) -> Result<Arc<Engine>, ClientError> {
        self.engine_after(may_create, |_, _| ())
    }

    /// Hold the head start until the cell has been submitted.
    pub(super) fn engine_for_cell(&self) -> Result<(Arc<Engine>, Option<HeadStart>), ClientError> {
        let mut head_start = None;
        Ok((self.engine_after(true, |guests, folder| head_start = guests.give_head_start(folder))?, head_start))
    }

    /// `prepare` is called only if the pad has yet to be opened.
    fn engine_after(
        &self,
        may_create: bool,
        prepare: impl FnOnce(&GuestLibrary, &Path),
    ) -> Result<Arc<Engine>, ClientError> {
        let mut slot = self.engine.lock();
        if let Some(engine) = &*slot {
            return Ok(engine.clone());
        }
        let folder = self.home.pad(&self.name);
        if !may_create && !folder.exists() {
            return Err(ClientError::NoSuchPad(self.name.clone()));
        }
        let guests = GuestLibrary::new(&self.home.guests(), &self.home.executables.guest)?
            .with_environment(self.duties.guest_variables());
        prepare(&guests, &folder);
        if !folder.exists() {
            guests.create_pad(&folder)?;
        }
        let engine = Engine::open(Arc::new(RealDisk), &folder, Arc::new(guests))?;
        engine.serve_jobs(Arc::new(super::jobs::CellJobs(self.home.clone())));
        engine.set_retention(retention_from_environment(engine.retention())?);
        Ok(slot.insert(Arc::new(engine)).clone())
    }

    pub(super) fn fork(&self, new: &PadName, at: Option<CellNumber>) -> Result<CellNumber, ClientError> {
        let (engine, folder) = (self.engine(false)?, self.home.pad(new));
        if folder.exists() {
            return Err(ClientError::Refused(format!(
                "there is already a pad named {new}; choose another name, or `cellkeep rm` it"
            )));
        }
        let _guests = GuestLibrary::hold(&self.home.guests())?;
        Ok(engine.fork(at, &folder)?)
    }

    /// Returns when to look again.
    fn close_if_idle(&self, idle: Duration) -> Instant {
        let (now, activity) = (Instant::now(), self.open_engine().map(|engine| engine.activity()));
        let mut attendance = self.attendance.lock();
        let (idle_since, has_handles) = activity.map_or((Some(attendance.last_call_ended), false), |activity| {
            (activity.idle_since, !activity.handles.is_empty())
        });
        let Some(idle_since) = idle_since.filter(|_| attendance.calls == 0) else { return now + idle };
        let due = idle_since.max(attendance.last_call_ended)
            + if has_handles { idle * IDLE_FACTOR_WITH_HANDLES } else { idle };
        attendance.is_closing |= due <= now;
        due.min(now + idle)
    }
}

/// A pad keeps what these variables last said, so a client without them cannot cut its history short.
fn retention_from_environment(stored: Retention) -> Result<Retention, ClientError> {
    fn read<T: std::str::FromStr>(name: &str, kind: &str) -> Result<Option<T>, ClientError> {
        let parse = |text: String| {
            text.parse().map_err(|_| ClientError::Refused(format!("{name} is {text:?}, which is not {kind}")))
        };
        std::env::var(name).ok().map(parse).transpose()
    }
    Ok(Retention {
        cells: read("CELLKEEP_HISTORY_CELLS", "a count")?.unwrap_or(stored.cells),
        budget_bytes: read("CELLKEEP_HISTORY_BUDGET", "a size like 1GiB")?
            .map_or(stored.budget_bytes, |bytesize::ByteSize(bytes)| bytes),
    })
}
