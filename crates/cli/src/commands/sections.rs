//! A file's cells, which `// %%` lines divide.

use cellkeep_engine::MAX_SOURCE_BYTES;

use crate::syntax::{Scanner, count_lines};

#[derive(Debug)]
pub(super) struct Section<'a> {
    pub(super) lines_before: usize,
    text: &'a str,
}

impl<'a> Section<'a> {
    pub(super) fn whole(text: &'a str) -> Self {
        Self { lines_before: 0, text }
    }

    /// Blank lines keep it in its place, so that every error and stack, then or later, has the file's line numbers.
    pub(super) fn code(&self) -> String {
        "\n".repeat(self.lines_before) + self.text
    }
}

/// The sections that hold code, or else the whole source.
pub(super) fn split(source: &str) -> Vec<Section<'_>> {
    // No part may run of a file that was too long to read to its end.
    if source.len() > MAX_SOURCE_BYTES || !source.contains("%%") {
        return vec![Section::whole(source)];
    }
    let (mut scanner, mut sections) = (Scanner::default(), Vec::new());
    let (mut lines, mut rest, mut lines_before) = (source.split_inclusive('\n').peekable(), source, 0);
    while let Some(first) = lines.next() {
        let (mut length, mut has_code) = (first.len(), scanner.read(first));
        while let Some(line) = lines.next_if(|line| !(scanner.is_at_top_level() && is_divider(line))) {
            length += line.len();
            has_code |= scanner.read(line);
        }
        let text;
        (text, rest) = rest.split_at(length);
        sections.extend(has_code.then_some(Section { lines_before, text }));
        lines_before += count_lines(text);
    }
    if sections.is_empty() { vec![Section::whole(source)] } else { sections }
}

fn is_divider(line: &str) -> bool {
    line.trim_start().strip_prefix("//").is_some_and(|comment| comment.split_whitespace().next() == Some("%%"))
}
