//! Keeping the store bounded: old cells expire, and a thread gives their room back beside later cells.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use cellkeep_disk::LogError;
use cellkeep_protocol::CellNumber;
use cellkeep_snapshot::Usage;

use super::Pad;
use crate::journal::{Outcome, Printed};
use crate::library::MARKER_PREFIX;
use crate::{EngineError, GuestLibrary, Retention};

/// A compaction reads all that is live, so it waits for a quarter of that in garbage, and for this much at least.
const LEAST_GARBAGE_BYTES: u64 = 4 << 20;

/// The garbage is weighed once in this many cells, unless they have written much.
const CELLS_BETWEEN_CHECKS: u64 = 4;

#[derive(Debug, Default)]
pub(super) struct Compactor {
    thread: Option<JoinHandle<Result<Usage, EngineError>>>,
    is_done: Arc<AtomicBool>,
    /// The pad's churn when the running compaction began, and the part of it that has expired.
    started_at: (u64, u64),
    checked_through: CellNumber,
    /// Whether cells have expired for the budget's sake, and wait to be removed.
    is_overdue: bool,
}

impl Pad {
    pub(crate) fn set_retention(&mut self, retention: Retention) {
        self.journal.head.retention = retention;
        self.expire_by_count();
    }

    pub(super) fn expire_by_count(&mut self) {
        let head = &mut self.journal.head;
        let oldest_gone = head.settled_through.0.saturating_sub(head.retention.cells.max(1));
        head.expired_through = head.expired_through.max(CellNumber(oldest_gone));
    }

    /// Takes in a finished compaction, and starts one that is due.
    pub(super) fn tend_store(&mut self) {
        if self.compactor.is_done.load(Ordering::Acquire) {
            self.finish_compaction();
        }
        let may_start = self.compactor.thread.is_none() && !self.is_saving && self.journal.store.damage().is_none();
        if may_start && let Some(expired_churn) = self.compaction_due() {
            self.compactor.started_at = (self.journal.head.churn_bytes, expired_churn);
            self.compactor.is_overdue = false;
            if let Err(error) = self.start_compaction() {
                self.compaction_ended(Err(error));
            }
        }
    }

    /// Waits for the compaction, if one is running.
    pub(crate) fn finish_compaction(&mut self) {
        if let Some(thread) = self.compactor.thread.take() {
            self.compactor.is_done = Arc::default();
            self.compaction_ended(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }

    /// If a compaction is worth its cost, the churn whose garbage it will take away.
    fn compaction_due(&mut self) -> Option<u64> {
        let head = &self.journal.head;
        let (last, first_kept) = (head.compaction, CellNumber(head.expired_through.0 + 1));
        let must_weigh = self.compactor.is_overdue
            || head.churn_bytes - last.churn_bytes >= (head.retention.budget_bytes / 4).max(LEAST_GARBAGE_BYTES);
        if !must_weigh
            && (first_kept.0 == 1 || head.expired_through.0 < self.compactor.checked_through.0 + CELLS_BETWEEN_CHECKS)
        {
            return None;
        }
        self.compactor.checked_through = head.expired_through;
        // What a cell overwrites or frees is garbage once every cell before it has expired.
        let first_outcome = self.journal.get::<Outcome>(first_kept).ok().flatten().filter(|_| first_kept.0 > 1);
        let expired_churn = first_outcome.map_or(0, |outcome| outcome.churn_bytes).max(last.expired_churn_bytes);
        let is_worth_it = expired_churn - last.expired_churn_bytes >= (last.live_bytes / 4).max(LEAST_GARBAGE_BYTES);
        (must_weigh || is_worth_it).then_some(expired_churn)
    }

    fn start_compaction(&mut self) -> Result<(), EngineError> {
        let expired = self.journal.head.expired_through;
        self.remove_calls(0..expired.0 + 1)?;
        self.journal.remove_cells(0..expired.0 + 1)?;
        let mut output_from = self.journal.head.output;
        for cell in self.journal.cells::<Printed>()? {
            match self.journal.printed(cell)? {
                Some(printed) => output_from = output_from.min(printed.from),
                None => self.journal.remove::<Printed>(cell),
            }
        }
        let compaction = self.journal.with_head().compaction()?;
        self.release_old_guests()?;
        let (mut output, alarm, is_done) =
            (self.outputs.spool.reader(), self.alarm.clone(), self.compactor.is_done.clone());
        let compact = move || {
            let outcome =
                output.discard_before(output_from).map_err(EngineError::from).and_then(|()| Ok(compaction.run()?));
            is_done.store(true, Ordering::Release);
            alarm.ring();
            outcome
        };
        self.compactor.thread = Some(std::thread::Builder::new().name("compactor".into()).spawn(compact)?);
        Ok(())
    }

    /// Call this only when the removal of expired cells is durable.
    fn release_old_guests(&mut self) -> Result<(), EngineError> {
        // The release's own guest stays, since an upgrade to it may be under way.
        let mut needed = BTreeSet::from([self.journal.head.state.guest.clone(), self.launcher.current()]);
        let markers = self.disk.list(&self.folder)?.iter().filter(|name| name.starts_with(MARKER_PREFIX)).count();
        if markers > 1 {
            for cell in self.journal.cells::<Outcome>()? {
                needed.extend(
                    self.journal.get::<Outcome>(cell)?.and_then(|outcome| outcome.state).map(|state| state.guest),
                );
            }
            GuestLibrary::release_for(&*self.disk, &self.folder, &needed)?;
        }
        Ok(())
    }

    /// Even a failed one counts as done, so that the next waits for new garbage.
    fn compaction_ended(&mut self, outcome: Result<Usage, EngineError>) {
        let last = &mut self.journal.head.compaction;
        (last.churn_bytes, last.expired_churn_bytes) = self.compactor.started_at;
        let outcome = outcome.and_then(|usage| {
            self.journal.head.compaction.live_bytes = usage.live_bytes;
            Ok(self.expire_by_size(&usage)?)
        });
        if let Err(error) = outcome {
            self.notify(format!(
                "old history could not be cleared from the store ({error}); `cellkeep check` may say more"
            ));
        }
        self.journal.store.close_files();
        self.refresh_heap_source();
        self.sync_outcomes();
    }

    /// Lets the oldest cells go until the rest fit the budget. The latest stays, whatever it takes.
    fn expire_by_size(&mut self, usage: &Usage) -> Result<(), LogError> {
        let (head, mut bytes) = (&self.journal.head, 0);
        let (budget_bytes, latest) = (head.retention.budget_bytes, head.settled_through.0);
        let mut labels = usage.label_bytes.iter().peekable();
        for cell in (head.expired_through.0 + 1..latest).rev() {
            while let Some((_, label_bytes)) = labels.next_if(|&&(label, _)| label >= cell) {
                bytes += label_bytes;
            }
            bytes += self.journal.printed(CellNumber(cell))?.map_or(0, |printed| printed.extent.bytes);
            if bytes > budget_bytes {
                (self.journal.head.expired_through, self.compactor.is_overdue) = (CellNumber(cell), true);
                break;
            }
        }
        Ok(())
    }
}
