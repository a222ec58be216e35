//! The small process between a keeper and its command.
//!
//! It is a subreaper, so no descendant can leave its tree. It kills that tree as soon as its socket
//! closes, whether the keeper closed it or died.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use cellkeep_process::{
    Child, ProcessId, Signal, TREE_VARIABLE, descendants, end_descendants, hold_own_tree, inherited,
};
use cellkeep_protocol::{Caller, Transport};
use rustix::io::retry_on_intr;
use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::JobRequest;
use crate::wire::Connection;

/// The first argument of a reaper.
pub(crate) const REAPER_NAME: &str = "cellkeep-reaper";

/// A process that is stuck in the kernel is left after this long.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// The keeper's one message. The reaper answers with a `Result<ProcessId, String>`, and later with a wait status.
#[derive(Debug, Serialize, Deserialize)]
struct Launch {
    command: Vec<OsString>,
    caller: Caller,
    tree_mark: String,
}

impl Launch {
    fn spawn(self, [stdin, stdout, stderr]: [OwnedFd; 3]) -> Result<Child, String> {
        let (program, arguments) = self.command.split_first().ok_or("a job with no command")?;
        let directory = Path::new(&self.caller.directory);
        // Entered here, because the system reports a missing directory just as it does a missing program.
        std::env::set_current_dir(directory).map_err(|error| format!("in {}: {error}", directory.display()))?;
        let mut command = Command::new(program);
        let variables =
            self.caller.variables().map(|(name, value)| (OsStr::from_bytes(name), OsStr::from_bytes(value)));
        command.args(arguments).env_clear().envs(variables).env(TREE_VARIABLE, self.tree_mark);
        Child::spawn(command.stdin(stdin).stdout(stdout).stderr(stderr), Vec::new())
            .map_err(|error| format!("{}: {error}", program.display()))
    }
}

/// The reaper's `main`.
pub(crate) fn reap() -> io::Result<()> {
    hold_own_tree()?;
    rustix::thread::set_name(c"cellkeep-reaper")?;
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        // Caught and not ignored, which the command would inherit.
        signal_hook::flag::register(signal, Arc::default())?;
    }
    let (myself, mut socket) = (ProcessId::of(std::process::id())?, UnixStream::from(inherited(3)?));
    let mut keeper = Connection::accept(socket.try_clone()?);
    let launch: Launch = keeper.receive().map_err(io::Error::other)?;
    let worker = launch.spawn([inherited(4)?, inherited(5)?, inherited(6)?]);
    // A keeper that has gone is noticed below.
    let _ = keeper.send(&worker.as_ref().map(Child::id));
    let Ok(worker) = worker else { return Ok(()) };

    let (worker_pid, (reported, report)) = (worker.id().pid, mpsc::channel());
    let reaping = std::thread::Builder::new().spawn(move || {
        while let Ok(Some((pid, status))) = retry_on_intr(|| wait(WaitOptions::empty())) {
            if pid.as_raw_pid() as u32 == worker_pid {
                let _ = reported.send(keeper.send(&status.as_raw()));
            }
        }
    });
    if reaping.is_ok() {
        let _ = io::copy(&mut socket, &mut io::sink());
    }
    end_descendants(myself);
    let _ = report.recv_timeout(EXIT_PATIENCE);
    while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    // It is reaped already, or beyond help.
    worker.leave_running();
    Ok(())
}

/// The keeper's ends of a command's standard streams.
#[derive(Debug)]
pub(super) struct Pipes {
    pub(super) input: Option<PipeWriter>,
    pub(super) output: [PipeReader; 2],
}

/// Waits for a command to exit.
#[derive(Debug)]
pub(super) struct ExitWatch(Connection);

impl ExitWatch {
    /// `None` if the reaper died first.
    pub(super) fn wait(mut self) -> Option<ExitStatus> {
        self.0.receive().ok().map(ExitStatus::from_raw)
    }
}

/// A command and all that it starts, as its keeper holds them.
#[derive(Debug)]
pub(super) struct Tree {
    pub(super) worker: ProcessId,
    reaper: Child,
    socket: UnixStream,
}

impl Tree {
    pub(super) fn launch(request: JobRequest, tree_mark: String) -> io::Result<(Self, Pipes, ExitWatch)> {
        // If the reaper is killed, its tree falls to this process.
        set_child_subreaper(Some(getpid()))?;
        let (socket, their_socket) = UnixStream::pair()?;
        let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
        let (stdin, input) = if request.takes_input {
            io::pipe().map(|(stdin, input)| (stdin.into(), Some(input)))?
        } else {
            // The keeper's own is empty, unless its starter has lent it one.
            (io::stdin().as_fd().try_clone_to_owned()?, None)
        };
        // This very build, even if its file has been replaced.
        let mut command = Command::new("/proc/self/exe");
        command.arg0(REAPER_NAME).env(TREE_VARIABLE, &tree_mark);
        let reaper = Child::spawn(&mut command, vec![their_socket.into(), stdin, stdout.into(), stderr.into()])?;

        let mut connection = Connection::initiate(socket.try_clone()?)?;
        let launch = Launch { command: request.command, caller: request.caller, tree_mark };
        let launched: Result<ProcessId, String> =
            connection.send(&launch).and_then(|()| connection.receive()).map_err(|error| {
                io::Error::new(io::ErrorKind::ConnectionAborted, format!("the job's reaper died: {error}"))
            })?;
        let tree = Self { worker: launched.map_err(io::Error::other)?, reaper, socket };
        Ok((tree, Pipes { input, output: [output, errors] }, ExitWatch(connection)))
    }

    /// Sends every process SIGTERM, and waits until none is left or the time is up.
    pub(super) fn terminate(&self, grace: Duration) {
        let deadline = Instant::now() + grace;
        for process in descendants(self.reaper.id()) {
            process.signal(Signal::TERM);
            // A stopped process would not see it.
            process.signal(Signal::CONT);
        }
        while let Some(process) = descendants(self.reaper.id()).into_iter().find(|process| process.is_alive())
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            process.wait_for_exit(left);
        }
    }

    /// Kills whatever is left, and returns when it has gone.
    pub(super) fn end(mut self, keeper: ProcessId) {
        let _ = self.socket.shutdown(Shutdown::Write);
        self.reaper.id().signal(Signal::CONT);
        self.reaper.id().wait_for_exit(3 * EXIT_PATIENCE);
        if !self.reaper.end().is_ok_and(|status| status.success()) {
            end_descendants(keeper);
        }
    }
}
