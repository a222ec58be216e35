//! Going on after a death: of an earlier engine, or of this one's guest. Nothing that started is run again.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use cellkeep_disk::Disk;
use cellkeep_faults::Point;
use cellkeep_protocol::{CellError, CellNumber};
use cellkeep_snapshot::LogStore;
use cellkeep_spool::LogSpool;

use super::commit::join_notices;
use super::{Active, Pad, Phase, Ticket, Work};
use crate::guest::Death;
use crate::journal::{Journal, Outcome, output_folder, state_folder};
use crate::outputs::Outputs;
use crate::{CellStatus, EngineError, GuestLauncher};

/// One death may be bad luck.
const SUSPECT_AFTER_WAKES: u32 = 2;

impl Pad {
    pub(crate) fn open(
        disk: Arc<dyn Disk>,
        folder: &Path,
        launcher: Arc<dyn GuestLauncher>,
    ) -> Result<Self, EngineError> {
        let store = LogStore::open(disk.clone(), &state_folder(folder))?;
        let (spool, torn_output) = LogSpool::open(disk.clone(), &output_folder(folder))?;
        let torn = [store.torn_tail().cloned(), torn_output];
        let mut journal = Journal::open(Box::new(store), folder)?;
        if journal.head.state.guest.0.is_empty() {
            let reason = journal
                .store
                .damage()
                .map_or_else(|| format!("{} is damaged: it holds no pad", folder.display()), ToString::to_string);
            return Err(EngineError::Damaged(format!("{reason}, and no earlier state can be had")));
        }
        let (outputs, damaged_output) = Outputs::recover(Box::new(spool), &mut journal)?;
        let alarm = cellkeep_process::Alarm::new()?;
        let mut pad = Self {
            disk,
            folder: folder.to_owned(),
            calls: super::calls::Calls::new(alarm.clone()),
            alarm,
            driver_waits_for: Default::default(),
            compactor: Default::default(),
            is_saving: false,
            outputs,
            live_cell: journal.head.state.cell,
            journal,
            launcher,
            guest: None,
            queue: VecDeque::new(),
            active: None,
            answers: HashMap::new(),
            last_ticket: Ticket(0),
            handles: Vec::new(),
            arrivals_are_durable: true,
            last_work_ended: Instant::now(),
            has_news: false,
            is_stopping: false,
        };
        pad.sweep();
        torn.into_iter()
            .flatten()
            .for_each(|tail| pad.notify(format!("{tail}; nothing that was acknowledged was in it")));
        if let Some(damage) = damaged_output {
            pad.notify(format!("{damage}, so the last output before the crash is lost"));
        }
        Point::LogsRecovered.reach();
        pad.settle_orphaned_cells()?;
        Ok(pad)
    }

    /// Cells that an earlier engine took in and never answered.
    fn settle_orphaned_cells(&mut self) -> Result<(), EngineError> {
        let head = &self.journal.head;
        let mut orphans = Vec::new();
        for cell in (head.settled_through.0 + 1..=head.last_cell.0).map(CellNumber) {
            if self.journal.get::<Outcome>(cell)?.is_none() {
                orphans.push(cell);
            }
        }
        let Some((&first, queued)) = orphans.split_first() else { return Ok(()) };
        let held = self.journal.head.state.describe();
        let mut notice = format!("cell {first} was cut off by a crash and will not run again; the pad holds {held}");
        let is_hidden = self.journal.store.damage().is_some();
        match queued {
            _ if is_hidden => notice = format!("damage hides how cell {first} and any later ones ended"),
            [] => {}
            [only] => notice += &format!("; cell {only} was queued behind it and never ran"),
            [second, .., last] => notice += &format!("; cells {second} to {last} were queued behind it and never ran"),
        }
        for &cell in &orphans {
            let message = if is_hidden {
                "the record of how the cell ended is damaged"
            } else if cell == first {
                "the pad's keeper died before the cell had ended"
            } else {
                "the pad's keeper died before the cell could run"
            };
            let outcome = Outcome {
                error: Some(CellError::new("CrashError", message)),
                notice: join_notices(std::slice::from_ref(&notice)),
                ..self.blank_outcome(cell, CellStatus::Crashed)
            };
            self.record(cell, &outcome);
        }
        self.notify(notice);
        self.mention_calls(first);
        // A new root would bury the damage, which only a rewind may leave behind.
        if !is_hidden {
            self.sync_outcomes();
        }
        Ok(())
    }

