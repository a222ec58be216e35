//! Giving back the room of what no root needs any more.
//!
//! Nothing moves: a segment is deleted, or packed with its live blobs at their old positions. So a
//! compaction needs no lock and writes no root, and a crash at any point leaves a store as good as before.
//! It is sound because later roots refer only to what this one needs and to what is written after it.

use cellkeep_disk::{LogError, LogReader};
use cellkeep_faults::{Bug, Point};

use super::Checkpoint;
use super::marking::Marker;
use super::root::Root;

/// A segment is packed when most of it is dead, and that is at least this much.
const LEAST_GAIN_BYTES: u64 = 256 << 10;

/// A compaction that is ready to run, on any thread, beside further commits. Run one at a time.
#[derive(Debug)]
pub struct Compaction {
    pub(super) log: LogReader,
    pub(super) root: Root,
    pub(super) pinned: Vec<Checkpoint>,
    /// The segment that holds the root. It and later ones are left alone.
    pub(super) root_segment: u32,
}

/// What a compaction found to be in use.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Usage {
    /// All of it.
    pub live_bytes: u64,
    /// For each label, newest first, what its checkpoint needs beyond the current one and the newer labels.
    pub label_bytes: Vec<(u64, u64)>,
}

impl Compaction {
    /// Does the work. If anything in use is damaged, it changes nothing.
    pub fn run(self) -> Result<Usage, LogError> {
        let (mut marker, mut label_bytes) = (Marker::new(self.log), Vec::new());
        marker.checkpoint(self.root.current)?;
        for (label, checkpoint) in marker.records(&self.root)? {
            let before = marker.bytes;
            if !Bug::CompactHistory.is_planted() {
                marker.checkpoint(checkpoint)?;
            }
            label_bytes.push((label, marker.bytes - before));
        }
        self.pinned.iter().try_for_each(|pinned| marker.checkpoint(*pinned))?;

        Point::CompactionMarked.reach();
        let mut live = marker.ranges();
        for segment in marker.log.segments()?.into_iter().filter(|&segment| segment < self.root_segment) {
            let Some(ranges) = live.remove(&segment) else {
                marker.log.remove_segment(segment)?;
                Point::SegmentRemoved.reach();
                continue;
            };
            // Each range costs 16 bytes more in a packed file.
            let live_bytes: u64 = ranges.iter().map(|range| range.end - range.start + 16).sum();
            if marker.log.segment_bytes(segment)? > live_bytes + live_bytes.max(LEAST_GAIN_BYTES) {
                marker.log.pack_segment(segment, ranges)?;
            }
        }
        Ok(Usage { live_bytes: marker.bytes, label_bytes })
    }
}
