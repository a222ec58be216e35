//! Reading published output, from any cursor.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Damage, Disk, LogError, LogReader, Position, Record};

use crate::batch::Batch;
use crate::entries::measure;
use crate::{Channel, Extent, FORMAT, OutputCursor, Page, Piece, SpoolError};

/// Reads a spool, from any process. It never writes, and never slows the writer.
#[derive(Debug, Clone)]
pub struct SpoolReader {
    log: LogReader,
}

impl SpoolReader {
    /// A reader of the spool in `folder`.
    pub fn new(disk: Arc<dyn Disk>, folder: &Path) -> Self {
        Self::on(LogReader::new(disk, folder, FORMAT))
    }

    pub(crate) fn on(log: LogReader) -> Self {
        Self { log }
    }

    /// What a channel has published. This reads only the channel's last batch, and the headers of
    /// other channels' later ones, so it costs the same for a channel of any size.
    pub fn published(&mut self, channel: Channel) -> Result<Extent, SpoolError> {
        let end = self.log.committed()?;
        Ok(self.last_batch(channel, Position::START, end)?.unwrap_or_default())
    }

    /// What each channel has published after `position`, which is a past [`Spool::committed`](crate::Spool::committed).
    /// It stops at the first damage, and returns that too.
    pub fn published_since(
        &mut self,
        mut position: Position,
    ) -> Result<(BTreeMap<Channel, Extent>, Option<Damage>), SpoolError> {
        let (mut extents, end) = (BTreeMap::<Channel, Extent>::new(), self.log.committed()?);
        let mut read_all = || {
            while let Some(record) = self.log.next(position, end)? {
                let batch = self.batch(&record)?;
                position = record.end();
                let part =
                    Extent { cursor: batch.cursor, bytes: batch.channel_bytes, start: record.position, end: position };
                let extent = extents.entry(Channel(record.tag)).or_default();
                *extent = extent.through(part);
            }
            Ok(())
        };
        match read_all() {
            Ok(()) => Ok((extents, None)),
            Err(LogError::Damaged(damage)) => Ok((extents, Some(damage))),
            Err(error) => Err(error.into()),
        }
    }

    /// Starts to read the entries that follow `after`, at a cost that does not depend on the cursor.
    pub fn replay(self, channel: Channel, extent: Extent, after: OutputCursor) -> Result<Replay, SpoolError> {
        if after > extent.cursor {
            return Err(SpoolError::PastTheEnd { asked: after, end: extent.cursor });
        }
        let (position, refreshed) = (extent.end, extent.end);
        let mut replay = Replay { reader: self, channel, extent, cursor: after, position, refreshed, batch: None };
        if after < extent.cursor {
            replay.seek()?;
        }
        Ok(replay)
    }

    /// Makes a spool in `target` that shares this one's output up to `end`. See [`LogReader::fork`].
    pub fn fork(&self, end: Position, target: &Path) -> Result<(), SpoolError> {
        Ok(self.log.fork(end, target)?)
    }

    /// The channel's extent, if it has a batch in `from..before`. Where it starts is left open.
    fn last_batch(
        &mut self,
        channel: Channel,
        from: Position,
        mut before: Position,
    ) -> Result<Option<Extent>, LogError> {
        while before > from {
            match self.log.previous(before)? {
                (_, Some(damage)) => return Err(damage.into()),
                (Some(record), None) if record.tag == channel.0 => {
                    let Batch { cursor, channel_bytes: bytes, .. } = self.batch(&record)?;
                    return Ok(Some(Extent { cursor, bytes, start: Position::START, end: record.end() }));
                }
                (record, None) => before = record.map_or(from, |record| record.position),
            }
        }
        Ok(None)
    }

    /// Gives back the room of output before `position`, as far as whole files allow. No extent that starts there can be read again.
    pub fn discard_before(&mut self, position: Position) -> Result<(), SpoolError> {
        Ok(self.log.remove_segments_before(position)?)
    }

    fn batch(&mut self, record: &Record) -> Result<Batch, LogError> {
        Batch::decode(self.log.payload(record)?).ok_or_else(|| self.log.damage_at(record.position).into())
    }
}

/// A place in a channel, from which its entries are read in order.
#[derive(Debug)]
pub struct Replay {
    reader: SpoolReader,
    channel: Channel,
    extent: Extent,
    cursor: OutputCursor,
    /// Where the search for the next batch starts.
    position: Position,
    /// How far the log has been searched for later batches than the extent's.
    refreshed: Position,
    /// The unread rest of the current batch.
    batch: Option<Batch>,
}

