//! The head and the tail of a text of any length, in bounded memory.

use crate::FIELD_CHARACTERS;

/// Enough for a field's characters, however wide they are.
const KEPT_BYTES: usize = 4 * FIELD_CHARACTERS;

/// What the marker between head and tail may take.
const MARKER_CHARACTERS: usize = 200;

#[derive(Debug, Default)]
pub(crate) struct Excerpt {
    head: Vec<u8>,
    /// The latest bytes, which may overlap the head.
    tail: Vec<u8>,
    total_bytes: usize,
}

impl Excerpt {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.total_bytes += bytes.len();
        self.head.extend_from_slice(&bytes[..bytes.len().min(KEPT_BYTES - self.head.len())]);
        if self.tail.len() > 4 * KEPT_BYTES {
            self.tail.drain(..self.tail.len() - KEPT_BYTES);
        }
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
    }

    /// The text, and whether its middle is left out for a marker that names `command`.
    pub(crate) fn finish(self, command: &str) -> (String, bool) {
        let head = String::from_utf8_lossy(&self.head);
        if self.total_bytes <= KEPT_BYTES && head.chars().count() <= FIELD_CHARACTERS {
            return (head.into_owned(), false);
        }
        let half = (FIELD_CHARACTERS - MARKER_CHARACTERS) / 2;
        let tail = String::from_utf8_lossy(&self.tail[self.tail.len().saturating_sub(KEPT_BYTES)..]);
        let head = &head[..head.char_indices().nth(half).map_or(head.len(), |(at, _)| at)];
        let tail = &tail[tail.char_indices().nth_back(half - 1).map_or(0, |(at, _)| at)..];
        let left_out = self.total_bytes.saturating_sub(head.len() + tail.len());
        (format!("{head}\n[… {left_out} bytes are left out here; `{command}` prints all of it …]\n{tail}"), true)
    }
}
