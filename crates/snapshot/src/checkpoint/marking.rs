//! Finding every blob that a root needs, and checking each on the way.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use cellkeep_disk::{LogError, LogReader};

use super::blob::BlobRef;
use super::root::{self, Root};
use super::tree::{Tree, read_node};
use super::{Checkpoint, chunk};

/// Visits shared parts once, so marking many checkpoints costs what they hold together.
#[derive(Debug)]
pub(super) struct Marker {
    pub(super) log: LogReader,
    /// Blobs that are whole, with all that they refer to.
    whole: HashSet<BlobRef>,
    pub(super) bytes: u64,
}

type MarkValue = fn(&mut Marker, BlobRef) -> Result<(), LogError>;

impl Marker {
    pub(super) fn new(log: LogReader) -> Self {
        Self { log, whole: HashSet::new(), bytes: 0 }
    }

    pub(super) fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LogError> {
        self.tree(checkpoint.0, Self::version)
    }

    /// Marks the tables and the list of labels, and returns the labelled checkpoints, newest first.
    pub(super) fn records(&mut self, root: &Root) -> Result<Vec<(u64, Checkpoint)>, LogError> {
        for &tree in root.tables.values().chain([&root.labels]) {
            self.tree(tree, |marker, blob| blob.read(&mut marker.log).map(|_| marker.keep(blob)))?;
        }
        let labels = root.labels.range(&mut self.log, 0..u64::MAX)?;
        labels.into_iter().rev().map(|(label, blob)| Ok((label, root::read_checkpoint(&mut self.log, blob)?))).collect()
    }

    /// The marked bytes of each segment.
    pub(super) fn ranges(&self) -> BTreeMap<u32, Vec<Range<u64>>> {
        let mut ranges = BTreeMap::<u32, Vec<_>>::new();
        for BlobRef { position, length, .. } in &self.whole {
            ranges
                .entry(position.segment())
                .or_default()
                .push(position.offset()..position.offset() + u64::from(*length));
        }
        ranges
    }

    fn keep(&mut self, blob: BlobRef) {
        self.whole.insert(blob);
        self.bytes += u64::from(blob.length);
    }

    fn tree(&mut self, tree: Tree, mark_value: MarkValue) -> Result<(), LogError> {
        let Some(top) = tree.top.filter(|top| !self.whole.contains(top)) else { return Ok(()) };
        let Some(height) = tree.height.checked_sub(1) else { return mark_value(self, top) };
        read_node(&mut self.log, top)?.into_iter().try_for_each(|top| self.tree(Tree { top, height }, mark_value))?;
        self.keep(top);
        Ok(())
    }

    fn version(&mut self, blob: BlobRef) -> Result<(), LogError> {
        if let Some(parent) = chunk::parent(&mut self.log, blob)?.filter(|parent| !self.whole.contains(parent)) {
            self.version(parent)?;
        }
        self.keep(blob);
        Ok(())
    }
}
