//! Ending work: first the output's sync, then one commit of the heap and the outcome, then the answer.

use std::time::{Duration, Instant};

use cellkeep_disk::LogError;
use cellkeep_faults::Point;
use cellkeep_protocol::{CellError, CellNumber, Ending, ToGuest, Transport};

use super::{Active, Pad, Phase, Stop, Work};
use crate::journal::{Outcome, State};
use crate::{CellStatus, EngineError};

impl Stop {
    pub(super) fn verdict(&self, place: Option<CellError>) -> (CellStatus, CellError) {
        let (status, name, message) = match self {
            Self::Cancelled => (CellStatus::Cancelled, "CancelledError", "the cell was cancelled".to_owned()),
            Self::TimedOut(timeout) => {
                let message =
                    format!("the cell was stopped at its time limit of {}", humantime::format_duration(*timeout));
                (CellStatus::Timeout, "TimeoutError", message)
            }
            Self::Output(failure) if failure.is_quota => {
                (CellStatus::Error, "OutputQuotaError", failure.reason.clone())
            }
            Self::Output(failure) => (CellStatus::Error, "OutputError", failure.reason.clone()),
        };
        (status, CellError { name: name.to_owned(), message, ..place.unwrap_or_default() })
    }
}

pub(super) fn join_notices(notices: &[String]) -> Option<String> {
    (!notices.is_empty()).then(|| format!("[scratchpad] {}", notices.join("; ")))
}

impl Pad {
    /// The guest has sent a whole save: of a cell, of a request, or of what its timers did.
    pub(super) fn commit(&mut self, handles: Vec<String>) {
        let running = self.active_cell();
        self.outputs.close_all(&mut self.journal, running);
        Point::OutputClosed.reach();
        self.stop_cells_whose_output_failed();
        self.handles = handles;
        (self.has_news, self.is_saving) = (true, false);
        self.journal.head.churn_bytes += self.journal.store.take_churn_bytes();

        let committed =
            match self.active.take_if(|active| matches!(active.phase, Phase::Finished(_) | Phase::Answered(_))) {
                Some(Active {
                    work: Work::Cell { run, .. }, phase: Phase::Finished(ending), stop, duration, ..
                }) => self.commit_cell(run.cell, ending, stop, duration),
                Some(Active { work: Work::Request { ticket, .. }, phase: Phase::Answered(answer), .. }) => {
                    let committed = self.commit_heap(None);
                    let is_committed = committed.is_ok();
                    self.answers
                        .insert(ticket, committed.map_err(EngineError::from).and(answer.map_err(EngineError::Refused)));
                    is_committed
                }
                _ => {
                    let committed = self.commit_heap(None);
                    committed
                        .map_err(|error| {
                            self.notify(format!("what timers changed between cells could not be saved: {error}"))
                        })
                        .is_ok()
                }
            };
        Point::CommitSynced.reach();
        self.refresh_heap_source();
        if let Some(guest) = &mut self.guest {
            // It goes out at the next step, after the caller has been told.
            let _ = guest.messages.queue(&ToGuest::Confirm { committed });
        }
    }

    fn commit_cell(&mut self, cell: CellNumber, ending: Ending, stop: Option<Stop>, duration: Duration) -> bool {
        let (status, result, error) = match (ending, stop) {
            (Ending::Value(result), None) => (CellStatus::Ok, result, None),
            (Ending::Error(error), None) => (CellStatus::Error, None, Some(error)),
            (ending, stop) => {
                let place = if let Ending::Stopped(place) = ending { place } else { None };
                let (status, error) = stop.unwrap_or(Stop::Cancelled).verdict(place);
                (status, None, Some(error))
            }
        };
        (self.live_cell, self.journal.head.failed_wakes) = (cell, 0);
        if matches!(status, CellStatus::Cancelled | CellStatus::Timeout) {
            self.mention_calls(cell);
        }
        let mut notices = self.take_notices();
        let mut outcome = Outcome {
            result,
            error,
            saved: true,
            notice: join_notices(&notices),
            duration_ms: duration.as_micros() as f64 / 1000.0,
            state: Some(self.live_state()),
            ..self.blank_outcome(cell, status)
        };
        self.record(cell, &outcome);
        let Err(error) = self.commit_heap(Some(cell)) else { return true };
        notices.push(format!(
            "the state that cell {cell} left could not be saved ({error}); it is in memory only, and on disk the pad holds {} until a later save succeeds",
            self.journal.head.state.describe()
        ));
        (outcome.saved, outcome.state, outcome.notice) = (false, None, join_notices(&notices));
        self.record(cell, &outcome);
        self.sync_outcomes();
        false
    }

    fn live_state(&self) -> State {
        State { cell: self.live_cell, guest: self.journal.head.state.guest.clone(), handles: self.handles.clone() }
    }

    fn commit_heap(&mut self, label: Option<CellNumber>) -> Result<(), LogError> {
        self.journal.commit_state(self.live_state(), label.map(|cell| cell.0))?;
        self.arrivals_are_durable = true;
        Ok(())
    }

    /// Gives an outcome to a cell that changed nothing, because it never ran.
    pub(super) fn settle_unrun(&mut self, cell: CellNumber, status: CellStatus, error: CellError) {
        let outcome = Outcome { error: Some(error), saved: true, ..self.blank_outcome(cell, status) };
        self.record(cell, &outcome);
        self.sync_outcomes();
    }

    /// An outcome without a checkpoint is kept in memory if the disk refuses it, and goes out with the next write.
    pub(super) fn sync_outcomes(&mut self) {
        self.arrivals_are_durable = false;
        let _ = self.sync_arrivals();
    }

    pub(super) fn blank_outcome(&mut self, cell: CellNumber, status: CellStatus) -> Outcome {
        let output = self.journal.printed(cell).ok().map(|printed| printed.unwrap_or_default().extent);
        let parent = self.journal.head.state.cell;
        Outcome {
            status,
            result: None,
            error: None,
            saved: false,
            notice: None,
            duration_ms: 0.0,
            output,
            parent,
            state: None,
            churn_bytes: self.journal.head.churn_bytes,
        }
    }

    /// The cell must be neither queued nor active any more.
    pub(super) fn record(&mut self, cell: CellNumber, outcome: &Outcome) {
        self.journal.put(cell, outcome);
        let first_unsettled = self.unsettled_cells().next();
        self.journal.head.settled_through =
            first_unsettled.map_or(self.journal.head.last_cell, |first| CellNumber(first.0 - 1));
        self.expire_by_count();
        (self.has_news, self.last_work_ended) = (true, Instant::now());
    }

    pub(super) fn take_notices(&mut self) -> Vec<String> {
        const MOST_NAMED: usize = 10;
        let mut notices = std::mem::take(&mut self.journal.head.notices);
        let late = std::mem::take(&mut self.journal.head.late_output);
        for (cell, cursor) in late.iter().take(MOST_NAMED) {
            notices.push(format!(
                "cell {cell} has printed more since it ended (`cellkeep output {cell} --after {cursor}`)"
            ));
        }
        notices.extend((late.len() > MOST_NAMED).then(|| format!("so have {} later cells", late.len() - MOST_NAMED)));
        notices
    }
}
