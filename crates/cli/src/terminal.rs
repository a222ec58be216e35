//! Writing to our own standard streams. Colour is for terminals only, and `NO_COLOR` turns it off.

use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use cellkeep_engine::CellReport;
use cellkeep_spool::{OutputCursor, Page, Piece, Stream};
use serde::Serialize;

use crate::render;

pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();
pub(crate) const NOTICE: Style = AnsiColor::Yellow.on_default();

/// Whether a stream is a terminal that can move its cursor.
pub(crate) fn can_draw_on(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// Whether what is drawn on standard error may have colour.
pub(crate) fn has_colour() -> bool {
    anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never
}

/// Prints one line of JSON.
pub(crate) fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

/// Prints a value as JSON, or else as the text that `for_people` makes, which may be empty.
pub(crate) fn print<T: Serialize>(json: bool, value: &T, for_people: impl FnOnce(&T) -> String) -> io::Result<()> {
    if json {
        return print_json(value);
    }
    let text = for_people(value);
    if text.is_empty() { Ok(()) } else { writeln!(io::stdout(), "{text}") }
}

/// Passes stored output on, byte for byte, each stream to its own.
#[derive(Debug, Default)]
pub(crate) struct Passthrough {
    is_mid_line: [bool; 2],
}

impl Passthrough {
    pub(crate) fn write(&mut self, piece: &Piece) -> io::Result<()> {
        self.is_mid_line[piece.stream as usize] = !piece.bytes.ends_with(b"\n");
        match piece.stream {
            Stream::Stdout => io::stdout().write_all(&piece.bytes).and_then(|()| io::stdout().flush()),
            Stream::Stderr => io::stderr().write_all(&piece.bytes),
        }
    }

    /// Prints all of a report but its output, which has already passed through.
    pub(crate) fn finish(self, report: &CellReport) -> io::Result<()> {
        let [mut before_stdout, mut before_stderr] =
            self.is_mid_line.map(|is_mid_line| if is_mid_line { "\n" } else { "" });
        let mut stderr = anstream::stderr();
        if let Some(notice) = &report.notice {
            writeln!(stderr, "{}{NOTICE}{notice}{NOTICE:#}", std::mem::take(&mut before_stderr))?;
        }
        if let Some(error) = &report.error {
            writeln!(stderr, "{before_stderr}{}", render::error(error, ERROR))?;
        }
        if let Some(result) = &report.result {
            writeln!(io::stdout(), "{}{result}", std::mem::take(&mut before_stdout))?;
        }
        Ok(())
    }
}

/// Prints output as `output` and `job output` do: exact bytes, one page, or a page a line when following.
#[derive(Debug)]
pub(crate) enum OutputPrinter {
    Bytes(Passthrough),
    /// Printed as it is read, since a page may hold more than memory does.
    OnePage {
        has_begun: bool,
    },
    PageALine {
        has_printed: bool,
    },
}

impl OutputPrinter {
    pub(crate) fn new(json: bool, follow: bool) -> Self {
        match (json, follow) {
            (false, _) => Self::Bytes(Passthrough::default()),
            (true, false) => Self::OnePage { has_begun: false },
            (true, true) => Self::PageALine { has_printed: false },
        }
    }

    pub(crate) fn write(&mut self, piece: &Piece) -> io::Result<()> {
        match self {
            Self::Bytes(passthrough) => return passthrough.write(piece),
            Self::OnePage { has_begun } => {
                let mut text = Vec::new();
                for entry in piece.entries() {
                    text.extend(if std::mem::replace(has_begun, true) { "," } else { r#"{"entries":["# }.as_bytes());
                    serde_json::to_writer(&mut text, &entry)?;
                }
                io::stdout().write_all(&text)?;
            }
            Self::PageALine { has_printed } => {
                *has_printed = true;
                print_json(&Page { entries: piece.entries().collect(), cursor: piece.cursor, more: piece.more })?;
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self, cursor: OutputCursor, more: bool) -> io::Result<()> {
        match self {
            Self::OnePage { has_begun: true } => writeln!(io::stdout(), r#"],"cursor":{cursor},"more":{more}}}"#),
            Self::OnePage { has_begun: false } | Self::PageALine { has_printed: false } => {
                print_json(&Page { entries: Vec::new(), cursor, more })
            }
            Self::Bytes(_) | Self::PageALine { .. } => Ok(()),
        }
    }
}
