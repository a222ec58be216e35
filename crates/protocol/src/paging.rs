//! How a waking guest gets its heap.
//!
//! The guest asks from a signal handler, which can neither allocate nor decode, so this exchange
//! has no envelopes. It sends a [`Request`]. For each stored chunk in that range it gets the
//! chunk's number as a little-endian `u32` and then its bytes, and at last it gets [`END`].
//! If the store is damaged, the connection closes.

use std::ops::Range;

/// The unit in which changes are found and sent.
pub const PAGE_BYTES: usize = 1 << 10;

/// The unit in which the heap is protected and fetched: 64 pages.
pub const CHUNK_BYTES: usize = 64 << 10;

/// A waking guest starts with chunks in this range, so its engine may get them ready. It is only a hint.
pub const FIRST_WANTED: Range<u32> = 0..45;

/// Stands in place of a chunk's number at the end of a reply.
pub const END: u32 = u32::MAX;

/// The chunks that a guest wants.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request(pub Range<u32>);

impl Request {
    /// The bytes to send.
    pub fn to_bytes(&self) -> [u8; 8] {
        (u64::from(self.0.start) | u64::from(self.0.end) << 32).to_le_bytes()
    }

    /// The inverse of [`Request::to_bytes`].
    pub fn from_bytes(bytes: [u8; 8]) -> Self {
        let bits = u64::from_le_bytes(bytes);
        Self(bits as u32..(bits >> 32) as u32)
    }
}
