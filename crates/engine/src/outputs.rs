//! The output of a pad's cells: one spool, with a channel for each cell, accounted for in the journal.

use std::collections::BTreeMap;

use cellkeep_disk::Damage;
use cellkeep_faults::Point;
use cellkeep_protocol::CellNumber;
use cellkeep_spool::{Channel, Spool, SpoolError, Stream};

use crate::EngineError;
use crate::journal::{Arrival, Journal, Printed};

/// A cell whose output has just ended for good.
#[derive(Debug, Clone)]
pub(crate) struct OutputFailure {
    pub(crate) cell: CellNumber,
    pub(crate) is_quota: bool,
    pub(crate) reason: String,
}

#[derive(Debug, Default)]
struct OpenChannel {
    /// As the journal has it, but for `has_ended`.
    record: Printed,
    has_unpublished: bool,
}

#[derive(Debug)]
pub(crate) struct Outputs {
    pub(crate) spool: Box<dyn Spool>,
    /// The cells that have printed since the last save.
    open: BTreeMap<CellNumber, OpenChannel>,
    failures: Vec<OutputFailure>,
}

impl Outputs {
    /// Credits each cell with the output that it published after the journal's last write.
    /// Damage there is returned, and costs only that output.
    pub(crate) fn recover(spool: Box<dyn Spool>, journal: &mut Journal) -> Result<(Self, Option<Damage>), EngineError> {
        let (uncredited, mut damage) = (journal.head.output..spool.committed(), None);
        if !uncredited.is_empty() {
            let extents;
            (extents, damage) = spool.reader().published_since(uncredited.start)?;
            // A cell whose start was not durable never had its output published.
            for (Channel(cell), later) in extents {
                if cell <= journal.head.last_cell.0 {
                    let known = journal.printed_or_new(CellNumber(cell))?;
                    journal.put(CellNumber(cell), &Printed { extent: known.extent.through(later), ..known });
                    if cell <= journal.head.settled_through.0 {
                        journal.head.late_output.entry(CellNumber(cell)).or_insert(known.extent.cursor);
                    }
                }
            }
            // Whose it was cannot be known, but the cell that was cut off must not seem to have printed all that it shows.
            let cut_off = CellNumber(journal.head.settled_through.0 + 1);
            if damage.is_some() && cut_off <= journal.head.last_cell {
                let known = journal.printed_or_new(cut_off)?;
                journal.put(cut_off, &Printed { extent: known.extent.through_damage(uncredited), ..known });
            }
            journal.head.output = spool.committed();
        }
        Ok((Self { spool, open: BTreeMap::new(), failures: Vec::new() }, damage))
    }

    pub(crate) fn receive(&mut self, journal: &mut Journal, cell: CellNumber, stream: Stream, bytes: &[u8]) {
        if !self.open.contains_key(&cell) {
            let opened = self.open_channel(journal, cell);
            self.open.entry(cell).or_default();
            self.check(cell, opened);
        }
        if let Some(open) = self.open.get_mut(&cell).filter(|open| !open.record.has_ended) {
            open.has_unpublished = true;
            let received = self.spool.receive(Channel(cell.0), stream, bytes);
            self.check(cell, received);
        }
    }

    /// Commits what is framed. Output of any cell but `running` is late.
    pub(crate) fn publish(&mut self, journal: &mut Journal, running: Option<CellNumber>) {
        let committed = self.spool.commit();
        let mut failed = Vec::new();
        for (&cell, open) in &mut self.open {
            if std::mem::take(&mut open.has_unpublished) && committed.is_err() {
                failed.push(cell);
            }
            let extent = self.spool.published(Channel(cell.0));
            if extent.bytes > open.record.extent.bytes {
                Point::OutputSynced.reach();
                if Some(cell) != running {
                    journal.head.late_output.entry(cell).or_insert(open.record.extent.cursor);
                }
                journal.head.churn_bytes += extent.bytes - open.record.extent.bytes;
                open.record.extent = extent;
                journal.put(cell, &open.record);
            }
        }
        journal.head.output = self.spool.committed().max(journal.head.output);
        if let Err(error) = committed {
            failed.into_iter().for_each(|cell| self.fail(cell, &error));
        }
    }

    /// Commits everything, unfinished lines too, and closes every channel.
    pub(crate) fn close_all(&mut self, journal: &mut Journal, running: Option<CellNumber>) {
        let live: Vec<_> = self.open.iter().filter(|(_, open)| !open.record.has_ended).map(|(&cell, _)| cell).collect();
        for cell in live {
            let before = self.spool.uncommitted_bytes();
            let ended = Stream::BOTH.into_iter().try_for_each(|stream| self.spool.end_line(Channel(cell.0), stream));
            self.open.entry(cell).or_default().has_unpublished |= self.spool.uncommitted_bytes() > before;
            self.check(cell, ended);
        }
        self.publish(journal, running);
        for (cell, open) in std::mem::take(&mut self.open) {
            self.spool.close_channel(Channel(cell.0));
            if open.record.has_ended && open.record.extent.bytes > 0 {
                journal.put(cell, &open.record);
            }
        }
    }

    pub(crate) fn take_failures(&mut self) -> Vec<OutputFailure> {
        std::mem::take(&mut self.failures)
    }

    fn open_channel(&mut self, journal: &mut Journal, cell: CellNumber) -> Result<(), SpoolError> {
        let record = journal.printed_or_new(cell)?;
        self.open.insert(cell, OpenChannel { record, has_unpublished: false });
        let quota_bytes =
            journal.get::<Arrival>(cell)?.map_or(cellkeep_spool::DEFAULT_QUOTA_BYTES, |arrival| arrival.quota_bytes);
        self.spool.open_channel(Channel(cell.0), record.extent, quota_bytes);
        Ok(())
    }

    fn check(&mut self, cell: CellNumber, outcome: Result<(), SpoolError>) {
        if let Err(error) = outcome {
            self.fail(cell, &error);
        }
    }

    fn fail(&mut self, cell: CellNumber, error: &SpoolError) {
        if !std::mem::replace(&mut self.open.entry(cell).or_default().record.has_ended, true) {
            let is_quota = matches!(error, SpoolError::Quota(_));
            let reason = if is_quota { error.to_string() } else { format!("the output could not be stored: {error}") };
            self.failures.push(OutputFailure { cell, is_quota, reason });
        }
    }
}
