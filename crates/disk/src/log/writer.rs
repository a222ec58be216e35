//! Appending to a log.

use std::io;
use std::path::Path;
use std::sync::Arc;

use cellkeep_faults::Bug;

use super::layout::RECORD_HEADER_BYTES;
use super::mark::MarkWriter;
use super::recovery::{Tail, TornTail};
use super::segment::{FIRST_RECORD, Folder, GROWTH_BYTES, Segment};
use super::{Format, LogReader, Position, Record};
use crate::{Disk, LogError, ensure_folder};

/// A segment past this size is left at its next sync, so that old data can be deleted by the file.
const SEGMENT_BYTES: u64 = 4 << 20;

/// The one writer of a log. The caller makes sure that there is no other.
///
/// The first I/O error ends the current segment and undoes everything since the last
/// [`Log::sync`]. The next append starts a new segment.
#[derive(Debug)]
pub struct Log {
    folder: Folder,
    open: Option<OpenSegment>,
    committed: Position,
    segment_bytes: u64,
    mark: MarkWriter,
}

impl Log {
    /// Opens the log in `folder`, which is made at the first append. A torn tail is cut and
    /// returned, and whole records that were not yet synced are committed.
    pub fn open(disk: Arc<dyn Disk>, folder: &Path, format: Format) -> Result<(Self, Option<TornTail>), LogError> {
        let folder = Folder { disk, path: folder.to_owned(), format };
        let mut log = Self {
            folder,
            open: None,
            committed: Position::START,
            segment_bytes: SEGMENT_BYTES,
            mark: MarkWriter::default(),
        };
        let Some((mut segment, synced)) = log.folder.newest()? else { return Ok((log, None)) };
        segment.file = log.folder.disk.open_writable(&segment.path).map_err(LogError::at(&segment.path))?;

        let tail = Tail::scan(&segment, synced)?;
        if tail.synced == FIRST_RECORD && !tail.is_sealed() {
            // Its maker may have died before the header or the name was durable. See `adopt_tail` for the second write.
            let header = segment.file.write_at(&segment.header.encode(), 0);
            header.and_then(|()| segment.file.sync()).map_err(LogError::at(&segment.path))?;
            log.folder.disk.sync_folder(&log.folder.path).map_err(LogError::at(&log.folder.path))?;
        }
        let mut open = OpenSegment {
            end: tail.end(),
            synced: tail.synced,
            size: segment.size()?,
            chain: tail.chain(&segment),
            unsynced: false,
            found_seal: tail.last.filter(|_| tail.is_sealed()),
            segment,
        };
        if !tail.is_sealed() && open.size > FIRST_RECORD {
            open.adopt_tail()?;
            log.mark.write(&log.folder, open.segment.position(open.synced));
        }
        log.committed = open.segment.position(open.synced);
        log.open = Some(open);
        Ok((log, tail.torn))
    }

    /// Sets the size past which a new segment is started. The default is 4 MiB.
    pub fn set_segment_bytes(&mut self, bytes: u64) {
        self.segment_bytes = bytes;
    }

    /// The end of what is durable.
    pub fn committed(&self) -> Position {
        self.committed
    }

    /// A reader of this log, for any thread.
    pub fn reader(&self) -> LogReader {
        LogReader::in_folder(self.folder.clone())
    }

    /// Where the payload of the next append will start, so that it can refer to its own parts.
    pub fn next_payload(&mut self) -> Result<Position, LogError> {
        let open = self.writable()?;
        Ok(open.segment.position(open.end).after(RECORD_HEADER_BYTES))
    }

    /// Writes a record, which is not durable until [`Log::sync`].
    ///
    /// # Panics
    /// If the payload is empty, or 4 GiB or longer.
    pub fn append(&mut self, tag: u64, payload: &[u8]) -> Result<Record, LogError> {
        assert!(!payload.is_empty(), "an empty record is a seal");
        let open = self.writable()?;
        open.unsynced = true;
        open.write(tag, payload).map_err(|cause| self.abandon_segment(cause))
    }

