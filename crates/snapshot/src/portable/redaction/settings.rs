//! Secrets that text gives a name to, as `.env`, JSON, YAML, INI, logs and source do.
//!
//! Text is often code, so a value counts only if it is a literal: never an expression, a type, a placeholder or a pattern.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{Finding, is_secret_name, matches, pattern};

/// Every secret name matches this, and most others do not.
const NAME: &str = r"[\w.-]*(?i:pass|pwd|secret|credential|key|token|auth|bearer|jwt|cookie)[\w-]*";

/// How a value starts, between quotes and without them.
const FIRST: &str = r"[\w!@#%^&~/-]";
const FIRST_BARE: &str = r"[\w!@%^/+.\x80-\xff-]";

/// Lines may also start after an escape in source or JSON, a byte order mark, or the end of a string in binary data.
const LINE_START: &str = r"(?m:^|\\n|\xef\xbb\xbf|\x00)[ \t#-]*";

/// One character of a line, which may be in a string of source or JSON.
const IN_LINE: &str = r#"(?:[^\x00-\x1f"\\]|\\[^\x00-\x1f"nr])"#;

/// Whether a match is a setting, and which bytes are its value.
type Judge = fn(&[u8], &Captures<'_>) -> Option<Finding>;

/// The ways to write a setting. The first group is the name, and the last the value.
static FORMS: LazyLock<[(Regex, Judge); 6]> = LazyLock::new(|| {
    let quoted = format!(r#""({FIRST}(?:[^"\\\n]|\\.)*)"|'({FIRST}[^'\n]*)'|\\"({FIRST}[^"\\\n]*)\\""#);
    let forms: [(String, Judge); 6] = [
        (format!(r#"({NAME})(?:\\?["'])? *[:=] *(?:{quoted})"#), as_matched),
        (format!(r#"([A-Z][A-Z0-9_]+)=({FIRST}[^\x00-\x20;"'`\\]{{5,}})"#), as_matched),
        (format!(r#"name: ["']?({NAME})["']?\r?\n +value: ["']?({FIRST_BARE}[^\x00-\x1f"']*)"#), as_matched),
        (format!(r"{LINE_START}({NAME})(:[ \t]+| *= *)({FIRST_BARE}{IN_LINE}*)"), rest_of_line),
        (format!(r#"({NAME})(?:: +|=)({FIRST_BARE}[^\x00-\x20,;&"'`\\()\[\]{{}}<>]{{5,}})"#), word_in_line),
        (format!(r"(?m:^)[ -]*({NAME}): +[|>][+-]?\r?\n"), indented_block),
    ];
    forms.map(|(form, judge)| (pattern(&form), judge))
});

/// What stands after a secret name in code, or says that there is no secret.
static NO_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"true|false|yes|no|on|off|null|nil|none|undefined|enabled|disabled|required|optional|\d{1,3}";
    let types = "any|bool|boolean|buffer|bytes|int|number|object|str|string|text|unknown";
    let openings = "await|basic|bearer|new|token|[bfr]{1,2}(?:'.*)?";
    pattern(&format!(r"^(?i:{words}|{types})$|^(?i:{openings})(?: |$)|^[\w.]+[(\[<](?:.*[)\]>]|$)|[,;{{]$| [=|+?]+ "))
});

/// The secrets that may be made of words. After other names, words are a sentence or a variable.
static PHRASE_NAME: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)pass|secret|cookie"));

pub(super) fn find(text: &[u8], found: &mut Vec<Finding>) {
    if memchr::memchr2(b':', b'=', text).is_none() {
        return;
    }
    for (form, judge) in FORMS.iter() {
        let named = matches(form, text).filter(|groups| is_secret(&groups[1]));
        found.extend(named.filter_map(|groups| judge(text, &groups)));
    }
}

fn is_secret(name: &[u8]) -> bool {
    str::from_utf8(name).is_ok_and(is_secret_name)
}

fn as_matched(_: &[u8], groups: &Captures<'_>) -> Option<Finding> {
    Some(Finding::from(groups))
}

/// `password: hunter2`, or `password = hunter2`, on a line of its own.
fn rest_of_line(_: &[u8], groups: &Captures<'_>) -> Option<Finding> {
    let (name, rest) = (&groups[1], &groups[3]);
    let value = rest[..memchr::memmem::find(rest, b" #").unwrap_or(rest.len())].trim_ascii_end();
    let (is_assigned, is_phrase) = (groups[2].contains(&b'='), PHRASE_NAME.is_match(name));
    let is_sentence = value.contains(&b' ') && (is_assigned || !is_phrase);
    // As in `self.token = token`, `token = Keyword` and `password: request.password`.
    let is_identifier = value.iter().all(|&byte| byte.is_ascii_alphabetic() || b"._".contains(&byte));
    let is_variable = name.ends_with(value)
        || (is_identifier && ((groups[2] == *b" = " && !is_phrase) || (value.contains(&b'.') && is_secret(value))));
    let Finding { start, secret } = Finding::from(groups);
    (!is_sentence && !is_variable && !NO_LITERAL.is_match(value))
        .then(|| Finding { start, secret: secret.start..secret.start + value.len() })
}

/// `{user: ann, password: hunter2}`. Only a digit tells such a value from a variable or from prose.
fn word_in_line(text: &[u8], groups: &Captures<'_>) -> Option<Finding> {
    let finding = Finding::from(groups);
    let is_expression = matches!(text.get(finding.secret.end), Some(b'(' | b'[' | b'<'));
    (groups[2].iter().any(u8::is_ascii_digit) && !is_expression).then_some(finding)
}

/// `password: |`, and the lines below it that are indented further.
fn indented_block(text: &[u8], groups: &Captures<'_>) -> Option<Finding> {
    let (header, name) = (groups.get_match(), groups.get(1)?);
    let is_inside = |line: &&[u8]| {
        let content = line.trim_ascii_start();
        content.is_empty() || line.len() - content.len() > name.start() - header.start()
    };
    let rest = &text[header.end()..];
    let block = &rest[..rest.split_inclusive(|&byte| byte == b'\n').take_while(is_inside).map(<[u8]>::len).sum()];
    let secret =
        header.end() + block.len() - block.trim_ascii_start().len()..header.end() + block.trim_ascii_end().len();
    (!secret.is_empty()).then_some(Finding { start: header.start(), secret })
}
