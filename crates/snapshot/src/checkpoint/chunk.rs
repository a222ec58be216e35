//! How a version of a chunk is stored: as its difference from a parent version, or from zeros.
//!
//! The blob is a 64-bit mask of the pages that differ, a byte that is 1 if a parent's reference
//! follows, and those pages XORed with the parent's, in one LZ4 block.

use cellkeep_disk::{LogError, LogReader};

use super::blob::BlobRef;
use super::{CHUNK_BYTES, PAGE_BYTES};

/// A chain holds at most this many differences, and up to 15 more by the chunk's number, so that
/// chunks which change together do not all start anew in the same commit.
const CHAIN_LENGTH: u32 = 16;

/// A chunk's bytes, and where they are stored.
#[derive(Debug, Clone)]
pub(super) struct Version {
    pub(super) bytes: Vec<u8>,
    chain: Option<Chain>,
}

/// A new version that is ready to store.
#[derive(Debug)]
pub(super) struct Changed {
    pub(super) stored: Vec<u8>,
    parent: Option<Chain>,
}

#[derive(Debug, Clone, Copy)]
struct Chain {
    newest: BlobRef,
    /// The version that stands alone.
    origin: BlobRef,
    differences: u32,
}

impl Version {
    pub(super) fn zeros() -> Self {
        Self { bytes: vec![0; CHUNK_BYTES], chain: None }
    }

    pub(super) fn read(log: &mut LogReader, blob: Option<BlobRef>) -> Result<Self, LogError> {
        let mut version = Self::zeros();
        if let Some(blob) = blob {
            version.load(log, blob)?;
        }
        Ok(version)
    }

    pub(super) fn blob(&self) -> Option<BlobRef> {
        self.chain.map(|chain| chain.newest)
    }

    /// Becomes the version in `blob`, reusing the buffer.
    pub(super) fn load(&mut self, log: &mut LogReader, blob: BlobRef) -> Result<(), LogError> {
        let stored = blob.read(log)?;
        let (mask, parent, block) = split(&stored).ok_or_else(|| blob.damage(log))?;
        let chain = match parent {
            Some(parent) => {
                self.load(log, parent)?;
                self.chain.map(|chain| chain.extended(blob))
            }
            None => Some(Chain::alone(blob)),
        };
        let length = mask.count_ones() as usize * PAGE_BYTES;
        let decompress = |into: &mut [u8]| match lz4::block::decompress_to_buffer(block, Some(length as i32), into) {
            Ok(count) if count == length => Ok(()),
            _ => Err(blob.damage(log)),
        };
        if parent.is_none() && length == CHUNK_BYTES {
            decompress(&mut self.bytes)?;
        } else {
            let mut pages = vec![0; length];
            decompress(&mut pages)?;
            if parent.is_none() {
                self.bytes.fill(0);
            }
            masked(&mut self.bytes, mask).zip(pages.chunks(PAGE_BYTES)).for_each(|(page, change)| xor(page, change));
        }
        self.chain = chain;
        Ok(())
    }

    /// Takes new bytes for the pages in `mask`, and encodes the result in the smaller form.
    pub(super) fn change(
        &mut self,
        log: &mut LogReader,
        chunk: u32,
        mask: u64,
        pages: &[u8],
    ) -> Result<Changed, LogError> {
        let mut difference = Vec::with_capacity(if self.chain.is_some() { pages.len() } else { 0 });
        for (page, new) in masked(&mut self.bytes, mask).zip(pages.chunks(PAGE_BYTES)) {
            if self.chain.is_some() {
                push_xor(&mut difference, page, new);
            }
            page.copy_from_slice(new);
        }
        let as_difference = match self.chain {
            Some(chain) if chain.differences < CHAIN_LENGTH + chunk % 16 => {
                Some((chain, encode(mask, Some(chain.newest), &difference)))
            }
            Some(Chain { origin, .. }) => {
                let (mask, difference) = self.difference_from(&Self::read(log, Some(origin))?.bytes);
                Some((Chain::alone(origin), encode(mask, Some(origin), &difference)))
            }
            None => None,
        };
        let (parent, stored) = match as_difference {
            // Far smaller than the origin, so there is no need to compress the whole chunk to compare.
            Some((chain, stored)) if stored.len() < chain.origin.length as usize / 4 => (Some(chain), stored),
            as_difference => {
                let alone = encode(u64::MAX, None, &self.bytes);
                let smaller = as_difference.filter(|(_, stored)| stored.len() < alone.len() / 2);
                smaller.map_or((None, alone), |(chain, stored)| (Some(chain), stored))
            }
        };
        Ok(Changed { stored, parent })
    }

    /// Notes where the result of [`Version::change`] went.
    pub(super) fn stored_at(&mut self, changed: &Changed, blob: BlobRef) {
        self.chain = Some(changed.parent.map_or(Chain::alone(blob), |chain| chain.extended(blob)));
    }

    fn difference_from(&self, other: &[u8]) -> (u64, Vec<u8>) {
        let (mut mask, mut difference) = (0, Vec::new());
        for (index, (page, old)) in self.bytes.chunks(PAGE_BYTES).zip(other.chunks(PAGE_BYTES)).enumerate() {
            if page != old {
                mask |= 1 << index;
                push_xor(&mut difference, page, old);
            }
        }
        (mask, difference)
    }
}

impl Chain {
    fn alone(origin: BlobRef) -> Self {
        Self { newest: origin, origin, differences: 0 }
    }

    fn extended(self, newest: BlobRef) -> Self {
        Self { newest, differences: self.differences + 1, ..self }
    }
}

/// The version that a stored one is a difference from.
pub(super) fn parent(log: &mut LogReader, blob: BlobRef) -> Result<Option<BlobRef>, LogError> {
    split(&blob.read(log)?).map(|(_, parent, _)| parent).ok_or_else(|| blob.damage(log))
}

fn encode(mask: u64, parent: Option<BlobRef>, pages: &[u8]) -> Vec<u8> {
    let mut stored = mask.to_le_bytes().to_vec();
    stored.push(u8::from(parent.is_some()));
    stored.extend(parent.into_iter().flat_map(BlobRef::to_bytes));
    stored.extend(lz4::block::compress(pages, None, false).expect("a chunk is far below what LZ4 can take"));
    stored
}

/// The inverse of [`encode`], with the pages still compressed.
fn split(stored: &[u8]) -> Option<(u64, Option<BlobRef>, &[u8])> {
    let (&[mask @ .., has_parent], rest) = stored.split_first_chunk::<9>()?;
    let mask = u64::from_le_bytes(mask);
    if has_parent == 0 {
        return Some((mask, None, rest));
    }
    let (parent, block) = rest.split_first_chunk()?;
    Some((mask, Some(BlobRef::from_bytes(*parent)), block))
}

fn masked(chunk: &mut [u8], mask: u64) -> impl Iterator<Item = &mut [u8]> {
    chunk.chunks_mut(PAGE_BYTES).enumerate().filter(move |(index, _)| mask >> index & 1 == 1).map(|(_, page)| page)
}

fn xor(target: &mut [u8], other: &[u8]) {
    target.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other);
}

fn push_xor(out: &mut Vec<u8>, left: &[u8], right: &[u8]) {
    out.extend(left.iter().zip(right).map(|(left, right)| left ^ right));
}
