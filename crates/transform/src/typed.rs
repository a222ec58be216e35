//! Allowances for how cells are typed. Each keeps lines and columns where they were.

use std::borrow::Cow;

/// The source without a byte order mark, and with a Markdown code fence around it blanked out.
pub(crate) fn unwrapped(source: &str) -> Cow<'_, str> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let fenced = || {
        let (opening, rest) = source.trim().split_once('\n')?;
        let mark = opening.chars().next().filter(|mark| ['`', '~'].contains(mark))?;
        let language = opening.trim_start_matches(mark);
        let fence = &opening[..opening.len() - language.len()];
        let body = rest.strip_suffix(fence).filter(|_| fence.len() >= 3 && !language.contains('`'))?;
        let lines_before = source[..source.len() - source.trim_start().len()].matches('\n').count() + 1;
        Some("\n".repeat(lines_before) + body)
    };
    fenced().map_or(Cow::Borrowed(source), Cow::Owned)
}

/// The source in parentheses, if it may be one object literal. Its first line moves right by one.
pub(crate) fn as_object_literal(source: &str) -> Option<String> {
    let mut rest = source.trim_start();
    while let Some((opening, closing)) = [("//", "\n"), ("/*", "*/")].iter().find(|(mark, _)| rest.starts_with(mark)) {
        rest = rest[opening.len()..].split_once(closing)?.1.trim_start();
    }
    rest.starts_with('{').then(|| format!("({}\n)", source.trim_end().trim_end_matches(';')))
}
