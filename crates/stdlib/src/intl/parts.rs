//! Formatted text, cut into the typed parts of `formatToParts`.

use std::{fmt, mem};

use cellkeep_guest::{OpValue, record};
use icu::datetime::parts;
use writeable::{Part, PartsWrite, Writeable};

pub(super) const LITERAL: &str = "literal";

#[derive(Debug, Clone)]
pub(super) struct Parts {
    text: String,
    /// Each part's type, and where it ends in the text.
    ends: Vec<(&'static str, usize)>,
    /// The parts that ICU4X is writing, outermost first.
    open: Vec<Part>,
}

impl Default for Parts {
    /// With room for a date or a price, since growing step by step would take much of the time.
    fn default() -> Self {
        Self { text: String::with_capacity(48), ends: Vec::with_capacity(16), open: Vec::new() }
    }
}

impl Parts {
    pub(super) fn of(text: &impl Writeable) -> Self {
        let mut parts = Self::default();
        parts.write(text);
        parts
    }

    pub(super) fn write(&mut self, text: &impl Writeable) {
        text.write_to_parts(self).expect("writing to memory cannot fail");
    }

    pub(super) fn push(&mut self, kind: &'static str, text: &str) {
        self.text.push_str(text);
        match self.ends.last_mut() {
            Some((last, end)) if *last == kind && kind != "element" => *end = self.text.len(),
            _ if text.is_empty() && kind != "element" => {}
            _ => self.ends.push((kind, self.text.len())),
        }
    }

    /// Adds a word, with the spaces and direction marks around it as literals.
    pub(super) fn push_word(&mut self, kind: &'static str, text: &str) {
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
        let rest = text.trim_start_matches(is_padding);
        let word = rest.trim_end_matches(is_padding);
        self.push(LITERAL, &text[..text.len() - rest.len()]);
        self.push(kind, word);
        self.push(LITERAL, &rest[word.len()..]);
    }

    pub(super) fn append(&mut self, other: &Self) {
        other.iter().for_each(|(kind, text)| self.push(kind, text));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.ends.iter().scan(0, |start, &(kind, end)| Some((kind, &self.text[mem::replace(start, end)..end])))
    }

    /// What `formatToParts` gives, or else what `format` does.
    pub(super) fn into_value(self, in_parts: bool) -> OpValue {
        if in_parts {
            self.iter().map(|(kind, text)| record! { "type": kind, "value": text }).collect()
        } else {
            self.text.into()
        }
    }
}

impl fmt::Write for Parts {
    /// ICU4X names its parts as ECMA-402 does, but nests a number's inside a date's.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kind = match self.open.as_slice() {
            [] => LITERAL,
            [Part { value: "second", .. }, .., Part { value: "fraction", .. }] => "fractionalSecond",
            [Part { value: "second", .. }, .., Part { value: "decimal", .. }] => LITERAL,
            [outer @ Part { category: "datetime", .. }, ..] => outer.value,
            [.., inner] => inner.value,
        };
        self.push(kind, text);
        Ok(())
    }
}

impl PartsWrite for Parts {
    type SubPartsWrite = Self;

    fn with_part(&mut self, part: Part, mut write: impl FnMut(&mut Self) -> fmt::Result) -> fmt::Result {
        if matches!(part, parts::RANGE_START | parts::RANGE_END) {
            return write(self);
        }
        self.open.push(part);
        let outcome = write(self);
        self.open.pop();
        outcome
    }
}
