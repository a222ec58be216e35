//! A second record of the last sync, outside the segments. Without it, a log whose end has been
//! cut off, zeroed or deleted would look just like one that crashed a little earlier.
//!
//! The mark is a position and its CRC-32. It is written after each sync and never synced itself, so
//! it may be old, garbled or missing, but is never ahead of the truth.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use cellkeep_faults::Bug;

use super::Position;
use super::segment::{Folder, Segment};
use crate::{DiskFile, LogError};

#[derive(Debug, Default)]
pub(super) struct MarkWriter(Option<Arc<dyn DiskFile>>);

impl MarkWriter {
    /// A failure only leaves an older mark, so it costs no commit.
    pub(super) fn write(&mut self, folder: &Folder, synced: Position) {
        let open = || match folder.disk.open_writable(&folder.mark_path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => folder.disk.create(&folder.mark_path()).ok(),
            opened => opened.ok(),
        };
        let position = synced.to_bits().to_le_bytes();
        let bytes = [&position[..], &crc32fast::hash(&position).to_le_bytes()].concat();
        self.0 = self.0.take().or_else(open).filter(|file| file.write_at(&bytes, 0).is_ok());
    }
}

impl Folder {
    /// The newest segment, which must reach as far as the mark, and the offset of its last known sync.
    pub(super) fn newest(&self) -> Result<Option<(Segment, u64)>, LogError> {
        // Read first, since a writer in another process moves it last.
        let mark = self.read_mark().filter(|_| !Bug::IgnoreMark.is_planted()).unwrap_or(Position::START);
        let newest = self.newest_present()?;
        let end =
            newest.as_ref().map_or(Ok(Position::START), |segment| segment.size().map(|size| segment.position(size)))?;
        if end < mark {
            return Err(LogError::CutShort { path: self.segment_path(mark.segment()), mark: self.mark_path() });
        }
        let Some(segment) = newest else { return Ok(None) };
        // A power cut can take the last seal and leave the mark, so a mark that is ahead is no sign of damage.
        // It only makes bad bytes below it damage, where they would have passed for a torn tail.
        let synced = segment.position(segment.last_known_sync()?).max(mark).offset();
        Ok(Some((segment, synced)))
    }

    fn mark_path(&self) -> PathBuf {
        self.path.join(".synced")
    }

    fn read_mark(&self) -> Option<Position> {
        let mut bytes = [0; 12];
        self.disk.open(&self.mark_path()).ok()?.read_at(&mut bytes, 0).ok()?;
        let (position, checksum) = bytes.split_first_chunk()?;
        (crc32fast::hash(position).to_le_bytes() == checksum)
            .then(|| Position::from_bits(u64::from_le_bytes(*position)))
    }
}
