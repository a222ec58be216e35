//! What counts as a secret: by its name, by its shape, or because the environment holds it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// Secret wherever they stand in a name.
const SECRET_WORDS: &[&str] =
    &["password", "passwords", "passwd", "passphrase", "secret", "secrets", "credential", "credentials", "apikey"];

/// Secret as a name's last word: `authToken` is one, and `tokenCount` is not.
const SECRET_ENDINGS: &[&str] = &["token", "auth", "authorization", "bearer", "jwt", "cookie", "cookies", "pgpassword"];

/// Before `token`, these mean a place in a listing.
const PAGING_WORDS: &[&str] = &["page", "pagination", "continuation", "cursor"];

/// Before `key`, these make it secret. Most other keys index something.
const KEY_WORDS: &[&str] = &[
    "access",
    "account",
    "admin",
    "anthropic",
    "api",
    "app",
    "auth",
    "aws",
    "client",
    "decryption",
    "encryption",
    "hmac",
    "license",
    "master",
    "openai",
    "private",
    "service",
    "session",
    "signing",
    "ssh",
    "stripe",
    "subscription",
];

/// In capitals, as environment variables are written, any `_KEY` is secret except after these.
const INDEX_WORDS: &[&str] = &["cache", "foreign", "partition", "primary", "public", "sort", "storage"];

/// A shorter value of an environment variable, such as `true`, would be found everywhere.
const SHORTEST_VALUE: usize = 6;

/// Where a shape has a group, only that is secret.
const SHAPES: &[&str] = &[
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|\z)",
    r#"://[^\s/?#:@"']*:([^\s/?#"']+)@"#,
    r"https?://([\w-]{20,})@",
    r#"(?i:[?&](?:api[_-]?key|(?:access_|auth_|private_|refresh_)?token|password|(?:client_)?secret|sig|x-amz-signature))=([^\s&#"']+)"#,
    r#"(?i:;(?:password|pwd|accountkey|sharedaccesskey)|--password)=(\w[^\s;"'`\\]*)"#,
    r"hooks\.slack\.com/services/([\w/]{20,})",
];

/// Shapes that count only at the start of a word. Each has one group, which is the secret.
const WORD_SHAPES: &[&str] = &[
    r"(?i:bearer) +([\w.~+/-]{16,}=*)",
    r#"(?i:authorization["']?: *["']?(?:basic|bearer|token)) +([\w.~+/-]+=*)"#,
    r"(eyJ[\w-]{8,}\.eyJ[\w-]{2,}\.[\w-]*)",
    r"(sk-[\w-]{20,})",
    r"([rs]k_(?:live|test)_\w{16,})",
    r"((?:gh[oprsu]_|github_pat_|whsec_)\w{20,})",
    r"((?:npm|hf)_[[:alnum:]]{30,})",
    r"((?:glpat-|pypi-AgE|ya29\.)[\w-]{20,})",
    r"((?:xox[abeprs]|xapp)-[\w-]{10,})",
    r"(A[KS]IA[A-Z0-9]{16})\b",
    r"(AIza[\w-]{35})",
    r"(SG\.[\w-]{20,}\.[\w-]{20,})",
];

/// In source, JSON and URLs, a word may follow an escape that ends in a letter or a digit.
const WORD_START: &str = r"(?:\b|\\[nrt]|%[[:xdigit:]]{2})";

static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let (anywhere, at_words) = (SHAPES.join("|"), WORD_SHAPES.join("|"));
    Regex::new(&format!("(?-u){anywhere}|{WORD_START}(?:{at_words})")).expect("the shapes are valid")
});

