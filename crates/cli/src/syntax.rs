//! As much of TypeScript's syntax as an editor needs: its tokens, and whether a text is unfinished.
//!
//! This executable is also every keeper, so it carries no parser. The guest alone judges what is valid.

const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

/// Keywords that cannot end a statement.
const LEADING_KEYWORDS: &[&str] = &[
    "await",
    "case",
    "catch",
    "class",
    "delete",
    "do",
    "else",
    "enum",
    "export",
    "extends",
    "finally",
    "for",
    "function",
    "if",
    "import",
    "in",
    "instanceof",
    "let",
    "new",
    "switch",
    "throw",
    "try",
    "typeof",
    "var",
    "while",
];
const OTHER_KEYWORDS: &[&str] = &[
    "as",
    "async",
    "break",
    "const",
    "continue",
    "default",
    "false",
    "interface",
    "null",
    "return",
    "static",
    "super",
    "this",
    "true",
    "undefined",
    "void",
    "yield",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Space,
    Comment,
    /// A string, a regular expression, or the text of a template.
    Text,
    Number,
    Keyword,
    Name,
    Punctuation,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
}

impl Token<'_> {
    pub(crate) fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::Space | Kind::Comment)
    }
}

/// What has been opened and not yet closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Open {
    Bracket,
    /// The parenthesis after `if`, `for` or `while`, which a body must follow.
    Header,
    Substitution,
    Quote(char),
    Comment,
}

/// What the last token leads one to expect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Next {
    #[default]
    Statement,
    Operand,
    Operator,
    /// As `Operator`, after a `}`, where `while` may be the end of a `do`.
    AfterBrace,
    Property,
    Header,
}

/// Reads a source in one piece, or line by line.
#[derive(Debug, Default)]
pub(crate) struct Scanner {
    open: Vec<Open>,
    next: Next,
}

impl Scanner {
    /// The tokens of the source's next lines, which together hold all of their text.
    pub(crate) fn scan<'a>(&mut self, mut rest: &'a str) -> impl Iterator<Item = Token<'a>> {
        std::iter::from_fn(move || {
            let (kind, length) = self.token(rest.chars().next()?, rest);
            let text;
            (text, rest) = rest.split_at(length);
            Some(Token { kind, text })
        })
    }

    /// Reads the next lines, and says whether they hold more than space and comments.
    pub(crate) fn read(&mut self, lines: &str) -> bool {
        self.scan(lines).filter(Token::is_code).count() > 0
    }

    /// Whether it is outside every bracket, string and comment.
    pub(crate) fn is_at_top_level(&self) -> bool {
        self.open.is_empty()
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.is_at_top_level() && matches!(self.next, Next::Statement | Next::Operator | Next::AfterBrace)
    }

    fn token(&mut self, first: char, rest: &str) -> (Kind, usize) {
        let until = |is_end: fn(char) -> bool| rest.find(is_end).unwrap_or(rest.len());
        let follows_value = matches!(self.next, Next::Operator | Next::AfterBrace);
        match (self.open.last(), first) {
            (Some(Open::Comment), _) => {
                let end = rest.find("*/").inspect(|_| _ = self.open.pop());
                (Kind::Comment, end.map_or(rest.len(), |end| end + 2))
            }
            (Some(&Open::Quote(quote)), _) => (Kind::Text, self.quoted(quote, rest)),
            _ if is_space(first) => (Kind::Space, until(|character| !is_space(character))),
            _ if rest.starts_with("//") || rest.starts_with("#!") => {
                (Kind::Comment, until(|character| LINE_ENDS.contains(&character)))
            }
            _ if rest.starts_with("/*") => {
                self.open.push(Open::Comment);
                (Kind::Comment, 2)
            }
            (_, '"' | '\'' | '`') => {
                self.open.push(Open::Quote(first));
                (Kind::Text, 1)
            }
            (_, '/') if !follows_value => {
                self.next = Next::Operator;
                (Kind::Text, regular_expression(rest))
            }
            (_, '0'..='9') => {
                self.next = Next::Operator;
                (Kind::Number, until(|character| !is_in_name(character) && character != '.'))
            }
            _ if is_in_name(first) => {
                let length = until(|character| !is_in_name(character));
                (self.word(&rest[..length]), length)
            }
            _ => {
                let long = ["...", "?.", "=>", "++", "--"].into_iter().find(|mark| rest.starts_with(mark));
                let mark = long.unwrap_or(&rest[..first.len_utf8()]);
                self.next = self.punctuation(mark, follows_value);
                (Kind::Punctuation, mark.len())
            }
        }
    }

    /// The length of a string's text, up to its end or a substitution.
    fn quoted(&mut self, quote: char, rest: &str) -> usize {
        let mut characters = rest.char_indices();
        while let Some((at, character)) = characters.next() {
            if character == '\\' {
                characters.nth(usize::from(rest[at..].starts_with("\\\r\n")));
            } else if character == quote || (character == '\n' && quote != '`') {
                self.open.pop();
                self.next = Next::Operator;
                return at + 1;
            } else if quote == '`' && rest[at..].starts_with("${") {
                self.open.push(Open::Substitution);
                self.next = Next::Operand;
                return at + 2;
            }
        }
        rest.len()
    }

    fn word(&mut self, word: &str) -> Kind {
        let kind;
        (kind, self.next) = match (self.next, word) {
            (Next::Property, _) => (Kind::Name, Next::Operator),
            (Next::AfterBrace, "while") => (Kind::Keyword, Next::Operand),
            (Next::Header, "await") | (_, "if" | "for" | "while") => (Kind::Keyword, Next::Header),
            (_, "return" | "yield" | "default") => (Kind::Keyword, Next::Statement),
            _ if LEADING_KEYWORDS.contains(&word) => (Kind::Keyword, Next::Operand),
            _ if OTHER_KEYWORDS.contains(&word) => (Kind::Keyword, Next::Operator),
            _ => (Kind::Name, Next::Operator),
        };
        kind
    }

    fn punctuation(&mut self, mark: &str, follows_value: bool) -> Next {
        match mark {
            "(" | "[" | "{" => {
                self.open.push(if self.next == Next::Header { Open::Header } else { Open::Bracket });
                Next::Operand
            }
            ")" | "]" | "}" => match self.open.pop() {
                Some(Open::Header) => Next::Operand,
                _ if mark == "}" => Next::AfterBrace,
                _ => Next::Operator,
            },
            "." | "?." => Next::Property,
            // A type may end in `>`.
            ";" | ">" => Next::Statement,
            "!" | "++" | "--" if follows_value => Next::Operator,
            _ => Next::Operand,
        }
    }
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_$".contains(character) || !(character.is_ascii() || is_space(character))
}

/// The length of the regular expression that starts a text, without its flags.
fn regular_expression(text: &str) -> usize {
    let (mut characters, mut is_in_class) = (text.char_indices().skip(1), false);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '[' | ']' => is_in_class = character == '[',
            '/' if !is_in_class => return at + 1,
            '\n' => return at,
            _ => {}
        }
    }
    text.len()
}

/// How many lines end in a text, as JavaScript counts them.
pub(crate) fn count_lines(text: &str) -> usize {
    text.matches(LINE_ENDS).count() - text.matches("\r\n").count()
}
