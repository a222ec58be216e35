//! `repl`.

mod completion;
mod editor;
mod history;

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::process::ExitCode;

use cellkeep_engine::MAX_SOURCE_BYTES;
use clap::Args;
use reedline::Signal;

use self::editor::CellPrompt;
use self::history::HistoryFile;
use super::exec::unreadable;
use super::interrupts::Leave;
use super::runner::{RunOptions, Runner};
use crate::failure::{CommandResult, Failure, exit_status};
use crate::syntax::Scanner;
use crate::terminal::{NOTICE, can_draw_on};

const EXIT: &str = ".exit";

/// Run cells as they are typed, with editing, history and completion
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep repl -p notes")]
pub(crate) struct Repl {
    #[command(flatten)]
    options: RunOptions,
}

impl Repl {
    pub(crate) fn run(self) -> CommandResult {
        // The editor draws on standard error, and asks for the cursor's place on standard output.
        if can_draw_on(&io::stdin()) && can_draw_on(&io::stdout()) && can_draw_on(&io::stderr()) {
            run_edited(Runner::new(&self.options, Leave::Never)?)
        } else {
            run_plain(Runner::new(&self.options, Leave::BetweenCells)?)
        }
    }
}

fn run_edited(mut runner: Runner) -> CommandResult {
    let mut history = HistoryFile::new(runner.client.input_history_path());
    let entries = history.load().inspect_err(warn_of_history).unwrap_or_default();
    let mut editor = editor::new(runner.client.clone(), entries).map_err(io::Error::other)?;
    writeln!(io::stderr(), "Pad {}. Tab completes, Ctrl-C cancels a cell, and Ctrl-D leaves.", runner.client.name())?;
    loop {
        match editor.read_line(&CellPrompt)? {
            Signal::CtrlD => return Ok(ExitCode::SUCCESS),
            Signal::Success(code) if code.trim() == EXIT => return Ok(ExitCode::SUCCESS),
            Signal::Success(code) if !code.trim().is_empty() => {
                history.add(&code);
                // It is tried again below, by when a first cell has made the pad.
                let _ = history.save();
                runner.run(code, None).unwrap_or_else(Failure::report);
                history.save().unwrap_or_else(|error| warn_of_history(&error));
            }
            _ => {}
        }
    }
}

fn warn_of_history(error: &io::Error) {
    let _ = writeln!(anstream::stderr(), "{NOTICE}the history of inputs cannot be kept: {error}{NOTICE:#}");
}

fn run_plain(mut runner: Runner) -> CommandResult {
    let mut all_ended_well = true;
    while let Some(code) = read_cell().map_err(|error| unreadable(&"standard input", &error))? {
        all_ended_well &= runner.run(code, None)? == ExitCode::SUCCESS;
    }
    Ok(exit_status(all_ended_well))
}

/// Lines up to the first that finishes a cell. An unfinished one at the end is given too, for its syntax error.
fn read_cell() -> io::Result<Option<String>> {
    let (mut scanner, mut code, mut has_code) = (Scanner::default(), String::new(), false);
    let has_prompt = io::stdin().is_terminal();
    loop {
        let start = code.len();
        if has_prompt {
            write!(io::stderr(), "{}", if start == 0 { editor::PROMPT } else { editor::CONTINUATION })?;
        }
        if io::stdin().lock().take((MAX_SOURCE_BYTES + 1 - start) as u64).read_line(&mut code)? == 0 {
            return Ok((start > 0).then_some(code));
        }
        if code.len() > MAX_SOURCE_BYTES {
            return Err(io::Error::other(format!("it is longer than the limit of {} MiB", MAX_SOURCE_BYTES >> 20)));
        }
        has_code |= scanner.read(&code[start..]);
        match (scanner.is_finished(), has_code) {
            (true, true) => return Ok((code.trim() != EXIT).then_some(code)),
            (true, false) => code.clear(),
            (false, _) => {}
        }
    }
}
