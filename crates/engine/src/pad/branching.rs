//! Going back to an earlier state, in this pad or in a new one.

use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, LogError, make_folder_atomically};
use cellkeep_faults::Point;
use cellkeep_protocol::CellNumber;
use cellkeep_snapshot::{Checkpoint, LogStore, StoreReader};

use super::Pad;
use crate::EngineError;
use crate::journal::{Journal, Outcome, Printed, State, output_folder, state_folder};
use crate::library::MARKER_PREFIX;
use crate::pager::HeapSource;

const REWOUND: &str = "since then the pad was rewound, and holds the state after cell";

impl Pad {
    /// Returns the pad to its state after a cell, and gives the handles that this ended.
    pub(crate) fn rewind(&mut self, cell: CellNumber) -> Result<Vec<String>, EngineError> {
        if self.is_stopping {
            return Err(EngineError::Stopped);
        }
        self.ensure_idle()?;
        let (state, checkpoint) = self.state_after(cell)?;
        let ended = self.handles.clone();
        self.end_guest();
        self.journal.head.failed_wakes = 0;
        self.journal.store.stage_checkpoint(checkpoint);
        Point::RewindStaged.reach();
        let committed = self.journal.commit_state(state, None);
        self.live_cell = self.journal.head.state.cell;
        committed?;
        // What waits to be told may name the state that the pad held before.
        if !self.journal.head.notices.is_empty() {
            self.journal.head.notices.retain(|notice| !notice.starts_with(REWOUND));
            self.notify(format!("{REWOUND} {cell}"));
            self.sync_outcomes();
        }
        Ok(ended)
    }

    pub(super) fn ensure_idle(&self) -> Result<(), EngineError> {
        if self.is_busy() {
            let what = self
                .unsettled_cells()
                .next()
                .map_or("the pad is busy".into(), |cell| format!("cell {cell} is running"));
            return Err(EngineError::Refused(format!("{what}; wait for it or cancel it first")));
        }
        Ok(())
    }

    /// Makes a pad in `target` with the state after that cell, or else the last that was saved, and
    /// the history up to there. Returns the cell.
    pub(crate) fn fork(&mut self, at: Option<CellNumber>, target: &Path) -> Result<CellNumber, EngineError> {
        if at.is_none() {
            self.ensure_open()?;
        }
        let current = (self.journal.head.state.clone(), self.journal.store.current());
        let (state, checkpoint) = at.map_or(Ok(current), |cell| self.state_after(cell))?;
        if self.journal.store.damage().is_none() {
            self.journal.with_head().sync_tables()?;
        }
        let (cell, disk) = (state.cell, self.disk.clone());
        make_folder_atomically(&*disk, target, |draft| {
            self.share_files(&disk, draft)?;
            Point::ForkLinked.reach();
            let mut journal = Journal::open(Box::new(LogStore::open(disk.clone(), &state_folder(draft))?), draft)?;
            journal.remove_cells(cell.0 + 1..u64::MAX)?;
            for later in journal.cells::<Printed>()?.into_iter().filter(|&printer| printer > cell) {
                journal.remove::<Printed>(later);
            }
            journal.start_branch(state, self.outputs.spool.committed())?;
            journal.store.stage_checkpoint(checkpoint);
            Ok::<_, EngineError>(journal.with_head().commit(None)?)
        })?;
        Ok(cell)
    }

    fn share_files(&self, disk: &Arc<dyn Disk>, draft: &Path) -> Result<(), EngineError> {
        let names = disk.list(&self.folder).map_err(LogError::at(&self.folder))?;
        // Making the state's folder syncs these names too.
        for marker in names.iter().filter(|name| name.starts_with(MARKER_PREFIX)).map(|name| draft.join(name)) {
            disk.create(&marker).map_err(LogError::at(&marker))?;
        }
        StoreReader::fork_folder(disk.clone(), &state_folder(&self.folder), &state_folder(draft))?;
        Ok(self.outputs.spool.reader().fork(self.outputs.spool.committed(), &output_folder(draft))?)
    }

    fn state_after(&mut self, cell: CellNumber) -> Result<(State, Checkpoint), EngineError> {
        self.journal.ensure_kept(cell)?;
        let Some(outcome) = self.journal.get::<Outcome>(cell)? else {
            let is_running = self.unsettled_cells().any(|unsettled| unsettled == cell);
            return Err(if is_running {
                EngineError::Refused(format!("cell {cell} has not ended yet"))
            } else {
                EngineError::NoSuchCell(cell)
            });
        };
        outcome.state.zip(self.journal.store.labelled(cell.0)?).ok_or_else(|| {
            EngineError::Refused(format!(
                "cell {cell} left no state of its own; it started from that of cell {}",
                outcome.parent
            ))
        })
    }

    /// Names the newest cell whose checkpoint is not the current one, and can be read whole.
    pub(super) fn what_can_be_had(&mut self) -> String {
        let (head, current) = (&self.journal.head, self.journal.store.current());
        let (held, cells) = (head.state.cell, head.expired_through.0 + 1..=head.last_cell.0);
        let mut reader = self.journal.store.chunk_reader();
        let is_whole = |&cell: &u64| {
            let checkpoint = self.journal.store.labelled(cell).ok().flatten().filter(|&other| other != current);
            let is_readable = |checkpoint| reader.read(checkpoint, 0..u32::MAX, &mut |_, _| ()).is_ok();
            // A state that kills its guest is not cured by dropping only what timers added to it.
            (cell != held.0 || self.journal.head.failed_wakes == 0) && checkpoint.is_some_and(is_readable)
        };
        match cells.rev().find(is_whole) {
            Some(cell) => format!("the state after cell {cell} is whole, and `cellkeep rewind {cell}` returns to it"),
            None => "no other recent state is whole, but the cells' code and output can still be read".to_owned(),
        }
    }

    /// Points the live guest's faults at the current checkpoint, so that the one it woke from can go.
    pub(super) fn refresh_heap_source(&mut self) {
        if let Some(guest) = &self.guest {
            guest.pager.read_from(HeapSource::current(&*self.journal.store));
        }
    }
}