    /// Makes every appended record durable, and then visible to readers in other processes.
    pub fn sync(&mut self) -> Result<Position, LogError> {
        if let Some(open) = self.open.as_mut().filter(|open| open.unsynced) {
            self.committed = match open.sync_and_seal() {
                Ok(()) => open.segment.position(open.synced),
                Err(cause) => return Err(self.abandon_segment(cause)),
            };
            self.mark.write(&self.folder, self.committed);
        }
        Ok(self.committed)
    }

    fn writable(&mut self) -> Result<&mut OpenSegment, LogError> {
        let usable = self.open.take().filter(|open| open.unsynced || open.end < self.segment_bytes);
        let open = match usable {
            Some(open) => open,
            None => {
                if self.committed == Position::START {
                    ensure_folder(&*self.folder.disk, &self.folder.path).map_err(LogError::at(&self.folder.path))?;
                }
                let segment = self.folder.create_after(self.committed)?;
                self.committed = segment.position(FIRST_RECORD);
                let end = FIRST_RECORD;
                OpenSegment { segment, end, synced: end, size: end, chain: 0, unsynced: false, found_seal: None }
            }
        };
        Ok(self.open.insert(open))
    }

    fn abandon_segment(&mut self, cause: io::Error) -> LogError {
        if let Some(open) = self.open.take() {
            // This only gives room back, keeping the seal. The next segment's header is what disowns the bytes.
            let seal = if self.committed.offset() == FIRST_RECORD { 0 } else { RECORD_HEADER_BYTES };
            let _ = open.segment.file.truncate(self.committed.after(seal).offset());
        }
        LogError::Io { path: self.folder.segment_path(self.committed.segment()), cause }
    }
}

#[derive(Debug)]
struct OpenSegment {
    segment: Segment,
    end: u64,
    synced: u64,
    size: u64,
    chain: u32,
    unsynced: bool,
    /// An earlier writer's last seal. If that writer's next sync failed, it can be read and will never be stored.
    found_seal: Option<Record>,
}

impl OpenSegment {
    fn write(&mut self, tag: u64, payload: &[u8]) -> io::Result<Record> {
        let record = Record {
            position: self.segment.position(self.end),
            tag,
            payload_bytes: u32::try_from(payload.len()).expect("a payload is under 4 GiB"),
            synced: self.synced,
            chain: self.chain,
            payload_checksum: crc32fast::hash(payload),
        };
        let (salt, file) = (self.segment.header.salt, &self.segment.file);
        if let Some(seal) = self.found_seal.take() {
            file.write_at(&seal.encode(salt), seal.position.offset())?;
        }
        let end = record.end().offset();
        if payload.len() as u64 >= GROWTH_BYTES {
            file.write_at(&record.encode(salt), self.end)?;
            file.write_at(payload, record.payload_start().offset())?;
            self.size = self.size.max(end);
        } else {
            let mut bytes = [&record.encode(salt), payload].concat();
            if end > self.size && !record.is_seal() {
                bytes.resize((end.next_multiple_of(GROWTH_BYTES) - self.end) as usize, 0);
            }
            file.write_at(&bytes, self.end)?;
            self.size = self.size.max(self.end + bytes.len() as u64);
        }
        (self.end, self.chain) = (end, record.checksum(salt));
        Ok(record)
    }

    fn sync_and_seal(&mut self) -> io::Result<()> {
        if !Bug::SkipSync.is_planted() {
            self.segment.file.sync()?;
        }
        (self.synced, self.chain, self.unsynced) = (self.end, 0, false);
        self.write(0, &[]).map(drop)
    }

    /// Cuts what follows the last whole record, and commits the records above the last sync.
    fn adopt_tail(&mut self) -> Result<(), LogError> {
        let records = self.segment.read(self.synced, (self.end - self.synced) as usize)?;
        let mut adopt = || {
            self.segment.file.truncate(self.end)?;
            self.size = self.end;
            // After a failed sync the kernel still shows these bytes, but will not store them unless they are written again.
            self.segment.file.write_at(&records, self.synced)?;
            self.sync_and_seal()
        };
        adopt().map_err(LogError::at(&self.segment.path))
    }
}
