//! Taking work in, and handing it to the guest in order of arrival.

use std::time::{Duration, Instant, SystemTime};

use cellkeep_faults::Point;
use cellkeep_protocol::{CellError, CellNumber, GuestRequest, Run, ToGuest};

use super::deadlines::{FRESH_GUEST_PATIENCE, MAKE_WAY_AFTER, after};
use super::{Active, Pad, Phase, Stop, Ticket, Work};
use crate::guest::{Death, Guest};
use crate::journal::Arrival;
use crate::pager::HeapSource;
use crate::{CellRequest, CellStatus, EngineError, MAX_SOURCE_BYTES};

/// How much of a cell that is too long is kept for its history.
const KEPT_OF_LONG_SOURCE: usize = 1000;

impl Pad {
    /// Numbers a cell and queues it. It may start at once, but can have no effect before the next [`Pad::step`].
    pub(crate) fn submit(&mut self, request: CellRequest) -> Result<CellNumber, EngineError> {
        self.ensure_open()?;
        let CellRequest { mut code, id, caller, limits } = request;
        let cell = CellNumber(self.journal.head.last_cell.0 + 1);
        if let Some(id) = &id
            && let Some(first) = self.journal.claim_id(id, &code, cell)?
        {
            return Ok(first);
        }
        let is_too_long = code.len() > MAX_SOURCE_BYTES;
        if is_too_long {
            code.truncate(code.floor_char_boundary(KEPT_OF_LONG_SOURCE));
        }
        let unix_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let arrival = Arrival { code, id, quota_bytes: limits.quota_bytes, unix_ms };
        self.journal.head.last_cell = cell;
        self.journal.put(cell, &arrival);
        self.arrivals_are_durable = false;
        if is_too_long {
            let message = format!(
                "the cell is longer than the limit of {} MiB; read large data from a file",
                MAX_SOURCE_BYTES >> 20
            );
            self.settle_unrun(cell, CellStatus::Error, CellError::new("RangeError", message));
        } else {
            let run = Run { cell, code: arrival.code, caller, memory_bytes: limits.memory_bytes };
            self.queue.push_back(Work::Cell { run, timeout: limits.timeout });
            // A guest that is awake works while the arrival is written.
            if self.guest.is_some() {
                self.dispatch();
            }
            // A failure here is met again, and reported, before the cell's first effect or at its commit.
            let _ = self.journal.with_head().write_tables();
            Point::CellArrived.reach();
        }
        Ok(cell)
    }

    /// Queues a request for the live guest. It must ask for a save.
    pub(crate) fn request(&mut self, request: GuestRequest, timeout: Duration) -> Ticket {
        self.last_ticket.0 += 1;
        self.queue.push_back(Work::Request { ticket: self.last_ticket, request, timeout });
        self.last_ticket
    }

    pub(crate) fn ensure_open(&self) -> Result<(), EngineError> {
        if self.is_stopping {
            return Err(EngineError::Stopped);
        }
        self.ensure_whole()
    }

    pub(crate) fn ensure_whole(&self) -> Result<(), EngineError> {
        let Some(damage) = self.journal.store.damage() else { return Ok(()) };
        let state = &self.journal.head.state;
        Err(EngineError::Damaged(format!(
            "{damage}, which hides the pad's newest state; {} can still be had, with `cellkeep rewind {}`",
            state.describe(),
            state.cell
        )))
    }

    /// Stops a running or queued cell, and says whether it was one.
    pub(crate) fn cancel(&mut self, cell: CellNumber) -> bool {
        if let Some(index) = self.queue.iter().position(|work| work.cell() == Some(cell)) {
            self.queue.remove(index);
            self.settle_unrun(
                cell,
                CellStatus::Cancelled,
                CellError::new("CancelledError", "the cell was cancelled before it ran"),
            );
            return true;
        }
        let is_running = self.active_cell() == Some(cell)
            && self.active.as_ref().is_some_and(|active| !matches!(active.phase, Phase::Finished(_)));
        if is_running {
            self.stop_active(Stop::Cancelled);
        }
        is_running
    }

    pub(crate) fn dispatch(&mut self) {
        while self.active.is_none()
            && let Some(work) = self.queue.pop_front()
        {
            let has_fresh_guest = self.guest.is_none();
            let message = match &work {
                Work::Cell { run, .. } => ToGuest::Run(run.clone()),
                Work::Request { request, .. } => ToGuest::Request(request.clone()),
            };
            self.active = Some(Active {
                work,
                phase: Phase::Sent,
                deadline: after(if has_fresh_guest { FRESH_GUEST_PATIENCE } else { MAKE_WAY_AFTER }),
                started: Instant::now(),
                duration: Duration::ZERO,
                stop: None,
                has_fresh_guest,
            });
            match self.live_guest() {
                Ok(guest) => guest.tell(&message),
                Err(error) => self.survive(Death::Other(error.to_string())),
            }
        }
    }

    fn live_guest(&mut self) -> Result<&mut Guest, EngineError> {
        let guest = match self.guest.take() {
            Some(guest) => guest,
            None => self.wake()?,
        };
        Ok(self.guest.insert(guest))
    }

    fn wake(&mut self) -> Result<Guest, EngineError> {
        let state = self.journal.head.state.clone();
        let guest = Guest::start(&*self.launcher, &state.guest, Some(HeapSource::current(&*self.journal.store)))?;
        guest.messages.stream().set_nonblocking(true)?;
        self.live_cell = state.cell;
        if !state.handles.is_empty() {
            self.journal.head.state.handles.clear();
            self.notify(format!(
                "these live handles were lost when the pad slept, crashed, or was rewound or forked: {}",
                state.handles.join(", ")
            ));
        }
        let current = self.launcher.current();
        if state.guest != current && self.journal.head.told_of_guest.replace(current.clone()) != Some(current) {
            self.notify("this pad runs on an older guest than this release's, with all of its state; `cellkeep upgrade` moves it".into());
        }
        Ok(guest)
    }
}