impl Replay {
    /// The last entry that was read.
    pub fn cursor(&self) -> OutputCursor {
        self.cursor
    }

    /// Whether the extent has entries that were not yet read.
    pub fn has_more(&self) -> bool {
        self.cursor < self.extent.cursor
    }

    /// Takes in what the channel has published since, to follow it without a gap or a repeat.
    pub fn extend(&mut self, extent: Extent) {
        self.position = self.position.max(extent.start);
        self.extent = extent;
    }

    /// [`Replay::extend`] for a reader that cannot ask the writer.
    pub fn refresh(&mut self) -> Result<(), SpoolError> {
        let end = self.reader.log.committed()?;
        if let Some(extent) = self.reader.last_batch(self.channel, self.refreshed, end)? {
            self.extend(extent);
        }
        self.refreshed = end;
        Ok(())
    }

    /// The next entries of one stream, at least one and at most `limit`, or `None` at the extent's end.
    pub fn next_piece(&mut self, limit: u64) -> Result<Option<Piece>, SpoolError> {
        while self.has_more() && limit > 0 {
            let Some((batch, mut run)) =
                self.batch.as_mut().and_then(|batch| batch.runs.pop_front().map(|run| (batch, run)))
            else {
                self.load_next_batch()?;
                continue;
            };
            let to_skip = self.cursor.0 - batch.after.0;
            let rest = &batch.payload[run.range.clone()];
            let (length, count) = measure(rest, if to_skip > 0 { to_skip } else { limit });
            let (bytes, stream, after) = (&rest[..length], run.stream, batch.after);
            batch.after.0 += count;
            run.range.start += length;
            let continued = if run.range.is_empty() { run.continued } else { !bytes.ends_with(b"\n") };
            if !run.range.is_empty() {
                batch.runs.push_front(run);
            }
            if to_skip == 0 && count > 0 {
                self.cursor = batch.after;
                let (cursor, more) = (self.cursor, self.cursor < self.extent.cursor);
                return Ok(Some(Piece { after, cursor, stream, bytes: bytes.to_vec(), continued, more }));
            }
        }
        Ok(None)
    }

    /// The next `limit` entries, or all that are left.
    pub fn page(&mut self, limit: u64) -> Result<Page, SpoolError> {
        let mut entries = Vec::new();
        while let Some(piece) = self.next_piece(limit - entries.len() as u64)? {
            entries.extend(piece.entries());
        }
        Ok(Page { entries, cursor: self.cursor, more: self.has_more() })
    }

    /// Bisects the log for the last batch that starts at or before the cursor.
    fn seek(&mut self) -> Result<(), LogError> {
        let (mut low, mut high) = (self.extent.start, self.extent.end);
        while self.cursor.0 > 0 && low.after(1) < high {
            let middle = low.midpoint(high);
            match self.probe(middle, high) {
                Ok(Some((position, batch))) if batch.after <= self.cursor => {
                    low = position;
                    if batch.cursor > self.cursor {
                        break;
                    }
                }
                // Damage that matters to this reader is met again on the way from `low`.
                Ok(_) | Err(LogError::Damaged(_)) => high = middle,
                Err(error) => return Err(error),
            }
        }
        self.position = low;
        Ok(())
    }

    /// The channel's first batch that starts in `from..to`.
    fn probe(&mut self, from: Position, to: Position) -> Result<Option<(Position, Batch)>, LogError> {
        let mut found = self.reader.log.search(from, self.extent.end)?;
        while let Some(record) = found.filter(|record| record.position < to) {
            if record.tag == self.channel.0 {
                return Ok(Some((record.position, self.reader.batch(&record)?)));
            }
            found = self.reader.log.next(record.end(), self.extent.end)?;
        }
        Ok(None)
    }

    fn load_next_batch(&mut self) -> Result<(), LogError> {
        while let Some(record) = self.reader.log.next(self.position, self.extent.end)? {
            if record.tag == self.channel.0 {
                let batch = self.reader.batch(&record)?;
                if batch.after > self.cursor {
                    break;
                }
                (self.position, self.batch) = (record.end(), Some(batch));
                return Ok(());
            }
            self.position = record.end();
        }
        Err(self.reader.log.damage_at(self.position).into())
    }
}
