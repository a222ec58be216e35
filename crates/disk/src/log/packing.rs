//! Giving room back without moving anything that a reader can see.
//!
//! A *packed* segment holds only some ranges of the segment that it replaces, and still answers for
//! them at their old positions. After its header come the count of ranges, each range's old start
//! and end (all `u64`), a CRC-32 of those, and the ranges' bytes. It has no records.

use std::io::{self, ErrorKind};
use std::ops::Range;

use super::layout::SegmentHeader;
use super::segment::{FIRST_RECORD, Folder, Segment};
use crate::{DiskFile, LogError};

const COPY_BYTES: u64 = 1 << 20;

/// A packed file is synced at least this often, since one long sync would hold up other writers of the disk.
const SYNC_BYTES: u64 = 8 << 20;

/// Where the kept ranges of a packed segment are: each one's old offsets, and its start in the file.
#[derive(Debug)]
pub(super) struct PackedRanges(Vec<(Range<u64>, u64)>);

impl PackedRanges {
    /// `None` if the list is damaged.
    pub(super) fn read(file: &dyn DiskFile) -> io::Result<Option<Self>> {
        let mut count = [0; 8];
        file.read_at(&mut count, FIRST_RECORD)?;
        let length = u64::from_le_bytes(count).saturating_mul(16).saturating_add(12);
        if length > file.size()? {
            return Ok(None);
        }
        let mut list = vec![0; length as usize];
        file.read_at(&mut list, FIRST_RECORD)?;
        let (numbers, checksum) = list.split_at(list.len() - 4);
        if crc32fast::hash(numbers).to_le_bytes() != checksum {
            return Ok(None);
        }
        let mut next_start = FIRST_RECORD + length;
        let place = |pair: &[[u8; 8]]| {
            let (range, start) = (u64::from_le_bytes(pair[0])..u64::from_le_bytes(pair[1]), next_start);
            next_start += range.end.saturating_sub(range.start);
            (range, start)
        };
        Ok(Some(Self(numbers.as_chunks().0[1..].chunks_exact(2).map(place).collect())))
    }

    /// Where an old offset is now, and how many bytes were kept from there on.
    pub(super) fn locate(&self, offset: u64) -> Option<(u64, u64)> {
        let (range, start) = self.0.get(self.0.partition_point(|(range, _)| range.end <= offset))?;
        range.contains(&offset).then(|| (start + offset - range.start, range.end - offset))
    }
}

impl Folder {
    /// Replaces a segment by a packed one, atomically. Other names and open handles of the old file keep all of it.
    pub(super) fn pack(&self, segment: &Segment, mut kept: Vec<Range<u64>>) -> Result<(), LogError> {
        kept.sort_by_key(|range| range.start);
        kept.dedup_by(|next, range| {
            let touches = next.start <= range.end;
            if touches {
                range.end = range.end.max(next.end);
            }
            touches
        });
        let numbers = [kept.len() as u64].into_iter().chain(kept.iter().flat_map(|range| [range.start, range.end]));
        let list: Vec<u8> = numbers.flat_map(u64::to_le_bytes).collect();
        let header = SegmentHeader { is_packed: true, ..segment.header }.encode();
        let mut waiting = [&header[..], &list, &crc32fast::hash(&list).to_le_bytes()].concat();

        let draft = self.path.join("packing");
        let file = self.create_anew(&draft).map_err(LogError::at(&draft))?;
        let (mut written, mut synced) = (0, 0);
        let mut copy = || {
            for range in &kept {
                for start in range.clone().step_by(COPY_BYTES as usize) {
                    let length = COPY_BYTES.min(range.end - start) as usize;
                    let bytes = segment.read(start, length)?;
                    if bytes.len() < length {
                        return Err(segment.damage(start));
                    }
                    waiting.extend(bytes);
                    if waiting.len() as u64 >= COPY_BYTES {
                        file.write_at(&waiting, written).map_err(LogError::at(&draft))?;
                        written += std::mem::take(&mut waiting).len() as u64;
                    }
                    if written - synced >= SYNC_BYTES {
                        file.sync().map_err(LogError::at(&draft))?;
                        synced = written;
                    }
                }
            }
            // The rename needs no sync: if it is lost, the old file has all that the new one has.
            let finish = file.write_at(&waiting, written).and_then(|()| file.sync());
            finish.and_then(|()| self.disk.rename(&draft, &segment.path)).map_err(LogError::at(&draft))
        };
        copy().inspect_err(|_| drop(self.disk.remove(&draft)))
    }

    pub(super) fn remove(&self, number: u32) -> Result<(), LogError> {
        let path = self.segment_path(number);
        match self.disk.remove(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(LogError::at(&path)(error)),
            _ => Ok(()),
        }
    }
}
