//! The guest process: its threads, and how it ends.

use std::fmt::Display;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use cellkeep_process::{ProcessId, end_descendants, hold_own_tree, inherited};
use cellkeep_protocol::{CONTROL_DESCRIPTOR, MESSAGE_DESCRIPTOR, PAGING_DESCRIPTOR, StreamTransport, Transport};

use crate::link::Link;
use crate::session::Session;
use crate::{Ops, compile, orders};

/// Address space, of which only what is used costs memory. It holds QuickJS's limit and oxc on top of that.
const STACK_BYTES: usize = 256 << 20;

/// Whether the guest may have started a process.
static HAD_EFFECTS: AtomicBool = AtomicBool::new(false);

/// The `main` of a guest executable. It returns only if the process was not started by an engine.
pub fn main(ops: impl Ops) -> ExitCode {
    let is_trial = std::env::args_os().nth(1).is_some_and(|argument| argument == compile::TRIAL_ARGUMENT);
    let outcome = if is_trial { compile::trial_main() } else { serve(Box::new(ops)) };
    outcome.unwrap_or_else(|error| {
        eprintln!("this is cellkeep's guest, which only an engine can start: {error}");
        ExitCode::from(2)
    })
}

/// Runs JavaScript on a thread of its own, and listens on this one, so that the guest hears orders
/// and its engine's death whatever a cell does.
fn serve(ops: Box<dyn Ops>) -> io::Result<ExitCode> {
    let link = Link::new(inherited(MESSAGE_DESCRIPTOR)?.into());
    let pager = inherited(PAGING_DESCRIPTOR)?;
    let mut control = StreamTransport::accept(UnixStream::from(inherited(CONTROL_DESCRIPTOR)?));
    hold_own_tree()?;
    let (sender, orders) = orders::channel()?;
    std::thread::Builder::new().name("javascript".into()).stack_size(STACK_BYTES).spawn(move || match catch_unwind(
        AssertUnwindSafe(|| Session::start(ops, link, pager, orders)?.run()),
    ) {
        Ok(Err(error)) => exit(Some(&error)),
        Err(_) => exit(Some(&"it panicked")),
    })?;
    while let Ok(order) = control.receive() {
        sender.send(order);
    }
    exit(None)
}

pub(crate) fn note_effect() {
    HAD_EFFECTS.store(true, Ordering::SeqCst);
}

/// Ends the guest and all that it started.
pub(crate) fn exit(failure: Option<&dyn Display>) -> ! {
    if let Some(failure) = failure {
        let _ = writeln!(io::stderr(), "the guest cannot go on: {failure}");
    }
    if HAD_EFFECTS.load(Ordering::SeqCst)
        && let Ok(this) = ProcessId::of(std::process::id())
    {
        end_descendants(this);
    }
    std::process::exit(failure.is_some().into())
}
