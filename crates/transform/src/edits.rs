//! Changes to a text, by byte offset.

use oxc::span::Span;

/// Comes before text that the rewrite added. To JavaScript it is white space.
pub const INSERTION_START: &str = "\x0b\x0c";

/// Comes after text that the rewrite added.
pub const INSERTION_END: &str = "\x0c\x0b";

#[derive(Debug)]
struct Edit {
    replaced: Span,
    text: String,
    /// The offset that errors inside `text` are reported at.
    origin: u32,
}

/// Edits at the same offset apply in the order in which they were made.
#[derive(Debug, Default)]
pub(crate) struct Edits {
    prologue: Vec<Edit>,
    body: Vec<Edit>,
}

/// From here on, the script is a copy of the stripped code, or text that stands for one place in it.
#[derive(Debug)]
pub(crate) struct Shift {
    pub(crate) script_start: usize,
    pub(crate) stripped_start: usize,
    pub(crate) copied: bool,
}

impl Edits {
    pub(crate) fn insert(&mut self, offset: u32, text: &str) {
        self.replace(Span::empty(offset), &[INSERTION_START, text, INSERTION_END].concat());
    }

    /// Only for text outside functions and classes, since their source must be recoverable.
    pub(crate) fn replace(&mut self, span: Span, text: &str) {
        self.body.push(Edit { replaced: span, text: text.to_owned(), origin: span.start });
    }

    /// Adds text before everything else, on behalf of the code at `origin`.
    pub(crate) fn hoist(&mut self, origin: u32, text: String) {
        self.prologue.push(Edit { replaced: Span::empty(0), text, origin });
    }

    pub(crate) fn apply(mut self, source: &str) -> (String, Vec<Shift>) {
        self.body.sort_by_key(|edit| edit.replaced.start);
        let (mut script, mut shifts, mut copied_to) = (String::with_capacity(2 * source.len()), Vec::new(), 0);
        let mut push = |text: &str, stripped_start: usize, copied| {
            if !text.is_empty() {
                shifts.push(Shift { script_start: script.len(), stripped_start, copied });
                script.push_str(text);
            }
        };
        for edit in self.prologue.iter().chain(&self.body) {
            push(source.get(copied_to..edit.replaced.start as usize).unwrap_or_default(), copied_to, true);
            push(&edit.text, edit.origin as usize, false);
            copied_to = copied_to.max(edit.replaced.end as usize);
        }
        push(&source[copied_to..], copied_to, true);
        (script, shifts)
    }
}
