//! A job's keeper: it launches the command once, stores its output, and exits when the job has ended.

use std::error::Error;
use std::io;
use std::os::unix::net::UnixListener;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use cellkeep_disk::RealDisk;
use cellkeep_faults::Point;
use cellkeep_process::{Alarm, ProcessId};
use cellkeep_protocol::Transport;
use cellkeep_spool::{Extent, LogSpool, Spool};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::desk::{Cause, Desk};
use super::journal::{Journal, Manifest, now_ms};
use super::pump::Pump;
use super::reaper::{ExitWatch, Tree};
use super::{CHANNEL, Call, Epoch, EventKind, Folder, JobError, JobOutcome, JobRequest, JobState, KIND, random_word};
use crate::rendezvous::{Seat, check_peer};
use crate::wire::{Connection, Reply};
use crate::{Home, JobId};

/// How long a cancelled job's processes have between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);

/// How long a command's descendants may go on writing after it has exited.
const DRAIN: Duration = Duration::from_millis(500);

pub(crate) fn keep(home: &Home, id: &JobId) -> io::Result<()> {
    let (listener, claim) = Seat::inherit()?;
    let seat = Seat::new(home, KIND, id.as_str())?;
    let kept = start_and_run(listener, &Folder::of(home, id));
    seat.vacate(claim);
    kept
}

fn start_and_run(listener: UnixListener, folder: &Folder) -> io::Result<()> {
    // A limit on file size must fail the write, not kill the keeper.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    // If the client ignored this, children would inherit that, and exit statuses would be thrown away.
    signal_hook::flag::register(SIGCHLD, Arc::default())?;
    let signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let keeper = ProcessId::of(std::process::id())?;

    // The first client has come to start the job. If it has died, any other tries again with a new keeper.
    let (stream, _) = listener.accept()?;
    check_peer(&stream)?;
    let mut starter = Connection::accept(stream);
    let Ok(Call::Start(request)) = starter.receive() else { return Ok(()) };
    let job = Job::launch(folder, request, keeper).map_err(|error| JobError::CannotStart(error.to_string()));
    // A client that has gone does not stop its job.
    let _ = starter.send(&Reply::value(&job.as_ref().map(|_| Epoch::default())));
    drop(starter);
    job.map_err(io::Error::other)?.run(listener, signals)
}

struct Job {
    keeper: ProcessId,
    desk: Arc<Desk>,
    tree: Tree,
    exit: ExitWatch,
    pump: Pump,
}

impl Job {
    fn launch(folder: &Folder, request: JobRequest, keeper: ProcessId) -> Result<Self, Box<dyn Error>> {
        let storing = |error: &dyn Error| format!("the job: {error}");
        let tree_mark = format!("{:x}-{}", keeper.pid, random_word());
        let manifest = Manifest { command: request.command.clone(), keeper, tree_mark, started_ms: now_ms() };
        // A crash may have left files of a job that never came to exist.
        folder.remove().map_err(|error| storing(&error))?;
        let (mut spool, _) = LogSpool::open(Arc::new(RealDisk), &folder.output()).map_err(|error| storing(&error))?;
        spool.open_channel(CHANNEL, Extent::default(), request.quota_bytes);
        let mut journal = Journal::create(folder, &manifest).map_err(|error| storing(&error))?;
        Point::JobRecorded.reach();

        let (tree, pipes, exit) = Tree::launch(request, manifest.tree_mark).inspect_err(|error| {
            // The id is free again only if the command is known not to have run.
            if error.kind() != io::ErrorKind::ConnectionAborted {
                let _ = folder.remove();
            }
        })?;
        Point::JobLaunched.reach();
        journal.record(EventKind::Start { worker: tree.worker, keeper }).map_err(|error| storing(&error))?;
        let desk = Arc::new(Desk::new(journal, pipes.input));
        Ok(Self { keeper, desk, tree, exit, pump: Pump { spool, pipes: pipes.output } })
    }

    fn run(self, listener: UnixListener, mut signals: Signals) -> io::Result<()> {
        let Self { keeper, desk, tree, exit, mut pump } = self;
        spawn("clients", &desk, move |desk| take_clients(&listener, desk))?;
        spawn("signals", &desk, move |desk| signals.forever().for_each(|_| drop(desk.cancel(None, keeper))))?;
        let exit = spawn("exit", &desk, move |desk| {
            let status = exit.wait();
            desk.end_for(Cause::CommandExited);
            status
        })?;
        let (stop_pump, (has_pumped, pumped)) = (Alarm::new()?, mpsc::channel());
        let stop = stop_pump.clone();
        let pumping = spawn("output", &desk, move |desk| {
            let failure = pump.run(&stop, || desk.wake_subscribers()).err();
            if failure.is_some() {
                desk.end_for(Cause::OutputFailed);
            }
            desk.wake_subscribers();
            let _ = has_pumped.send(());
            // The pipes stay open, so that a failed job is killed and does not go on after a broken pipe.
            (pump, failure)
        })?;

        let cause = desk.wait_for_cause();
        match cause {
            Cause::CommandExited => drop(pumped.recv_timeout(DRAIN)),
            Cause::Cancelled => tree.terminate(GRACE),
            Cause::OutputFailed => {}
        }
        tree.end(keeper);
        stop_pump.ring();

        let (exit, (pump, failure)) = (join(exit)?, join(pumping)?);
        let outcome = match (failure, cause, exit) {
            (Some(failure), ..) => JobOutcome {
                reason: Some(failure.reason()),
                error: Some(failure.to_string()),
                ..JobOutcome::new(JobState::Failed, exit)
            },
            (None, Cause::Cancelled, _) => JobOutcome::new(JobState::Cancelled, exit),
            (None, _, Some(_)) => JobOutcome::new(JobState::Exited, exit),
            (None, _, None) => JobOutcome::new(JobState::Lost, None),
        };
        Point::JobEnding.reach();
        desk.close(outcome, pump.spool.published(CHANNEL)).map_err(io::Error::other)
    }
}

fn take_clients(listener: &UnixListener, desk: &Arc<Desk>) {
    for stream in listener.incoming() {
        let served = stream.and_then(|stream| {
            check_peer(&stream)?;
            spawn("client", desk, move |desk| desk.serve(stream))
        });
        if served.is_err() {
            // Out of descriptors or threads: free those of clients that have gone, and let others finish.
            desk.wake_subscribers();
            thread::sleep(Duration::from_millis(10));
        }
    }
}

fn spawn<T: Send + 'static>(
    name: &str,
    desk: &Arc<Desk>,
    work: impl FnOnce(&Arc<Desk>) -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    let desk = desk.clone();
    thread::Builder::new().name(name.to_owned()).spawn(move || work(&desk))
}

fn join<T>(thread: JoinHandle<T>) -> io::Result<T> {
    thread.join().map_err(|_| io::Error::other("a thread of the keeper panicked"))
}
