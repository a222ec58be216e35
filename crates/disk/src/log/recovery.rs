//! Finding the end of a segment whose writer may have been cut off.

use std::fmt;
use std::path::PathBuf;

use super::Record;
use super::segment::Segment;
use crate::LogError;

/// Bytes that were never synced and came back incomplete. Opening the log cut them off.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TornTail {
    /// The file.
    pub path: PathBuf,
    /// Where it now ends.
    pub offset: u64,
}

impl fmt::Display for TornTail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an unfinished write was cut from {} at byte {}", self.path.display(), self.offset)
    }
}

/// What lies above a segment's last known sync.
#[derive(Debug)]
pub(super) struct Tail {
    pub(super) synced: u64,
    /// The last of the whole records there.
    pub(super) last: Option<Record>,
    pub(super) torn: Option<TornTail>,
}

impl Tail {
    pub(super) fn scan(segment: &Segment, synced: u64) -> Result<Self, LogError> {
        let mut tail = Self { synced, last: None, torn: None };
        while let Some(record) = segment.record_at(tail.end())?
            && record.chain == tail.chain(segment)
            && segment.payload(&record)?.is_some()
        {
            tail.last = Some(record);
        }
        // Zeros are the room that the writer had made ahead of itself.
        let rest = segment.read(tail.end(), segment.size()?.saturating_sub(tail.end()) as usize)?;
        if rest.iter().fold(0, |seen, byte| seen | byte) != 0 {
            tail.torn = Some(TornTail { path: segment.path.clone(), offset: tail.end() });
        }
        Ok(tail)
    }

    pub(super) fn end(&self) -> u64 {
        self.last.map_or(self.synced, |record| record.end().offset())
    }

    pub(super) fn chain(&self, segment: &Segment) -> u32 {
        self.last.map_or(0, |record| record.checksum(segment.header.salt))
    }

    /// Whether the segment ends as a writer leaves it after a sync.
    pub(super) fn is_sealed(&self) -> bool {
        self.torn.is_none() && self.last.is_some_and(|record| record.is_seal())
    }
}
