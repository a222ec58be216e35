//! One file of a log, and the folder that holds them.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::layout::{LAYOUT_VERSION, RECORD_HEADER_BYTES, RECORD_MARKER, SEGMENT_HEADER_BYTES, SegmentHeader};
use super::packing::PackedRanges;
use super::{Format, Position, Record};
use crate::{Damage, Disk, DiskFile, LogError};

pub(super) const FIRST_RECORD: u64 = SEGMENT_HEADER_BYTES as u64;

/// Small records extend the file by this much at once. A sync that changes no file size needs no
/// journal commit from the file system, and takes half the time.
pub(super) const GROWTH_BYTES: u64 = 64 << 10;

/// How much is read at a time in a search for a record.
const SEARCH_BYTES: u64 = 16 << 10;

#[derive(Debug, Clone)]
pub(super) struct Folder {
    pub(super) disk: Arc<dyn Disk>,
    pub(super) path: PathBuf,
    pub(super) format: Format,
}

impl Folder {
    pub(super) fn segment_path(&self, number: u32) -> PathBuf {
        self.path.join(format!("{number:08}.log"))
    }

    /// The numbers of the segments, lowest first.
    pub(super) fn list(&self) -> Result<Vec<u32>, LogError> {
        let names = match self.disk.list(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            names => names.map_err(LogError::at(&self.path))?,
        };
        let mut numbers: Vec<u32> = names.iter().filter_map(|name| name.strip_suffix(".log")?.parse().ok()).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// The newest segment, passing over one whose making was cut short.
    pub(super) fn newest_present(&self) -> Result<Option<Segment>, LogError> {
        for number in self.list()?.into_iter().rev() {
            match self.open(number) {
                // A header is synced before anything follows it, so a longer file is damaged.
                Err(LogError::Damaged(damage)) if self.is_stub(&damage) => {}
                // Unless its writer, in another process, has come that far only since the header was read.
                Err(LogError::Damaged(_)) => return self.open(number).map(Some),
                opened => return opened.map(Some),
            }
        }
        Ok(None)
    }

    fn is_stub(&self, damage: &Damage) -> bool {
        self.disk.open(&damage.path).and_then(|file| file.size()).is_ok_and(|size| size <= FIRST_RECORD)
    }

    pub(super) fn open(&self, number: u32) -> Result<Segment, LogError> {
        let path = self.segment_path(number);
        let file = match self.disk.open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(Damage { path, offset: 0 }.into()),
            file => file.map_err(LogError::at(&path))?,
        };
        let mut bytes = [0; SEGMENT_HEADER_BYTES];
        file.read_at(&mut bytes, 0).map_err(LogError::at(&path))?;
        let Some(header) = SegmentHeader::decode(&bytes) else { return Err(Damage { path, offset: 0 }.into()) };
        if (header.layout_version, header.format) != (LAYOUT_VERSION, self.format) {
            let found = format!("{}.{}", header.format, header.layout_version);
            return Err(LogError::Format { path, found, expected: format!("{}.{LAYOUT_VERSION}", self.format) });
        }
        let packed = if header.is_packed { PackedRanges::read(&*file).map_err(LogError::at(&path))? } else { None };
        if header.is_packed && packed.is_none() {
            return Err(Damage { path, offset: FIRST_RECORD }.into());
        }
        Ok(Segment { number, path, file, header, packed })
    }

    /// Makes an empty file, in place of any earlier try.
    pub(super) fn create_anew(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>> {
        match self.disk.create(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                self.disk.remove(path).and_then(|()| self.disk.create(path))
            }
            file => file,
        }
    }

    /// Makes the durable, empty segment that follows `previous_end`.
    pub(super) fn create_after(&self, previous_end: Position) -> Result<Segment, LogError> {
        self.create(previous_end, |header, _| header.encode())
    }

    /// The same with a seal and room for records, so that its first writer has no sync to make up and no size to change.
    /// The seal is written before the sync that it stands for, so nothing may open the folder until this has returned.
    pub(super) fn create_ready_after(&self, previous_end: Position) -> Result<Segment, LogError> {
        self.create(previous_end, |header, position| {
            let seal =
                Record { position, tag: 0, payload_bytes: 0, synced: FIRST_RECORD, chain: 0, payload_checksum: 0 };
            let mut bytes = [&header.encode()[..], &seal.encode(header.salt)].concat();
            bytes.resize(GROWTH_BYTES as usize, 0);
            bytes
        })
    }

