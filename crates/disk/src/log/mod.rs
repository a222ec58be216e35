//! The log: a folder of segment files, each a header and a run of records.
//!
//! Every record says how much of its segment was synced before it was written, and an empty record,
//! the *seal*, follows each sync. So the last whole record header gives the last known sync, unless the
//! *mark* knows of a later one: bad bytes above that are a torn tail, and bad bytes below it are damage.

mod layout;
mod mark;
mod packing;
mod reader;
mod recovery;
mod segment;
mod writer;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::layout::Record;
pub use self::reader::LogReader;
pub use self::recovery::TornTail;
pub use self::writer::Log;

/// What a log holds. It is written in each segment, and a log of another format is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format {
    /// Four ASCII letters.
    pub name: [u8; 4],
    /// The version of the records' encoding.
    pub version: u16,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name.escape_ascii(), self.version)
    }
}

/// A byte in a log: a segment and an offset. Later bytes have higher positions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position(u64);

impl Position {
    /// Before every record.
    pub const START: Self = Self(0);

    /// Leaves 64 GiB for a segment, which no one sync fills, and 2^28 segments for a log.
    const OFFSET_BITS: u32 = 36;

    pub(crate) fn new(segment: u32, offset: u64) -> Self {
        Self(u64::from(segment) << Self::OFFSET_BITS | offset)
    }

    /// The number of the segment.
    pub fn segment(self) -> u32 {
        (self.0 >> Self::OFFSET_BITS) as u32
    }

    /// The offset in the segment's file.
    pub fn offset(self) -> u64 {
        self.0 & ((1 << Self::OFFSET_BITS) - 1)
    }

    /// The position that many bytes further on in the same segment.
    #[must_use]
    pub fn after(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }

    /// A position half-way to `other`, for bisection. No record need start there.
    #[must_use]
    pub fn midpoint(self, other: Self) -> Self {
        Self(self.0.midpoint(other.0))
    }

    /// The stored form.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`Position::to_bits`].
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}
