//! Secrets that are known by how they look.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, matches, pattern};

/// Where a shape has a group, only that is secret.
const SHAPES: &[&str] = &[
    concat!(
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----",
        // Code and prose name the header too. A key follows it on the next line, or after mere quotes and breaks.
        r"(?:(?:\s|\\+[nr])*(?:[\r\n]|\\[nr])\s*[[:alnum:]]|(?:[^[:alnum:]\x00]|\\[nr]|<br|&#\w+)*[[:alnum:]+/]{16})",
        r"(?:[^\x00]*?-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|[^\x00]*)",
    ),
    r#"://[^\x00-\x20/?#:@"']*:([^\x00-\x20/?#"']+)@"#,
    r"https?://([\w-]{20,})@",
    r#"(?i:[?&](?:api[_-]?key|(?:access_|auth_|private_|refresh_)?token|password|(?:client_)?secret|sig|x-amz-signature))=((?:[^\x00-\x20&#"'`\\]|\\[/u])+)"#,
    r#"(?i:;(?:password|pwd|accountkey|sharedaccesskey)|--password)=(\w[^\x00-\x20;"'`\\]*)"#,
    // A private member of a JSON Web Key, of 256 bits or more.
    r#""(?:[dkpq]|d[pq]|qi)": *"([\w-]{43,})""#,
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

/// What stands in a secret's place in the URLs of code and manuals.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\$?\{[\w.(){\[\]]*\}*|\$[A-Z_]+|<[\w-]+>|%s)[),.;]*$"));

static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let (anywhere, at_words) = (SHAPES.join("|"), WORD_SHAPES.join("|"));
    pattern(&format!("{anywhere}|{WORD_START}(?:{at_words})"))
});

pub(super) fn find(text: &[u8]) -> impl Iterator<Item = Finding> {
    matches(&ANY_SHAPE, text)
        .map(|groups| Finding::from(&groups))
        .filter(|finding| !PLACEHOLDER.is_match(&text[finding.secret.clone()]))
}