/// A name and its value, as `.env`, JSON and source write them. The first group is the name, and the last the value.
/// Text is often code, so a value is a literal: never an expression, a placeholder or a pattern.
static SETTINGS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let name = r"[\w-]*(?i:pass|pwd|secret|credential|key|token|auth|bearer|jwt|cookie)[\w-]*";
    let first = r"[\w!@#%^&~/-]";
    let quoted = format!(r#""({first}(?:[^"\\\n]|\\.)*)"|'({first}[^'\n]*)'|\\"({first}[^"\\\n]*)\\""#);
    [format!(r#"({name})(?:\\?["'])? *[:=] *(?:{quoted})"#), format!(r#"([A-Z][A-Z0-9_]+)=({first}[^\s;"'`\\]{{5,}})"#)]
        .map(|pattern| Regex::new(&format!("(?-u){pattern}")).expect("the patterns are valid"))
});

/// The secret of each match that `counts`.
fn matches(pattern: &Regex, text: &str, counts: impl Fn(&Captures<'_>) -> bool) -> Vec<Range<usize>> {
    // Asking for groups allocates, and most text has no secret.
    if !pattern.is_match(text.as_bytes()) {
        return Vec::new();
    }
    let counted = pattern.captures_iter(text.as_bytes()).filter(counts);
    counted.filter_map(|groups| Some(groups.iter().flatten().last()?.range())).collect()
}

/// The words of `apiKey`, `APIKey` or `api_key_2`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|character: char| !character.is_ascii_alphabetic()).filter(|run| !run.is_empty()) {
        let (letters, mut start) = (run.as_bytes(), 0);
        for index in 1..letters.len() {
            let ends_capitals = letters.get(index + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[index].is_ascii_uppercase() && (letters[index - 1].is_ascii_lowercase() || ends_capitals) {
                words.push(run[start..index].to_ascii_lowercase());
                start = index;
            }
        }
        words.push(run[start..].to_ascii_lowercase());
    }
    words
}

/// Whether what a variable, property or key of that name holds is secret.
pub fn is_secret_name(name: &str) -> bool {
    const LONGEST_NAME: usize = 100;
    if name.len() > LONGEST_NAME {
        return false;
    }
    let words = words(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_in_capitals = !name.contains(|character: char| character.is_ascii_lowercase());
    words.iter().any(|word| SECRET_WORDS.contains(word))
        || match words[..] {
            [.., before, "token"] => !PAGING_WORDS.contains(&before),
            [.., before, "key"] => KEY_WORDS.contains(&before) || (is_in_capitals && !INDEX_WORDS.contains(&before)),
            [.., "api" | "private", "keys"] => true,
            [.., "access" | "api" | "auth" | "refresh", "tokens"] => true,
            [.., "admin" | "db" | "root" | "smtp" | "user", "pass" | "pwd"] => true,
            [.., _, "pass" | "pwd"] => is_in_capitals,
            [.., last] => SECRET_ENDINGS.contains(&last),
            [] => false,
        }
}

/// The values of the secret-like variables in an environment.
pub fn secret_values<'a>(environment: impl IntoIterator<Item = (&'a [u8], &'a [u8])>) -> BTreeSet<String> {
    let secret = |(name, value): (&[u8], &[u8])| {
        let is_secret = value.len() >= SHORTEST_VALUE && is_secret_name(&String::from_utf8_lossy(name));
        is_secret.then(|| String::from_utf8_lossy(value).into_owned())
    };
    environment.into_iter().filter_map(secret).collect()
}

/// Finds secrets inside text.
#[derive(Default)]
pub struct Redactor {
    values: Vec<String>,
}

impl Redactor {
    /// One that knows these [values](secret_values), beside the well-known shapes.
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        Self { values: values.into_iter().filter(|value| !value.is_empty()).collect() }
    }

    /// The bytes to replace, in order and without overlaps.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = matches(&ANY_SHAPE, text, |_| true);
        for setting in SETTINGS.iter() {
            found.extend(matches(setting, text, |groups| is_secret_name(&String::from_utf8_lossy(&groups[1]))));
        }
        for value in self.values.iter().filter(|value| value.len() <= text.len()) {
            found.extend(text.match_indices(value).map(|(start, value)| start..start + value.len()));
        }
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
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}
