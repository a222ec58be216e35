//! How a cell ends: by itself, or because it is stopped.

use std::io;

use cellkeep_protocol::{CellError, CellNumber, Ending, FromGuest};
use serde::Deserialize;

use super::Session;
use crate::OpValue;
use crate::heap::meter;
use crate::quickjs::{Thrown, Value};
use crate::tasks::{Cause, NO_CELL};

const HOPELESS_AWAIT: &str =
    "the cell awaits a promise that nothing can settle: no timer or operation that could do so is left";

/// What `pollCell` in `js/cells.js` says of a cell that has ended.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Outcome {
    result: Option<String>,
    error: Option<CellError>,
    hopeless: bool,
    out_of_memory: bool,
}

impl Session {
    /// The running cell's ending, if it has come. Printing its result runs its code, so it can be stopped here too.
    pub(super) fn poll_cell(&mut self, cell: CellNumber) -> Option<Ending> {
        self.host.tasks.enter(cell);
        let can_go_on = Value::boolean(self.host.handles.borrow().any_will_call_back());
        let polled = self.realm.call_entry_point("pollCell", &[can_go_on, Value::boolean(meter::has_refused())]);
        let outcome = match polled.and_then(|outcome| self.realm.copy_out(&outcome)) {
            Ok(outcome) => outcome.read::<Option<Outcome>>().ok().flatten()?,
            Err(thrown) => {
                self.report_uncaught(Err(thrown));
                Outcome { out_of_memory: true, ..Outcome::default() }
            }
        };
        self.run_jobs();
        if outcome.hopeless || outcome.out_of_memory {
            self.host.tasks.stop(cell, if outcome.hopeless { Cause::HopelessAwait } else { Cause::OutOfMemory });
            return None;
        }
        Some(outcome.error.map_or(Ending::Value(outcome.result), Ending::Error))
    }

    /// Ends the handles of newly stopped cells, and returns the running cell's ending if it is one of them.
    pub(super) fn clear_stopped_cells(&mut self) -> Option<Ending> {
        self.host.tasks.enter(NO_CELL);
        if self.host.tasks.has_stopping() {
            meter::set_limit(self.memory_bytes);
            // An async generator that is interrupted leaves the exception pending.
            self.realm.catch(Thrown);
        }
        let mut ending = None;
        for (cell, cause) in self.host.tasks.take_stopping() {
            self.host.link.borrow_mut().queue(&FromGuest::Abandoned(cell));
            let closed = OpValue::from_iter(self.host.handles.borrow_mut().close_all_of(cell));
            if let Ok(closed) = self.realm.copy_in(closed).map_err(|thrown| self.realm.catch(thrown)) {
                self.ask::<()>("forgetHandles", &[closed]);
            }
            let is_running = self.host.tasks.running() == Some(cell);
            let place = self
                .interruption
                .take_if(|_| is_running)
                .and_then(|error| self.ask::<CellError>("describeError", &[error]))
                .or_else(|| is_running.then(|| self.ask("placeOfAwait", &[])).flatten());
            let error = match cause {
                Cause::Fatal => {
                    place.clone().or_else(|| Some(CellError::new("InternalError", "it broke a limit of QuickJS's")))
                }
                Cause::Ordered | Cause::Exit(0) => None,
                Cause::OutOfMemory => Some(self.out_of_memory()),
                Cause::Exit(code) => Some(CellError::new("ExitError", format!("process.exit({code}) was called"))),
                Cause::HopelessAwait => Some(CellError::new("UnsettledAwaitError", HOPELESS_AWAIT)),
                Cause::Hog => Some(CellError::new("Error", "it kept running and would not make way for another cell")),
            };
            if is_running {
                ending = Some(match error {
                    Some(CellError { name, message, .. }) => {
                        Ending::Error(CellError { name, message, ..place.unwrap_or_default() })
                    }
                    None if cause == Cause::Ordered => Ending::Stopped(place),
                    None => Ending::Value(None),
                });
            } else if let Some(error) = error {
                let notice = format!("the background work of cell {cell} was stopped: {}", error.message);
                self.host.link.borrow_mut().queue(&FromGuest::Notice(notice));
            }
        }
        ending
    }

    pub(super) fn out_of_memory(&self) -> CellError {
        let mebibytes = self.memory_bytes as f64 / f64::from(1 << 20);
        let message = format!(
            "the pad needs more than its memory limit of {mebibytes:.0} MiB; drop a large variable or raise the limit"
        );
        CellError::new("OutOfMemoryError", message)
    }

    pub(super) fn finish(&mut self, ending: Ending) -> io::Result<()> {
        self.host.tasks.set_running(None);
        self.interruption = None;
        self.ask::<()>("endCell", &[]);
        self.host.link.borrow_mut().queue(&FromGuest::Finished(ending, self.cell_started.elapsed()));
        self.save()
    }
}
