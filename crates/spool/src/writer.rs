//! [`Spool`] on a log. The order is fixed: check the quota, encode, write, sync, publish.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, Log, LogError, Position, TornTail};
use cellkeep_faults::Bug;

use crate::batch::BatchBuilder;
use crate::framing::{Frame, Framer};
use crate::{Channel, Extent, FORMAT, Spool, SpoolError, SpoolReader, Stream};

/// A batch is written once it is this large. That bounds what a reader decodes to reach an entry.
const BATCH_BYTES: usize = 256 << 10;

/// The writer of a spool in a folder. The caller makes sure that there is no other.
#[derive(Debug)]
pub struct LogSpool {
    log: Log,
    channels: HashMap<Channel, OpenChannel>,
    batch: Option<BatchBuilder>,
}

#[derive(Debug)]
struct OpenChannel {
    framers: [Framer; 2],
    quota_bytes: u64,
    framed: Extent,
    published: Extent,
    ended: bool,
}

impl LogSpool {
    /// Opens the spool in `folder`, which is made with the first output. Whole batches that a dead
    /// writer left are committed, and a torn tail is cut and returned.
    pub fn open(disk: Arc<dyn Disk>, folder: &Path) -> Result<(Self, Option<TornTail>), SpoolError> {
        let (log, torn) = Log::open(disk, folder, FORMAT)?;
        Ok((Self { log, channels: HashMap::new(), batch: None }, torn))
    }

    fn store<'a>(
        &mut self,
        channel: Channel,
        stream: Stream,
        frame: impl FnOnce(&mut Framer, u64) -> Frame<'a>,
    ) -> Result<(), SpoolError> {
        if self.batch.as_ref().is_some_and(|batch| batch.channel != channel || batch.size() >= BATCH_BYTES) {
            // These bytes are not taken, so the channel could only go on with a gap.
            self.write_batch()
                .inspect_err(|_| _ = self.channels.entry(channel).and_modify(|open| open.ended = true))?;
        }
        let open = self.channels.get_mut(&channel).filter(|open| !open.ended).ok_or(SpoolError::Ended)?;
        let frame = frame(&mut open.framers[stream as usize], open.quota_bytes.saturating_sub(open.framed.bytes));
        if frame.size() > 0 {
            let batch = self.batch.get_or_insert_with(|| BatchBuilder::new(channel, open.framed.cursor));
            open.framed.cursor.0 += batch.push(stream, [&frame.held, frame.fresh], frame.continued);
            open.framed.bytes += frame.size();
        }
        open.ended = frame.over_quota;
        if open.ended { Err(SpoolError::Quota(open.quota_bytes)) } else { Ok(()) }
    }

    fn write_batch(&mut self) -> Result<(), SpoolError> {
        let Some(batch) = self.batch.take() else { return Ok(()) };
        let Some(open) = self.channels.get_mut(&batch.channel) else { return Ok(()) };
        match self.log.append(batch.channel.0, &batch.finish(open.framed.cursor, open.framed.bytes)) {
            Ok(record) => {
                if open.framed.end == Position::START {
                    open.framed.start = record.position;
                }
                open.framed.end = record.end();
                Ok(())
            }
            Err(error) => Err(self.end_unpublished(error)),
        }
    }

    /// The log has gone back to its last sync, so channels with later output cannot go on without a gap.
    fn end_unpublished(&mut self, error: LogError) -> SpoolError {
        for open in self.channels.values_mut().filter(|open| open.framed != open.published) {
            (open.framed, open.ended) = (open.published, true);
        }
        error.into()
    }
}

impl Spool for LogSpool {
    fn open_channel(&mut self, channel: Channel, published: Extent, quota_bytes: u64) {
        let quota_bytes = if Bug::IgnoreQuota.is_planted() { u64::MAX } else { quota_bytes };
        let open = OpenChannel { framers: Default::default(), quota_bytes, framed: published, published, ended: false };
        self.channels.insert(channel, open);
    }

    fn receive(&mut self, channel: Channel, stream: Stream, bytes: &[u8]) -> Result<(), SpoolError> {
        bytes
            .chunks(BATCH_BYTES)
            .try_for_each(|part| self.store(channel, stream, |line, room| line.receive(part, room)))
    }

    fn end_line(&mut self, channel: Channel, stream: Stream) -> Result<(), SpoolError> {
        self.store(channel, stream, Framer::end_line)
    }

    fn uncommitted_bytes(&self) -> u64 {
        self.channels.values().map(|open| open.framed.bytes - open.published.bytes).sum()
    }

    fn commit(&mut self) -> Result<(), SpoolError> {
        self.write_batch()?;
        if Bug::PublishBeforeSync.is_planted() {
            self.channels.values_mut().for_each(|open| open.published = open.framed);
        }
        self.log.sync().map_err(|error| self.end_unpublished(error))?;
        self.channels.values_mut().for_each(|open| open.published = open.framed);
        Ok(())
    }

    fn published(&self, channel: Channel) -> Extent {
        self.channels.get(&channel).map(|open| open.published).unwrap_or_default()
    }

    fn close_channel(&mut self, channel: Channel) -> Extent {
        self.channels.remove(&channel).map(|open| open.published).unwrap_or_default()
    }

    fn committed(&self) -> Position {
        self.log.committed()
    }

    fn reader(&self) -> SpoolReader {
        SpoolReader::on(self.log.reader())
    }
}
