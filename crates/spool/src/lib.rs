#![doc = include_str!("../README.md")]

mod batch;
mod entries;
mod follow;
mod framing;
mod replay;
mod writer;

use std::fmt;
use std::ops::Range;

pub use cellkeep_disk as disk;
use cellkeep_disk::{Format, LogError, Position};
use serde::{Deserialize, Serialize};

pub use crate::entries::{ENTRY_BYTES, Entry, Page, Piece};
pub use crate::follow::Follower;
pub use crate::replay::{Replay, SpoolReader};
pub use crate::writer::LogSpool;

const FORMAT: Format = Format { name: *b"spol", version: 1 };

/// The default quota of a channel.
pub const DEFAULT_QUOTA_BYTES: u64 = 8 << 20;

/// Takes output in and publishes it once it is durable.
pub trait Spool: fmt::Debug + Send {
    /// Starts a channel, or goes on with one from what it has published.
    fn open_channel(&mut self, channel: Channel, published: Extent, quota_bytes: u64);

    /// Frames bytes from an open channel. An unfinished line waits for its end.
    ///
    /// After an error the channel takes nothing more. Lines that came before a
    /// [`SpoolError::Quota`] are still published by the next commit.
    fn receive(&mut self, channel: Channel, stream: Stream, bytes: &[u8]) -> Result<(), SpoolError>;

    /// Frames the stream's unfinished line as it is, as at the end of a pipe.
    fn end_line(&mut self, channel: Channel, stream: Stream) -> Result<(), SpoolError>;

    /// How many framed bytes wait for a commit.
    fn uncommitted_bytes(&self) -> u64;

    /// Writes, syncs and publishes all that is framed. An I/O error ends each channel that had such output.
    fn commit(&mut self) -> Result<(), SpoolError>;

    /// What readers of an open channel may see.
    fn published(&self, channel: Channel) -> Extent;

    /// Forgets a committed channel. Its output stays, and its extent opens it again.
    fn close_channel(&mut self, channel: Channel) -> Extent;

    /// The end of all published output.
    fn committed(&self) -> Position;

    /// A reader, for any thread.
    fn reader(&self) -> SpoolReader;
}

/// One producer's output in a spool, with its own cursors and quota.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Channel(pub u64);

/// Which pipe bytes came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

impl Stream {
    /// Both streams.
    pub const BOTH: [Self; 2] = [Self::Stdout, Self::Stderr];
}

/// The number of an entry in its channel, counted from 1. Zero is before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OutputCursor(pub u64);

impl fmt::Display for OutputCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How much a channel has published, and where that lies in the spool.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// The last entry.
    pub cursor: OutputCursor,
    /// The output's own bytes.
    pub bytes: u64,
    start: Position,
    end: Position,
}

impl Extent {
    /// This extent with a later part of the same channel.
    #[must_use]
    pub fn through(self, later: Self) -> Self {
        Self { start: if self.bytes == 0 { later.start } else { self.start }, ..later }
    }

    /// This extent with one more entry, in a part of the spool that is damaged and may hold more of the channel.
    /// A reader then meets the damage, and does not take it for the end.
    #[must_use]
    pub fn through_damage(self, Range { start, end }: Range<Position>) -> Self {
        self.through(Self { cursor: OutputCursor(self.cursor.0 + 1), start, end, ..self })
    }
}

/// Why output was not taken or could not be read.
#[derive(Debug, thiserror::Error)]
pub enum SpoolError {
    /// A line would pass the channel's quota.
    #[error("the output passed its quota of {0} bytes")]
    Quota(u64),
    /// The channel has failed before, or was never opened.
    #[error("the output has ended and takes nothing more")]
    Ended,
    /// A reader asked for entries after one that does not exist.
    #[error("cursor {asked} is past the end of the output, which is at cursor {end}")]
    PastTheEnd {
        /// The reader's cursor.
        asked: OutputCursor,
        /// The last entry.
        end: OutputCursor,
    },
    /// The disk failed, or the spool is damaged.
    #[error(transparent)]
    Log(#[from] LogError),
}
