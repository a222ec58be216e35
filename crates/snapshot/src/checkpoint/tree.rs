//! An immutable radix tree from numbers to blobs. A change copies one path and shares the rest.
//!
//! A node is a blob: a 16-bit mask of the children that exist, and a reference to each.

use std::ops::Range;

use cellkeep_disk::{LogError, LogReader};
use serde::{Deserialize, Deserializer, Serialize};

use super::blob::{BlobRef, BlobWriter};

const DIGIT_BITS: u32 = 4;
pub(super) const CHILDREN: usize = 1 << DIGIT_BITS;

type Node = [Option<BlobRef>; CHILDREN];

/// A key, with its new value or `None` to remove it.
pub(super) type Change = (u64, Option<BlobRef>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tree {
    pub(super) top: Option<BlobRef>,
    /// The levels of nodes. At 0, `top` is the value of key 0.
    #[serde(deserialize_with = "possible_height")]
    pub(super) height: u32,
}

fn possible_height<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let height = Some(u32::deserialize(deserializer)?).filter(|&height| height <= u64::BITS / DIGIT_BITS);
    height.ok_or_else(|| serde::de::Error::custom("a tree is higher than its keys are long"))
}

impl Tree {
    pub(super) fn get(self, log: &mut LogReader, key: u64) -> Result<Option<BlobRef>, LogError> {
        Ok(self.range(log, key..key.saturating_add(1))?.pop().map(|(_, value)| value))
    }

    /// The keys in that range and their values, in order.
    pub(super) fn range(self, log: &mut LogReader, keys: Range<u64>) -> Result<Vec<(u64, BlobRef)>, LogError> {
        let mut found = Vec::new();
        self.collect(log, 0, &keys, &mut found)?;
        Ok(found)
    }

    /// The tree with those changes, which are in order of key.
    pub(super) fn with(
        self,
        log: &mut LogReader,
        blobs: &mut BlobWriter,
        changes: &[Change],
    ) -> Result<Self, LogError> {
        let highest_key = changes.last().map_or(0, |&(key, _)| key);
        let height = self.height.max((u64::BITS - highest_key.leading_zeros()).div_ceil(DIGIT_BITS));
        Ok(Self { top: self.rewrite(log, blobs, height, changes)?, height })
    }

    fn collect(
        self,
        log: &mut LogReader,
        first_key: u64,
        keys: &Range<u64>,
        found: &mut Vec<(u64, BlobRef)>,
    ) -> Result<(), LogError> {
        let end = u128::from(first_key) + (1 << (self.height * DIGIT_BITS));
        let Some(top) = self.top.filter(|_| first_key < keys.end && u128::from(keys.start) < end) else {
            return Ok(());
        };
        let Some(height) = self.height.checked_sub(1) else {
            found.push((first_key, top));
            return Ok(());
        };
        for (top, digit) in read_node(log, top)?.into_iter().zip(0u64..) {
            Self { top, height }.collect(log, first_key + (digit << (height * DIGIT_BITS)), keys, found)?;
        }
        Ok(())
    }

    /// Applies the changes, to a tree that is first raised to `height` if it is lower.
    fn rewrite(
        self,
        log: &mut LogReader,
        blobs: &mut BlobWriter,
        height: u32,
        changes: &[Change],
    ) -> Result<Option<BlobRef>, LogError> {
        let raised = self.height < height;
        let Some(below) = height.checked_sub(1).filter(|_| raised || !changes.is_empty()) else {
            return Ok(changes.last().map_or(self.top, |&(_, value)| value));
        };
        let mut node = match self.top {
            Some(top) if !raised => read_node(log, top)?,
            _ => [None; CHILDREN],
        };
        let mut rest = changes;
        for (digit, child) in node.iter_mut().enumerate() {
            let count = rest.partition_point(|(key, _)| (key >> (below * DIGIT_BITS)) as usize % CHILDREN == digit);
            let subtree = if raised && digit == 0 { self } else { Self { top: *child, height: below } };
            *child = subtree.rewrite(log, blobs, below, &rest[..count])?;
            rest = &rest[count..];
        }
        write_node(blobs, &node)
    }
}

pub(super) fn read_node(log: &mut LogReader, blob: BlobRef) -> Result<Node, LogError> {
    let decode = |bytes: &[u8]| {
        let (mask, references) = bytes.split_first_chunk()?;
        let mut references = references.as_chunks().0.iter();
        let mut node = [None; CHILDREN];
        for digit in (0..CHILDREN).filter(|digit| u16::from_le_bytes(*mask) >> digit & 1 == 1) {
            node[digit] = Some(BlobRef::from_bytes(*references.next()?));
        }
        Some(node)
    };
    decode(&blob.read(log)?).ok_or_else(|| blob.damage(log))
}

fn write_node(blobs: &mut BlobWriter, node: &Node) -> Result<Option<BlobRef>, LogError> {
    let mask = node.iter().rev().fold(0u16, |mask, child| mask << 1 | u16::from(child.is_some()));
    if mask == 0 {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(2 + CHILDREN * BlobRef::BYTES);
    bytes.extend(mask.to_le_bytes());
    node.iter().flatten().for_each(|child| bytes.extend(child.to_bytes()));
    blobs.write(&bytes).map(Some)
}
