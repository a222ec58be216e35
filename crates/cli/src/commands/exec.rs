//! `exec`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use cellkeep_engine::MAX_SOURCE_BYTES;
use cellkeep_lifecycle::Delivery;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::interrupts::Leave;
use super::runner::{RunOptions, Runner};
use super::sections::{self, Section};
use crate::failure::{CommandResult, Failure};

/// Run a cell, from the argument, a file or standard input
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep exec 'const total = [1, 2, 3].reduce((a, b) => a + b); total'")]
pub(crate) struct Exec {
    /// TypeScript or JavaScript
    #[arg(allow_negative_numbers = true)]
    code: Option<String>,
    /// Run this file, or standard input for `-`. Lines of `// %%` divide it into cells, which run until one does not end well
    #[arg(short, long, conflicts_with = "code")]
    file: Option<PathBuf>,
    /// Run at most once: the same id again gives the first result
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    id: Option<String>,
    /// Print the cell's number and leave it running
    #[arg(long, conflicts_with = "mcp_config")]
    detach: bool,
    #[command(flatten)]
    options: RunOptions,
}

impl Exec {
    pub(crate) fn run(self) -> CommandResult {
        let code = match (self.code, self.file.as_ref().filter(|path| path.as_os_str() != "-")) {
            (Some(code), _) => code,
            (None, Some(path)) => {
                File::open(path).and_then(read_source).map_err(|error| unreadable(&path.display(), &error))?
            }
            (None, None) if io::stdin().is_terminal() => {
                return Err(Failure::Usage(
                    "give the cell as an argument, with -f FILE, or on standard input".to_owned(),
                ));
            }
            (None, None) => read_source(io::stdin()).map_err(|error| unreadable(&"standard input", &error))?,
        };
        let sections = if self.file.is_some() { sections::split(&code) } else { vec![Section::whole(&code)] };
        if self.detach && sections.len() > 1 {
            return Err(Failure::Usage(format!(
                "--detach leaves nobody to stop at a cell that fails, and this file has {} cells; \
                 run it without --detach, or under `cellkeep job start`",
                sections.len()
            )));
        }
        let mut runner = Runner::new(&self.options, Leave::OnSecond)?;
        if self.detach {
            runner.delivery = Delivery::Detach;
        }
        run_sections(&mut runner, &sections, self.id.as_deref())
    }
}

fn run_sections(runner: &mut Runner, sections: &[Section<'_>], id: Option<&str>) -> CommandResult {
    for (section, place) in sections.iter().zip(1..) {
        // The first has the id itself, so that a file cannot run again by gaining or losing dividers.
        let id = id.map(|id| if place == 1 { id.to_owned() } else { format!("{id}#{place}") });
        let outcome = runner.run(section.code(), id);
        let Some(next) = sections.get(place) else { return outcome };
        match outcome.map_err(Failure::report) {
            Ok(ExitCode::SUCCESS) if !runner.interrupts.has_come() => {}
            // A closed pipe is quiet, but with cells left out it is no success.
            Err(ExitCode::SUCCESS) => break,
            Ok(_) => {
                writeln!(io::stderr(), "the cells from line {} on did not run", next.lines_before + 1)?;
                break;
            }
            Err(status) => return Ok(status),
        }
    }
    Ok(ExitCode::FAILURE)
}

pub(super) fn unreadable(source: &dyn std::fmt::Display, error: &io::Error) -> Failure {
    Failure::Usage(format!("cannot read a cell from {source}: {error}"))
}

fn read_source(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_SOURCE_BYTES {
        // It may be cut inside a character, and it will be refused for its length anyway.
        return Ok(String::from_utf8_lossy(&bytes).into_owned());
    }
    String::from_utf8(bytes).map_err(|error| {
        io::Error::other(format!("it is not UTF-8 at byte {}; save it as UTF-8", error.utf8_error().valid_up_to()))
    })
}
