//! How stored bytes divide into entries. Entries are not stored: this one rule finds them again.

use memchr::{memchr, memchr_iter, memrchr};
use serde::{Deserialize, Serialize};

use crate::{OutputCursor, Stream};

/// The most bytes in one entry.
pub const ENTRY_BYTES: usize = 8 << 10;

/// The highest index up to `index` that is not inside a UTF-8 character.
pub(crate) fn character_start(bytes: &[u8], index: usize) -> usize {
    let is_start = |&at: &usize| bytes[at] & 0b1100_0000 != 0b1000_0000;
    (index.saturating_sub(3)..=index).rev().find(is_start).unwrap_or(index)
}

/// The length of the first entry of `bytes`.
fn entry_length(bytes: &[u8]) -> usize {
    match memchr(b'\n', &bytes[..bytes.len().min(ENTRY_BYTES)]) {
        Some(newline) => newline + 1,
        None if bytes.len() <= ENTRY_BYTES => bytes.len(),
        None => character_start(bytes, ENTRY_BYTES),
    }
}

/// The length and the count of the first `limit` entries of `bytes`.
pub(crate) fn measure(bytes: &[u8], limit: u64) -> (usize, u64) {
    let (mut length, mut count) = (0, 0);
    while length < bytes.len() && count < limit {
        // No line that ends inside one entry's length can be long, so those are counted in bulk.
        let rest = &bytes[length..];
        let window = &rest[..rest.len().min(ENTRY_BYTES)];
        let in_bulk = (limit - count >= ENTRY_BYTES as u64).then(|| memrchr(b'\n', window)).flatten();
        let (step, entries) = match in_bulk {
            Some(newline) => (newline + 1, memchr_iter(b'\n', window).count() as u64),
            None => (entry_length(rest), 1),
        };
        length += step;
        count += entries;
    }
    (length, count)
}

/// Consecutive entries of one stream, as their exact bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// The entry before the first of these.
    pub after: OutputCursor,
    /// The last of these.
    pub cursor: OutputCursor,
    /// Where they were written.
    pub stream: Stream,
    /// What was written.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Whether a later entry carries on the last line.
    pub continued: bool,
    /// Whether later entries were already published.
    pub more: bool,
}

impl Piece {
    /// The entries, with their bytes as text.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let (mut rest, mut cursor) = (&self.bytes[..], self.after);
        std::iter::from_fn(move || {
            let bytes = rest.split_off(..entry_length(rest)).filter(|bytes| !bytes.is_empty())?;
            cursor.0 += 1;
            let continued = if rest.is_empty() { self.continued } else { !bytes.ends_with(b"\n") };
            Some(Entry { cursor, stream: self.stream, text: String::from_utf8_lossy(bytes).into_owned(), continued })
        })
    }
}

/// A line, or a part of a long one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Its number in the channel.
    pub cursor: OutputCursor,
    /// Where it was written.
    pub stream: Stream,
    /// Its bytes, newline included, with U+FFFD for those that are not UTF-8.
    pub text: String,
    /// Whether the stream's next entry carries on the same line.
    pub continued: bool,
}

/// A run of entries.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// The entries, oldest first.
    pub entries: Vec<Entry>,
    /// The cursor to ask for the next page after.
    pub cursor: OutputCursor,
    /// Whether later entries were already published.
    pub more: bool,
}
