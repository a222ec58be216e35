//! What counts as a secret: by its name, by its shape, or because the environment holds it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// Secret wherever they stand in a name.
const SECRET_WORDS: &[&str] =
    &["password", "passwords", "passwd", "passphrase", "secret", "secrets", "credential", "credentials", "apikey"];

/// Secret as a name's last word: `authToken` is one, and `tokenCount` is not.
const SECRET_ENDINGS: &[&str] = &["token", "auth", "authorization", "bearer", "jwt", "cookie", "pgpassword"];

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
    r#"(?i:[?&](?:api[_-]?key|(?:access_|auth_|private_|refresh_)?token|password|(?:client_)?secret|sig|x-amz-signature))=([^\s&#"']+)"#,
    r"\b(?i:bearer) +([\w.~+/-]{16,}=*)",
    r#"\b(?i:authorization["']?: *["']?(?:basic|bearer|token)) +([\w.~+/-]+=*)"#,
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{2,}\.[\w-]*",
    r"\bsk-[\w-]{20,}",
    r"\b[rs]k_(?:live|test)_\w{16,}",
    r"\b(?:gh[oprsu]_|github_pat_|whsec_)\w{20,}",
    r"\b(?:npm|hf)_[[:alnum:]]{30,}",
    r"\b(?:glpat-|pypi-AgE|ya29\.)[\w-]{20,}",
    r"\b(?:xox[abeprs]|xapp)-[\w-]{10,}",
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"\bA[KS]IA[A-Z0-9]{16}\b",
    r"\bAIza[\w-]{35}",
    r"\bSG\.[\w-]{20,}\.[\w-]{20,}",
];

static ANY_SHAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?-u){}", SHAPES.join("|"))).expect("the shapes are valid"));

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
        let mut found = Vec::new();
        // Asking for groups allocates, and most text has no secret.
        if ANY_SHAPE.is_match(text.as_bytes()) {
            let matches = ANY_SHAPE.captures_iter(text.as_bytes());
            found.extend(matches.filter_map(|groups| Some(groups.iter().flatten().last()?.range())));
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
