//! Child processes. One handle stands for a child and all that descends from it.

mod outputs;
mod supervisor;

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use cellkeep_guest::{Access, HandleId, OpContext, OpError, OpResult, OpTable, OpValue, record};
use cellkeep_process::{Family, Signal};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::pipe::{PipeFlags, pipe_with};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use tokio::sync::{Mutex, mpsc};
use tokio::task::AbortHandle;

use self::supervisor::{Limits, Supervisor};
use super::errno::system_error;
use super::files::{self, OpenFile};
use super::pipes::register_waiting;
use super::place::{Directory, Place};
use crate::environment::{Environment, Settings};

/// `Launch` in `js/internal/system/children.js`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Launch {
    description: String,
    file: String,
    argv0: Option<String>,
    args: Vec<String>,
    cwd: ByteBuf,
    inherits_environment: bool,
    variables: Settings,
    uid: Option<u32>,
    gid: Option<u32>,
    stdio: [Stream; 3],
    /// The handles for the streams that are [`Stream::File`].
    files: [Option<HandleId>; 3],
    /// Whether a Node child gets a socket for `process.send`.
    has_channel: bool,
    input: Option<ByteBuf>,
    limits: Limits,
}

/// Where one of a child's standard streams leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stream {
    Ignore,
    File,
    /// To JavaScript, as an open file.
    Pipe,
    /// From [`Launch::input`], or to the event of the child's exit.
    Whole,
    /// To the cell's standard output.
    Stdout,
    /// To the cell's standard error.
    Stderr,
}

#[derive(Debug)]
struct Running {
    family: Arc<Family>,
    supervisor: AbortHandle,
    events: Arc<Mutex<mpsc::Receiver<OpResult<OpValue>>>>,
}

impl Drop for Running {
    /// It does not leave this to the supervisor's thread, so that a cell's children have gone by the time that it has.
    fn drop(&mut self) {
        self.supervisor.abort();
        self.family.end();
        let _ = self.family.reap();
    }
}

pub(super) fn register(table: &mut OpTable) {
    table.call("child.start", Access::Effect, start);
    table.call("child.signal", Access::Effect, |context, (id, signal, to_group): (HandleId, i32, bool)| {
        let Ok(running) = context.resource::<Running>(id) else { return Ok(false) };
        Ok(Signal::from_named_raw(signal).is_none_or(|signal| running.family.signal(signal, to_group)))
    });
    register_waiting(table, ["child.next", "child.nextSync"], |context, (id,)| {
        let events = context.resource::<Running>(id)?.events.clone();
        let next = async move { events.lock().await.recv().await.unwrap_or_else(|| Err(OpError::new("it has ended"))) };
        Ok((String::new(), next))
    });
}

fn start(context: &OpContext<'_>, (directory, launch): (Directory, Launch)) -> OpResult<OpValue> {
    let failed = |error| system_error(error, "spawn", &[&launch.file]);
    let mut command = command(context, &directory, &launch);
    let mut ours = [None, None, None];
    for (index, connect) in [Command::stdin::<Stdio>, Command::stdout, Command::stderr].into_iter().enumerate() {
        let theirs = match (launch.stdio[index], launch.files[index]) {
            (Stream::File, Some(id)) => files::find(context, id, "spawn")?.share().map_err(failed)?.into(),
            (Stream::File | Stream::Ignore, _) => Stdio::null(),
            _ => {
                let (our_end, their_end) = pipe(index == 0).map_err(failed)?;
                ours[index] = Some(our_end);
                their_end.into()
            }
        };
        connect(&mut command, theirs);
    }
    let (channel, passed) = launch.has_channel.then(|| channel(&mut command)).transpose().map_err(failed)?.unzip();
    let runtime = context.runtime()?;
    let family = Arc::new(Family::spawn(command, Vec::from_iter(passed)).map_err(failed)?);
    let pid = family.id().pid;

    let for_javascript = |(end, stream): (&mut Option<OwnedFd>, Stream)| {
        end.take_if(|_| stream == Stream::Pipe).map(|end| context.open("", OpenFile::pipe(end)))
    };
    let pipes: OpValue = ours.iter_mut().zip(launch.stdio).map(for_javascript).collect();
    let (sender, events) = mpsc::channel(1);
    let supervisor = Supervisor { family: family.clone(), limits: launch.limits, events: sender };
    let supervisor = runtime.spawn(supervisor.run(ours, launch.stdio, launch.input.unwrap_or_default())).abort_handle();
    let running = Running { family, supervisor, events: Arc::new(Mutex::new(events)) };
    let handle = context.open(format!("process {pid}: {}", launch.description), running);
    let channel = channel.map(|end| context.open("", OpenFile::pipe(end)));
    Ok(record! { "handle": handle, "pid": pid, "pipes": pipes, "channel": channel })
}

fn command(context: &OpContext<'_>, directory: &Directory, launch: &Launch) -> Command {
    let inherited = if launch.inherits_environment { Environment::of_caller(context) } else { Environment::default() };
    let mut command = inherited.with(&launch.variables).command(&launch.file);
    command.args(&launch.args).current_dir(Place::new(context, directory, launch.cwd.clone()).full);
    if let Some(name) = &launch.argv0 {
        command.arg0(name);
    }
    if let Some(user) = launch.uid {
        command.uid(user);
    }
    if let Some(group) = launch.gid {
        command.gid(group);
    }
    command
}

/// Our end, which does not block, and the child's.
fn pipe(child_reads: bool) -> io::Result<(OwnedFd, OwnedFd)> {
    let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
    let (ours, theirs) = if child_reads { (writer, reader) } else { (reader, writer) };
    fcntl_setfl(&ours, OFlags::NONBLOCK)?;
    Ok((ours, theirs))
}

/// Our end of a socket, which does not block, and the end that must be the child's descriptor 3.
fn channel(command: &mut Command) -> io::Result<(OwnedFd, OwnedFd)> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    command.env("NODE_CHANNEL_FD", "3").env("NODE_CHANNEL_SERIALIZATION_MODE", "json");
    Ok((ours.into(), theirs.into()))
}
