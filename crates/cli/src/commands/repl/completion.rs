//! Completing a name from what the pad holds.

use cellkeep_lifecycle::PadClient;
use reedline::{Completer, CompletionResult, Span, Suggestion};

use crate::syntax::{Kind, Scanner, Token};

pub(super) struct PadCompleter(pub(super) PadClient);

impl Completer for PadCompleter {
    fn complete(&mut self, code: &str, cursor: usize) -> CompletionResult {
        let Some((path, prefix)) = subject(&code[..cursor]) else { return CompletionResult::fresh(Vec::new()) };
        let span = Span::new(cursor - prefix.len(), cursor);
        // What is wrong with a pad that cannot answer is told by its next cell.
        let names = self.0.names(path, prefix.to_owned()).unwrap_or_default();
        let suggestions = names.into_iter().map(|value| Suggestion { value, span, ..Suggestion::default() });
        CompletionResult::fresh(suggestions.collect::<Vec<_>>())
    }
}

/// The keys that lead to the object at the end of the code, and the start of a name in it: `rows[0].na` gives
/// `rows`, `0` and `na`. There is none in a string or a comment, or where only running code would tell.
fn subject(code: &str) -> Option<(Vec<String>, &str)> {
    let mut tokens: Vec<_> = Scanner::default().scan(code).collect();
    let prefix = match tokens.last().map(|token| token.kind) {
        Some(Kind::Name | Kind::Keyword) => tokens.pop()?.text,
        Some(Kind::Comment | Kind::Text | Kind::Number) => return None,
        Some(Kind::Space | Kind::Punctuation) | None => "",
    };
    tokens.retain(Token::is_code);
    let (mut rest, mut path) = (&tokens[..], Vec::new());
    while let [before @ .., Token { text: "." | "?.", .. }] = rest {
        rest = before;
        while let [before @ .., Token { text: "[", .. }, Token { kind: Kind::Number, text }, Token { text: "]", .. }] =
            rest
        {
            path.push(text.to_string());
            rest = before;
        }
        let [before @ .., Token { kind: Kind::Name, text }] = rest else { return None };
        path.push(text.to_string());
        rest = before;
    }
    path.reverse();
    Some((path, prefix))
}