    /// `contents` is given the header, and the position of the first record.
    fn create(
        &self,
        previous_end: Position,
        contents: fn(&SegmentHeader, Position) -> Vec<u8>,
    ) -> Result<Segment, LogError> {
        let number = previous_end.segment() + 1;
        let path = self.segment_path(number);
        let header = SegmentHeader {
            is_packed: false,
            layout_version: LAYOUT_VERSION,
            format: self.format,
            salt: fastrand::u64(..),
            previous_end,
        };
        let create = || {
            let file = self.create_anew(&path)?;
            file.write_at(&contents(&header, Position::new(number, FIRST_RECORD)), 0)?;
            file.sync()?;
            self.disk.sync_folder(&self.path)?;
            Ok(file)
        };
        let file = create().map_err(LogError::at(&path))?;
        Ok(Segment { number, path, file, header, packed: None })
    }
}

#[derive(Debug)]
pub(super) struct Segment {
    pub(super) number: u32,
    pub(super) path: PathBuf,
    pub(super) file: Arc<dyn DiskFile>,
    pub(super) header: SegmentHeader,
    packed: Option<PackedRanges>,
}

impl Segment {
    pub(super) fn position(&self, offset: u64) -> Position {
        Position::new(self.number, offset)
    }

    pub(super) fn damage(&self, offset: u64) -> LogError {
        Damage { path: self.path.clone(), offset }.into()
    }

    pub(super) fn size(&self) -> Result<u64, LogError> {
        self.file.size().map_err(LogError::at(&self.path))
    }

    /// The bytes in that range, or fewer if the file ends sooner.
    pub(super) fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, LogError> {
        let located = self.packed.as_ref().map(|ranges| ranges.locate(offset).unwrap_or_default());
        let (offset, length) = located.map_or((offset, length), |(start, kept)| (start, length.min(kept as usize)));
        let mut bytes = vec![0; length];
        let count = self.file.read_at(&mut bytes, offset).map_err(LogError::at(&self.path))?;
        bytes.truncate(count);
        Ok(bytes)
    }

    pub(super) fn record_at(&self, offset: u64) -> Result<Option<Record>, LogError> {
        Ok(Record::decode(&self.read(offset, RECORD_HEADER_BYTES)?, self.position(offset), self.header.salt))
    }

    /// The record's payload, if it passes its checksum.
    pub(super) fn payload(&self, record: &Record) -> Result<Option<Vec<u8>>, LogError> {
        let length = record.payload_bytes as usize;
        let bytes = self.read(record.payload_start().offset(), length)?;
        Ok((bytes.len() == length && crc32fast::hash(&bytes) == record.payload_checksum).then_some(bytes))
    }

    /// The first record that starts in `from..to`.
    pub(super) fn first_record_in(&self, mut from: u64, to: u64) -> Result<Option<Record>, LogError> {
        while from < to {
            let block_end = to.min(from + SEARCH_BYTES);
            if let Some(&record) = self.records_in(from, block_end)?.first() {
                return Ok(Some(record));
            }
            from = block_end;
        }
        Ok(None)
    }

    /// The last record that starts before `to`.
    pub(super) fn last_record_before(&self, mut to: u64) -> Result<Option<Record>, LogError> {
        while to > FIRST_RECORD {
            let from = to.saturating_sub(SEARCH_BYTES);
            if let Some(record) = self.records_in(from, to)?.pop() {
                return Ok(Some(record));
            }
            to = from;
        }
        Ok(None)
    }

    /// The offset of the last sync that any record knows of.
    pub(super) fn last_known_sync(&self) -> Result<u64, LogError> {
        Ok(self.last_record_before(self.size()?)?.map_or(FIRST_RECORD, |record| record.synced))
    }

    fn records_in(&self, from: u64, to: u64) -> Result<Vec<Record>, LogError> {
        let block = self.read(from, (to - from) as usize + RECORD_HEADER_BYTES - 1)?;
        let decode = |at: usize| Record::decode(&block[at..], self.position(from + at as u64), self.header.salt);
        Ok(memmem::find_iter(&block, &RECORD_MARKER).filter_map(decode).collect())
    }
}
