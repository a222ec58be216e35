//! `exec`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::mpsc;

use cellkeep_engine::{CellNumber, CellRequest, MAX_SOURCE_BYTES};
use cellkeep_lifecycle::{CellEvent, Delivery, PadClient};
use clap::Args;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::cells::{delivery, finish};
use crate::failure::{CommandResult, Failure};
use crate::mounts::MountOptions;
use crate::options::{LimitOptions, PadOptions, no_directory};
use crate::terminal::Passthrough;

/// Run one cell, from the argument, a file or standard input
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep exec 'const total = [1, 2, 3].reduce((a, b) => a + b); total'")]
pub(crate) struct Exec {
    /// TypeScript or JavaScript
    #[arg(allow_negative_numbers = true)]
    code: Option<String>,
    /// Read the cell from this file
    #[arg(short, long, conflicts_with = "code")]
    file: Option<PathBuf>,
    /// Run at most once: the same id again gives the first result
    #[arg(long)]
    id: Option<String>,
    /// Print the cell's number and leave it running
    #[arg(long, conflicts_with = "mcp_config")]
    detach: bool,
    #[command(flatten)]
    mounts: MountOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    options: PadOptions,
}

impl Exec {
    pub(crate) fn run(self) -> CommandResult {
        let code = match (self.code, &self.file) {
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
        let request =
            CellRequest { id: self.id, limits: self.limits.limits(), ..CellRequest::new(code).map_err(no_directory)? };
        let mut client = self.options.pad.client()?;
        let _mounts = self.mounts.mount_for(&mut client)?;
        let delivery = if self.detach { Delivery::Detach } else { delivery(self.options.json) };
        let (accepted, mut output) = (cancel_on_interrupt(client.clone())?, Passthrough::default());
        let report = client.exec(request, delivery, &mut |event| match event {
            CellEvent::Accepted(cell) => accepted.send(cell).or(Ok(())),
            CellEvent::Output(piece) => output.write(&piece),
        })?;
        finish(report, output, self.options.json)
    }
}

fn unreadable(source: &dyn std::fmt::Display, error: &io::Error) -> Failure {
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

/// Makes Ctrl-C cancel the cell whose number is sent, and a second one leave without waiting.
fn cancel_on_interrupt(mut client: PadClient) -> io::Result<mpsc::Sender<CellNumber>> {
    let (mut signals, (sender, receiver)) = (Signals::new([SIGINT])?, mpsc::channel());
    std::thread::Builder::new().name("interrupt".into()).spawn(move || {
        signals.forever().next();
        // If the cancellation fails, the cell's own report still comes and says how it ended.
        std::thread::spawn(move || receiver.recv().map(|cell| client.cancel(Some(cell)).is_ok()));
        signals.forever().next();
        signal_hook::low_level::emulate_default_handler(SIGINT)
    })?;
    Ok(sender)
}
