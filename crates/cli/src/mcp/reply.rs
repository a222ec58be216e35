//! Replies that fit a model's context: the notice and status first, then the head and tail of
//! whatever is long, and how to read the rest.

use std::collections::VecDeque;

use anstyle::Style;
use cellkeep_engine::{CellNumber, CellReport, CellStatus, Image};
use cellkeep_spool::{Entry, OutputCursor, Piece};
use rmcp::model::{CallToolResult, ContentBlock};

use super::advice::Advice;
use crate::render;

/// With its greeting and markers, a reply stays under 10,000 characters. A whole entry of output fits.
pub(super) const BODY_CHARACTERS: usize = 8800;
pub(super) const GREETING_CHARACTERS: usize = 600;
const NOTICE_CHARACTERS: usize = 2000;
/// The words that say what is left out, apart from their advice.
const MARKER_CHARACTERS: usize = 50;

/// A text's length as JavaScript counts it, which is no less than any other client's count of characters.
pub(super) fn length(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// The bytes in as many of these characters as fit.
fn fitting(characters: impl Iterator<Item = char>, mut room: usize) -> usize {
    characters
        .take_while(|c| room.checked_sub(c.len_utf16()).inspect(|&left| room = left).is_some())
        .map(char::len_utf8)
        .sum()
}

pub(super) fn head(text: &str, room: usize) -> &str {
    &text[..fitting(text.chars(), room)]
}

fn tail(text: &str, room: usize) -> &str {
    &text[text.len() - fitting(text.chars().rev(), room)..]
}

/// The room on each side of a marker whose advice is at most that long.
fn half_of(room: usize, advice: &str) -> usize {
    room.saturating_sub(MARKER_CHARACTERS + length(advice)) / 2
}

/// The text, or else its head and tail. `advice` is told how many characters the head has.
pub(super) fn fit(text: &str, room: usize, advice: impl Fn(usize) -> String) -> String {
    if length(text) <= room {
        return text.to_owned();
    }
    let half = half_of(room, &advice(room));
    let (head, tail) = (head(text, half), tail(text, half));
    let (shown, total) = (head.chars().count(), text.chars().count());
    format!("{head}\n[… {} characters left out{} …]\n{tail}", total - shown - tail.chars().count(), advice(shown))
}

/// A cell's stdout and stderr as they came, without the middle if there is much.
#[derive(Debug, Default)]
pub(super) struct Transcript {
    /// Entries up to this one are not wanted.
    after: OutputCursor,
    head: Vec<Entry>,
    head_length: usize,
    tail: VecDeque<Entry>,
    tail_length: usize,
}

impl Transcript {
    pub(super) fn after(after: OutputCursor) -> Self {
        Self { after, ..Self::default() }
    }

    pub(super) fn push(&mut self, piece: &Piece) {
        for entry in piece.entries().filter(|entry| entry.cursor > self.after) {
            if self.head_length <= BODY_CHARACTERS {
                self.head_length += length(&entry.text);
                self.head.push(entry.clone());
            }
            self.tail_length += length(&entry.text);
            self.tail.push_back(entry);
            while let Some(oldest) =
                self.tail.pop_front_if(|oldest| self.tail_length - length(&oldest.text) > BODY_CHARACTERS)
            {
                self.tail_length -= length(&oldest.text);
            }
        }
    }

    pub(super) fn last_line(&self) -> Option<&str> {
        Some(head(self.tail.back()?.text.trim(), 200))
    }

    fn cursor(&self) -> OutputCursor {
        self.tail.back().map_or(self.after, |entry| entry.cursor)
    }

    fn text(&self, cell: CellNumber, room: usize, advice: &Advice) -> String {
        let start: String = self.head.iter().map(|entry| entry.text.as_str()).collect();
        if self.head_length <= room {
            return start;
        }
        let end: String = self.tail.iter().map(|entry| entry.text.as_str()).collect();
        let read_on = |after: OutputCursor| format!("; {} reads on from here", advice.output(cell, after.0));
        let half = half_of(room, &read_on(self.cursor()));
        let (start, end) = (head(&start, half), tail(&end, half));
        let (mut whole_bytes, mut after) = (0, self.after);
        for entry in self.head.iter().take_while(|entry| {
            whole_bytes += entry.text.len();
            whole_bytes <= start.len()
        }) {
            after = entry.cursor;
        }
        format!("{start}\n[… output left out{} …]\n{end}", read_on(after))
    }
}

#[derive(Debug, Default)]
pub(super) struct Reply {
    pub(super) text: String,
    images: Vec<Image>,
    is_error: bool,
}

impl Reply {
    pub(super) fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn failure(reason: impl ToString) -> Self {
        Self { is_error: true, ..Self::text(fit(&reason.to_string(), BODY_CHARACTERS, |_| String::new())) }
    }

    pub(super) fn running(cell: CellNumber, output: &Transcript, advice: &Advice) -> Self {
        let wait = advice.call("scratchpad_wait", &[("cell", cell.0), ("after", output.cursor().0)]);
        let cancel = advice.call("scratchpad_cancel", &[("cell", cell.0)]);
        let status = format!("cell {cell}: still running. {wait} waits for it, and {cancel} stops it.");
        Self::text(lines([&status, &output.text(cell, BODY_CHARACTERS - length(&status), advice)]))
    }

    pub(super) fn ended(report: CellReport, output: &Transcript, advice: &Advice) -> Self {
        let cell = report.cell;
        let notice = advice.translate(report.notice.as_deref().unwrap_or_default());
        let notice = fit(&notice, NOTICE_CHARACTERS, |_| String::new());
        let unsaved = if report.status == CellStatus::Ok && !report.saved { ", but not saved" } else { "" };
        let status = format!("cell {cell}: {}{unsaved}", report.status);
        let room = BODY_CHARACTERS - length(&notice) - length(&status);
        let read_on = |shown| format!("; {} reads on from here", advice.result(cell, shown));
        let ending = fit(&ending(&report, advice), room.saturating_sub(output.head_length).max(room / 2), read_on);
        let output = output.text(cell, room - length(&ending), advice);
        let mark = if report.result.is_some() { "=> " } else { "" };
        let text = lines([&notice, &status, &output, &format!("{mark}{ending}")]);
        Self { text, is_error: !report.succeeded(), images: report.images }
    }

    /// Only `content`: several clients drop it when there is `structuredContent` too.
    pub(super) fn into_result(self) -> CallToolResult {
        let images = self.images.into_iter().map(|image| ContentBlock::image(image.data, image.mime_type));
        let content = std::iter::once(ContentBlock::text(self.text)).chain(images).collect();
        if self.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
    }
}

/// A cell's error or result, whole.
pub(super) fn ending(report: &CellReport, advice: &Advice) -> String {
    let error = report.error.as_ref().map(|error| render::error(error, Style::new()));
    // Only a crash is told in the keeper's words. Any other error may quote the cell.
    let error = error.map(|text| if report.status == CellStatus::Crashed { advice.translate(&text) } else { text });
    error.or_else(|| report.result.clone()).unwrap_or_default()
}

/// The parts that are not empty, each on lines of its own.
pub(super) fn lines<'a>(parts: impl IntoIterator<Item = &'a String>) -> String {
    let parts = parts.into_iter().filter(|part| !part.is_empty()).map(|part| part.strip_suffix('\n').unwrap_or(part));
    parts.collect::<Vec<_>>().join("\n")
}
