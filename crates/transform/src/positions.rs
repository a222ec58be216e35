//! Finding where a place in the script was typed.

use std::sync::OnceLock;

use crate::calls::{Call, Calls};
use crate::edits::Shift;

/// A place in a source: line and column from 1, the column in UTF-16 units as in JavaScript.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl Location {
    /// The place of a byte in `text`.
    pub(crate) fn of(text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let is_break = |character| matches!(character, '\n' | '\r' | '\u{2028}' | '\u{2029}');
        let breaks = before.matches(is_break).count() - before.matches("\r\n").count();
        let line = before.rsplit(is_break).next().unwrap_or_default();
        Self { line: breaks as u32 + 1, column: line.encode_utf16().count() as u32 + 1 }
    }
}

/// Where each token of the code without types was typed, in order of that code. Empty if the code is as typed.
#[derive(Debug, Default)]
pub(crate) struct Origins(pub(crate) Vec<(Location, Location)>);

impl Origins {
    pub(crate) fn typed_at(&self, stripped_code: &str, offset: usize) -> Location {
        let wanted = Location::of(stripped_code, offset);
        let following = self.0.partition_point(|&(stripped, _)| stripped <= wanted);
        self.0.get(following.saturating_sub(1)).map_or(wanted, |&(_, typed)| typed)
    }
}

/// From places in a cell's script to places in its source.
#[derive(Debug)]
pub struct SourceMap {
    line_starts: Vec<usize>,
    shifts: Vec<Shift>,
    stripped_code: String,
    origins: Origins,
    calls: OnceLock<Calls>,
}

impl SourceMap {
    pub(crate) fn new(code: &str, shifts: Vec<Shift>, stripped_code: String, origins: Origins) -> Self {
        let line_starts = [0].into_iter().chain(code.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { line_starts, shifts, stripped_code, origins, calls: OnceLock::new() }
    }

    /// Where the token at that place in the script was typed. Both count from 1, the column in bytes.
    pub fn locate(&self, line: u32, byte_column: u32) -> Option<Location> {
        Some(self.origins.typed_at(&self.stripped_code, self.stripped_offset(line, byte_column)?))
    }

    /// Where the `await` that the script gave that number was typed.
    pub fn locate_await(&self, number: u32) -> Location {
        self.origins.typed_at(&self.stripped_code, number.saturating_sub(1) as usize)
    }

    /// What may have been called, if a call failed at that place in the script.
    pub fn callees(&self, line: u32, byte_column: u32) -> Vec<String> {
        self.calls_at(line, byte_column).iter().map(|call| call.describe(&self.stripped_code)).collect()
    }

    /// Like [`SourceMap::locate`], but gives the callee of a call that the engine places there: the one
    /// with that name, or else the only one, if it is sure that a call was under way.
    pub fn locate_call(&self, line: u32, byte_column: u32, callee: &str, is_surely_call: bool) -> Option<Location> {
        let calls = self.calls_at(line, byte_column);
        let named = calls.iter().find(|call| call.name.source_text(&self.stripped_code) == callee);
        match named.or(calls.first().filter(|_| is_surely_call && calls.len() == 1)) {
            Some(call) => Some(self.origins.typed_at(&self.stripped_code, call.name.start as usize)),
            None => self.locate(line, byte_column),
        }
    }

    fn calls_at(&self, line: u32, byte_column: u32) -> Vec<&Call> {
        let calls = self.calls.get_or_init(|| Calls::of(&self.stripped_code));
        self.stripped_offset(line, byte_column).map(|offset| calls.at(offset as u32)).unwrap_or_default()
    }

    fn stripped_offset(&self, line: u32, byte_column: u32) -> Option<usize> {
        let offset = self.line_starts.get(line.checked_sub(1)? as usize)? + byte_column.saturating_sub(1) as usize;
        let shift = self.shifts[..self.shifts.partition_point(|shift| shift.script_start <= offset)].last()?;
        Some(shift.stripped_start + if shift.copied { offset - shift.script_start } else { 0 })
    }
}
