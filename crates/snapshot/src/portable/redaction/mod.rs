//! What counts as a secret: by its name, by its shape, or because the environment holds it.

mod names;
mod settings;
mod shapes;

use std::ops::Range;

use memchr::memmem::Finder;
use regex::bytes::{Captures, Regex};

pub use self::names::{can_be_secret, is_secret_name, secret_values};

/// Finds secrets inside text and bytes.
#[derive(Default)]
pub struct Redactor {
    values: Vec<Finder<'static>>,
}

impl Redactor {
    /// One that knows these [values](secret_values), beside the well-known shapes.
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        let values = values.into_iter().filter(|value| !value.is_empty());
        Self { values: values.map(|value| Finder::new(&value).into_owned()).collect() }
    }

    /// The bytes of a text to replace, in order and without overlaps.
    pub fn find(&self, text: impl AsRef<[u8]>) -> Vec<Range<usize>> {
        let mut found: Vec<_> = self.findings(text.as_ref()).into_iter().map(|finding| finding.secret).collect();
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
        found
    }

    /// Puts a star over each character of the secrets in any data, and says whether there were some. Text in it
    /// may be in UTF-16, or in any encoding that extends ASCII.
    pub fn mask(&self, bytes: &mut [u8]) -> bool {
        let secrets = |data: &[u8]| {
            let mut found = self.findings(data);
            found.retain(|finding| !finding.may_be_accident(data));
            found.into_iter().flat_map(|finding| finding.secret)
        };
        let mut places: Vec<_> = secrets(bytes).collect();
        if bytes.contains(&0) {
            // Big-endian text is little-endian text that starts one byte later.
            for offset in [0, 1] {
                let narrow = |unit: &[u8]| if let [low] | [low, 0] = unit { *low } else { u8::MAX };
                let narrowed: Vec<_> = bytes[offset..].chunks(2).map(narrow).collect();
                places.extend(secrets(&narrowed).map(|index| offset + 2 * index));
            }
        }
        places.iter().for_each(|&place| bytes[place] = b'*');
        !places.is_empty()
    }

    fn findings(&self, text: &[u8]) -> Vec<Finding> {
        let mut found: Vec<_> = shapes::find(text).collect();
        settings::find(text, &mut found);
        found.retain(|finding| can_be_secret(&text[finding.secret.clone()]));
        for value in self.values.iter().filter(|value| value.needle().len() <= text.len()) {
            let length = value.needle().len();
            found.extend(value.find_iter(text).map(|start| Finding { start, secret: start..start + length }));
        }
        found
    }
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

/// A secret, and the start of what marks it as one.
struct Finding {
    start: usize,
    secret: Range<usize>,
}

impl Finding {
    /// Megabytes of pixels or samples spell `://A:B@` and `JWT=` by chance, and must not be changed for it.
    fn may_be_accident(&self, data: &[u8]) -> bool {
        const SHORTEST_SURE_MARK: usize = "TOKEN=".len();
        let (before, mark) = (&data[..self.start], &data[self.start..self.secret.start]);
        if mark.starts_with(b"://") {
            return !matches!(before, [.., b'a'..=b'z', b'a'..=b'z' | b'0'..=b'9']);
        }
        let is_name_in_capitals = mark.ends_with(b"=") && mark.iter().any(u8::is_ascii_uppercase);
        is_name_in_capitals && mark.len() < SHORTEST_SURE_MARK && !matches!(before, [] | [.., b'\n'])
    }
}

impl From<&Captures<'_>> for Finding {
    /// The secret is the last group that took part, or else the whole match.
    fn from(groups: &Captures<'_>) -> Self {
        let whole = groups.get_match();
        Self { start: whole.start(), secret: groups.iter().flatten().last().unwrap_or(whole).range() }
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the patterns are valid")
}

fn matches<'t>(pattern: &Regex, text: &'t [u8]) -> impl Iterator<Item = Captures<'t>> {
    // Asking for groups allocates, and most text has no secret.
    pattern.is_match(text).then(|| pattern.captures_iter(text)).into_iter().flatten()
}
