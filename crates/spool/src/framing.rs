//! Deciding which received bytes are ready to be stored: whole lines, inside the quota.

use cellkeep_faults::Bug;
use memchr::memrchr;

use crate::entries::character_start;

/// An unfinished line longer than this is stored early, to bound memory.
const UNFINISHED_LINE_BYTES: usize = 8 << 20;

/// Bytes that are ready to be stored: the line's held beginning, and what has come since.
#[derive(Debug, Default)]
pub(crate) struct Frame<'a> {
    pub(crate) held: Vec<u8>,
    pub(crate) fresh: &'a [u8],
    pub(crate) continued: bool,
    /// Whether the line after these bytes cannot fit in the quota.
    pub(crate) over_quota: bool,
}

impl Frame<'_> {
    pub(crate) fn size(&self) -> u64 {
        (self.held.len() + self.fresh.len()) as u64
    }
}

/// The unfinished line of one stream.
#[derive(Debug, Default)]
pub(crate) struct Framer {
    unfinished: Vec<u8>,
}

impl Framer {
    /// Takes the lines that `bytes` finish, as far as they fit in `room` bytes.
    pub(crate) fn receive<'a>(&mut self, bytes: &'a [u8], room: u64) -> Frame<'a> {
        let fitting = room.saturating_sub(self.unfinished.len() as u64).min(bytes.len() as u64) as usize;
        let whole = memrchr(b'\n', &bytes[..fitting]).map_or(0, |newline| newline + 1);
        let (fresh, rest) = bytes.split_at(if Bug::PublishHalfALine.is_planted() { fitting } else { whole });
        let held = if fresh.is_empty() { Vec::new() } else { std::mem::take(&mut self.unfinished) };
        let mut frame = Frame { held, fresh, continued: false, over_quota: fitting < bytes.len() };
        if !frame.over_quota {
            self.unfinished.extend_from_slice(rest);
            if fresh.is_empty() && self.unfinished.len() > UNFINISHED_LINE_BYTES {
                // The last character stays, both to keep it whole and so that the line does go on.
                let last = self.unfinished.split_off(character_start(&self.unfinished, self.unfinished.len() - 1));
                (frame.held, frame.continued) = (std::mem::replace(&mut self.unfinished, last), true);
            }
        }
        frame
    }

    /// Takes the unfinished line, if it fits in `room` bytes.
    pub(crate) fn end_line(&mut self, room: u64) -> Frame<'static> {
        let held = std::mem::take(&mut self.unfinished);
        if held.len() as u64 > room {
            return Frame { over_quota: true, ..Frame::default() };
        }
        Frame { held, ..Frame::default() }
    }
}