    /// Ends the guest and all that it started, and drops what it had not finished saving.
    pub(crate) fn end_guest(&mut self) -> Option<Death> {
        let death = self.guest.take()?.end();
        self.sweep();
        self.handles.clear();
        self.calls.abandon(None);
        self.is_saving = false;
        let current = self.journal.store.current();
        self.journal.store.stage_checkpoint(current);
        let running = self.active_cell();
        self.outputs.close_all(&mut self.journal, running);
        self.stop_cells_whose_output_failed();
        self.has_news = true;
        Some(death)
    }

    /// Ends processes that have outlived their guest.
    fn sweep(&mut self) {
        if let Some(mark) = self.journal.head.tree_mark.take() {
            cellkeep_process::end_marked(&mark);
        }
    }

    /// Accounts for a guest that has gone. The next work wakes another from the last checkpoint.
    pub(super) fn survive(&mut self, death: Death) {
        let held = self.journal.head.state.describe();
        if self.live_cell != self.journal.head.state.cell {
            self.notify(format!(
                "the unsaved changes up to cell {} were lost with the guest; the pad holds {held}",
                self.live_cell
            ));
            self.live_cell = self.journal.head.state.cell;
        }
        let is_failed_wake =
            self.active.as_ref().is_some_and(|active| active.has_fresh_guest) && matches!(death, Death::Other(_));
        self.journal.head.failed_wakes += u32::from(is_failed_wake);
        let reason = match (death, self.journal.head.failed_wakes) {
            (Death::NoHeap(reason), _) => format!("{reason}; {}", self.what_can_be_had()),
            (Death::Other(ending), wakes @ SUSPECT_AFTER_WAKES..) => format!(
                "the guest died ({ending}), as it has each of the last {wakes} times that it woke; if the cells are not the cause, {}",
                self.what_can_be_had()
            ),
            (Death::Other(ending), _) => format!("the guest died ({ending})"),
        };
        let Some(Active { work, phase, stop, started, has_fresh_guest, .. }) = self.active.take() else {
            if !self.journal.head.state.handles.is_empty() {
                self.notify(format!("between cells, {reason}"));
            }
            return;
        };
        let has_started = !matches!(phase, Phase::Sent | Phase::MakingWay);
        match work {
            work if !has_started && !has_fresh_guest && stop.is_none() => {
                self.notify(format!("between cells, {reason}; the pad holds {held}"));
                self.queue.push_front(work);
            }
            Work::Request { ticket, .. } => drop(self.answers.insert(ticket, Err(EngineError::Guest(reason)))),
            Work::Cell { run, .. } => {
                let notice = format!("cell {} was not saved, because {reason}; the pad holds {held}", run.cell);
                let (status, error) = stop.map_or_else(
                    || (CellStatus::Crashed, CellError::new("CrashError", reason)),
                    |stop| stop.verdict(None),
                );
                self.mention_calls(run.cell);
                let mut notices = self.take_notices();
                notices.retain(|earlier| !earlier.contains("was not saved, because"));
                notices.push(notice.clone());
                let outcome = Outcome {
                    error: Some(error),
                    notice: join_notices(&notices),
                    duration_ms: started.elapsed().as_micros() as f64 / 1000.0,
                    ..self.blank_outcome(run.cell, status)
                };
                self.record(run.cell, &outcome);
                self.notify(notice);
                self.sync_outcomes();
            }
        }
        self.has_news = true;
    }
}
