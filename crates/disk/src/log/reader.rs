//! Reading a log, from any process, while it is written or long after.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use cellkeep_faults::Bug;

use super::segment::{FIRST_RECORD, Folder, Segment};
use super::{Format, Position, Record};
use crate::{Damage, Disk, LogError};

/// How many segment files a reader keeps open at most.
const OPEN_SEGMENTS: usize = 32;

/// A file is closed once this many reads have gone to others, so a reader holds only those that it works in.
const READS_UNTIL_CLOSED: u32 = 256;

/// Reads records. Seals are passed over, and each `end` is a committed position.
#[derive(Debug)]
pub struct LogReader {
    folder: Folder,
    open: HashMap<u32, OpenSegment>,
    /// Since the last time that unused files were closed.
    reads: u32,
}

#[derive(Debug)]
struct OpenSegment {
    segment: Segment,
    was_read: bool,
}

impl Clone for LogReader {
    fn clone(&self) -> Self {
        Self::in_folder(self.folder.clone())
    }
}

impl LogReader {
    /// A reader of the log in `folder`. Only removing and packing segments changes the folder.
    pub fn new(disk: Arc<dyn Disk>, folder: &Path, format: Format) -> Self {
        Self::in_folder(Folder { disk, path: folder.to_owned(), format })
    }

    pub(super) fn in_folder(folder: Folder) -> Self {
        Self { folder, open: HashMap::new(), reads: 0 }
    }

    /// The end of what is known to be durable. It costs the same for a log of any size.
    pub fn committed(&self) -> Result<Position, LogError> {
        let Some((segment, synced)) = self.folder.newest()? else { return Ok(Position::START) };
        Ok(match synced {
            // It has no records yet, and even its header may not have been synced.
            FIRST_RECORD => segment.header.previous_end,
            _ => segment.position(synced),
        })
    }

    /// The record that follows `from`, which is the start of the log or the edge of a record.
    pub fn next(&mut self, mut from: Position, end: Position) -> Result<Option<Record>, LogError> {
        while let Some((start, _)) = self.first_span(from, end)? {
            let segment = self.segment(start.segment())?;
            let record = segment.record_at(start.offset())?.ok_or_else(|| segment.damage(start.offset()))?;
            if !record.is_seal() {
                return Ok(Some(record));
            }
            from = record.end();
        }
        Ok(None)
    }

    /// The first record that starts at or after any position. Unlike [`LogReader::next`], this
    /// cannot see damage in the bytes that it searches.
    pub fn search(&mut self, mut from: Position, end: Position) -> Result<Option<Record>, LogError> {
        while let Some((start, span_end)) = self.first_span(from, end)? {
            match self.segment(start.segment())?.first_record_in(start.offset(), span_end.offset())? {
                Some(record) if !record.is_seal() => return Ok(Some(record)),
                Some(seal) => from = seal.end(),
                None => from = span_end,
            }
        }
        Ok(None)
    }

    /// The last record before `before`, which is the edge of a record, and the damage between the
    /// two if there is any.
    pub fn previous(&mut self, mut before: Position) -> Result<(Option<Record>, Option<Damage>), LogError> {
        let mut damage = None;
        while before != Position::START {
            let segment = match self.segment(before.segment()) {
                Ok(segment) if !segment.header.is_packed => segment,
                Ok(_) | Err(LogError::Damaged(_)) => return Ok((None, damage.or(Some(self.damage_at(before))))),
                Err(error) => return Err(error),
            };
            let found = segment.last_record_before(before.offset())?;
            let edge = found.map_or(FIRST_RECORD, |record| record.end().offset());
            if edge != before.offset() {
                damage = Some(Damage { path: segment.path.clone(), offset: edge });
            }
            match found {
                Some(record) if !record.is_seal() => return Ok((Some(record), damage)),
                Some(seal) => before = seal.position,
                None => before = segment.header.previous_end,
            }
        }
        Ok((None, damage))
    }

    /// The record's payload, checked.
    pub fn payload(&mut self, record: &Record) -> Result<Vec<u8>, LogError> {
        let segment = self.segment(record.position.segment())?;
        segment.payload(record)?.ok_or_else(|| segment.damage(record.position.offset()))
    }

