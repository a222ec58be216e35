//! One pad's state machine. It never waits for its guest: [`Engine`](crate::Engine) calls
//! [`Pad::step`] whenever the guest, a deadline or a caller has something for it.

mod branching;
pub(crate) mod calls;
mod commit;
mod deadlines;
mod hearing;
mod intake;
mod recovery;
mod retention;
pub(crate) mod upgrade;
mod wait;

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cellkeep_disk::Disk;
use cellkeep_process::Alarm;
use cellkeep_protocol::{CellNumber, Ending, GuestRequest, Run};

use crate::guest::Guest;
use crate::journal::Journal;
use crate::outputs::{OutputFailure, Outputs};
use crate::{EngineError, GuestLauncher};

/// Stands for a queued request, until its answer is collected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Ticket(u64);

#[derive(Debug)]
enum Work {
    Cell { run: Run, timeout: Duration },
    Request { ticket: Ticket, request: GuestRequest, timeout: Duration },
}

impl Work {
    fn cell(&self) -> Option<CellNumber> {
        match self {
            Self::Cell { run, .. } => Some(run.cell),
            Self::Request { .. } => None,
        }
    }
}

#[derive(Debug)]
enum Phase {
    /// The guest has not yet said that it started, so none of it has run. That reply is the probe
    /// of a guest that has been idle.
    Sent,
    /// The guest has been told to stop whatever it is busy with.
    MakingWay,
    Running,
    /// The guest has been told to stop it.
    Stopping,
    Finished(Ending),
    Answered(Result<String, String>),
}

/// Why the engine has ended a cell. This, and not what the guest says, decides its status.
#[derive(Debug, Clone)]
enum Stop {
    Cancelled,
    TimedOut(Duration),
    Output(OutputFailure),
}

/// The work that is with the guest.
#[derive(Debug)]
struct Active {
    work: Work,
    phase: Phase,
    /// When the phase must be over, if ever.
    deadline: Option<Instant>,
    started: Instant,
    duration: Duration,
    stop: Option<Stop>,
    /// Whether the guest was started for it, so that another guest would fare no better.
    has_fresh_guest: bool,
}

#[derive(Debug)]
pub(crate) struct Pad {
    disk: Arc<dyn Disk>,
    folder: PathBuf,
    /// Wakes the thread that calls [`Pad::step`].
    pub(crate) alarm: Alarm,
    pub(crate) driver_waits_for: wait::Wait,
    compactor: retention::Compactor,
    /// Whether the guest has begun a save and not ended it.
    is_saving: bool,
    pub(crate) calls: calls::Calls,
    pub(crate) journal: Journal,
    pub(crate) outputs: Outputs,
    pub(crate) launcher: Arc<dyn GuestLauncher>,
    pub(crate) guest: Option<Guest>,
    queue: VecDeque<Work>,
    active: Option<Active>,
    answers: HashMap<Ticket, Result<String, EngineError>>,
    last_ticket: Ticket,
    /// The live guest's handles.
    pub(crate) handles: Vec<String>,
    /// The last cell whose changes are in the live guest. It is ahead of the store's after a failed save.
    live_cell: CellNumber,
    /// Whether the journal has the arrival of every cell on disk.
    arrivals_are_durable: bool,
    pub(crate) last_work_ended: Instant,
    /// Whether a waiting caller has something new to see.
    pub(crate) has_news: bool,
    pub(crate) is_stopping: bool,
}

impl Pad {
    /// Does all that can be done without waiting.
    pub(crate) fn step(&mut self) {
        self.hear_guest();
        self.pass_calls_on();
        self.enforce_deadline();
        self.dispatch();
        self.tend_store();
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.active.as_ref()?.deadline
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.active.is_some() || !self.queue.is_empty()
    }

    /// The cell that is with the guest.
    pub(crate) fn active_cell(&self) -> Option<CellNumber> {
        self.active.as_ref()?.work.cell()
    }

    /// The cells without an outcome, in order.
    pub(crate) fn unsettled_cells(&self) -> impl Iterator<Item = CellNumber> {
        self.active_cell().into_iter().chain(self.queue.iter().filter_map(Work::cell))
    }

    pub(crate) fn take_answer(&mut self, ticket: Ticket) -> Option<Result<String, EngineError>> {
        self.answers.remove(&ticket)
    }

    /// Keeps something for the next cell's caller.
    fn notify(&mut self, notice: String) {
        const MOST_NOTICES: usize = 20;
        let notices = &mut self.journal.head.notices;
        if notices.len() < MOST_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }
}