    /// A part of a payload, which must have the given CRC-32.
    pub fn part(&mut self, start: Position, length: usize, checksum: u32) -> Result<Vec<u8>, LogError> {
        let segment = self.segment(start.segment())?;
        let bytes = segment.read(start.offset(), length)?;
        if bytes.len() == length && (crc32fast::hash(&bytes) == checksum || Bug::TrustDamagedBytes.is_planted()) {
            Ok(bytes)
        } else {
            Err(segment.damage(start.offset()))
        }
    }

    /// The error for bytes at `position` that make no sense to the caller.
    pub fn damage_at(&self, position: Position) -> Damage {
        Damage { path: self.folder.segment_path(position.segment()), offset: position.offset() }
    }

    /// Makes a new log in `target`, whose parent must exist, that holds this one's records up to `end`, at the same
    /// positions. The two share their files and go on independently. Until this returns, `target`
    /// must not be opened, even after a crash: make it under a temporary name.
    pub fn fork(&self, end: Position, target: &Path) -> Result<(), LogError> {
        if end == Position::START {
            return Ok(());
        }
        let fork = Folder { path: target.to_owned(), ..self.folder.clone() };
        fork.disk.create_folder(target).map_err(LogError::at(target))?;
        for number in self.folder.list()?.into_iter().take_while(|&number| number <= end.segment()) {
            let link = fork.segment_path(number);
            match fork.disk.link(&self.folder.segment_path(number), &link) {
                // It was removed since the listing, so nothing needs it.
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                linked => linked.map_err(LogError::at(&link))?,
            }
        }
        fork.create_ready_after(end)?;
        // Last, since on most file systems the syncs before it have left it nothing to do.
        let parent = target.parent().unwrap_or(target);
        fork.disk.sync_folder(parent).map_err(LogError::at(parent))
    }

    /// The numbers of the log's segments, lowest first.
    pub fn segments(&self) -> Result<Vec<u32>, LogError> {
        self.folder.list()
    }

    /// The size of a segment's file.
    pub fn segment_bytes(&mut self, number: u32) -> Result<u64, LogError> {
        self.segment(number)?.size()
    }

    /// Deletes a segment that the writer has left, and that nothing will read again.
    pub fn remove_segment(&mut self, number: u32) -> Result<(), LogError> {
        self.open.remove(&number);
        self.folder.remove(number)
    }

    /// Deletes the segments that end before `position`.
    pub fn remove_segments_before(&mut self, position: Position) -> Result<(), LogError> {
        let mut earlier = self.segments()?.into_iter().take_while(|&number| number < position.segment());
        earlier.try_for_each(|number| self.remove_segment(number))
    }

    /// Shrinks a segment that the writer has left to the given offsets. [`LogReader::part`] still
    /// finds those at their old positions, but the segment has no records any more.
    pub fn pack_segment(&mut self, number: u32, kept: Vec<Range<u64>>) -> Result<(), LogError> {
        self.open.remove(&number);
        self.folder.pack(&self.folder.open(number)?, kept)
    }

    /// The first non-empty range of records in `from..end` that lies in one segment.
    fn first_span(&mut self, mut from: Position, end: Position) -> Result<Option<(Position, Position)>, LogError> {
        loop {
            from = from.max(Position::new(from.segment().max(1), FIRST_RECORD));
            if from >= end {
                return Ok(None);
            }
            let next = from.segment() + 1;
            let span_end = if next > end.segment() { end } else { self.segment(next)?.header.previous_end };
            if from < span_end {
                return Ok(Some((from, span_end)));
            }
            from = Position::new(next, FIRST_RECORD);
        }
    }

    fn segment(&mut self, number: u32) -> Result<&Segment, LogError> {
        if self.open.len() >= OPEN_SEGMENTS && !self.open.contains_key(&number) {
            self.open.clear();
        }
        self.reads = (self.reads + 1) % READS_UNTIL_CLOSED;
        if self.reads == 0 {
            self.open.retain(|_, open| std::mem::take(&mut open.was_read));
        }
        let open = match self.open.entry(number) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(OpenSegment { segment: self.folder.open(number)?, was_read: true }),
        };
        open.was_read = true;
        Ok(&open.segment)
    }
}
