//! Answering a job's clients. Nothing that one does or fails to do here holds up the job's output or its end.

use std::io::{ErrorKind, PipeWriter, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use cellkeep_disk::LogError;
use cellkeep_process::{ProcessId, has_hung_up};
use cellkeep_protocol::{ProtocolError, Transport};
use cellkeep_spool::Extent;
use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};
use rustix::net::{SendFlags, send};

use super::journal::Journal;
use super::{Call, Epoch, EventKind, JobError, JobOutcome};
use crate::wire::{Connection, HANG_UP_CHECK, Reply};

/// How long an exiting keeper lets calls that have begun get their replies.
const FAREWELL: Duration = Duration::from_secs(2);

/// The first thing that called for a job's end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    CommandExited,
    Cancelled,
    OutputFailed,
}

#[derive(Debug)]
struct Control {
    journal: Journal,
    ending: Option<Cause>,
}

impl Control {
    /// Refuses a call to a job that is ending, and one from any but its controller.
    fn admit(&self, epoch: Option<Epoch>) -> Result<Epoch, JobError> {
        if self.ending.is_some() {
            return Err(JobError::NotRunning);
        }
        epoch.map(|epoch| self.journal.head.epoch.admit(epoch)).transpose()?;
        Ok(self.journal.head.epoch)
    }

    fn record(&mut self, kind: EventKind) -> Result<Epoch, JobError> {
        self.journal.record(kind).map_err(|error| JobError::Unrecorded(error.to_string()))?;
        Ok(self.journal.head.epoch)
    }
}

/// What a keeper's threads share.
#[derive(Debug)]
pub(super) struct Desk {
    control: Mutex<Control>,
    ending: Condvar,
    /// Held while input is written, which may take as long as the command likes. Taken before `control`.
    input: Mutex<Option<PipeWriter>>,
    subscribers: Mutex<Vec<UnixStream>>,
    /// Shared by the calls that are in progress.
    calls: RwLock<()>,
}

impl Desk {
    pub(super) fn new(journal: Journal, input: Option<PipeWriter>) -> Self {
        Self {
            control: Mutex::new(Control { journal, ending: None }),
            ending: Condvar::new(),
            input: Mutex::new(input),
            subscribers: Mutex::default(),
            calls: RwLock::default(),
        }
    }

    /// Begins the job's end, unless something else has.
    pub(super) fn end_for(&self, cause: Cause) {
        self.control.lock().ending.get_or_insert(cause);
        self.ending.notify_all();
    }

    pub(super) fn wait_for_cause(&self) -> Cause {
        let mut control = self.control.lock();
        loop {
            match control.ending {
                Some(cause) => return cause,
                None => self.ending.wait(&mut control),
            };
        }
    }

    /// Records the end, and lets the calls in progress finish.
    pub(super) fn close(&self, outcome: JobOutcome, output: Extent) -> Result<(), LogError> {
        let recorded = self.control.lock().journal.record_end(outcome, output);
        drop(self.calls.try_write_for(FAREWELL));
        recorded
    }

    /// Tells subscribers to look at the logs again. One that is behind has a byte waiting already.
    pub(super) fn wake_subscribers(&self) {
        let wake = |subscriber: &UnixStream| send(subscriber, &[0], SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
        self.subscribers
            .lock()
            .retain(|subscriber| wake(subscriber).err().is_none_or(|error| error.kind() == ErrorKind::WouldBlock));
    }

    pub(super) fn serve(&self, stream: UnixStream) -> Result<(), ProtocolError> {
        let mut client = Connection::accept(stream);
        loop {
            let call = match client.receive() {
                Err(ProtocolError::Message(_)) => {
                    let refusal = "the job's keeper is of an older release and cannot do that";
                    return client.send(&Reply::Done(Err(refusal.to_owned())));
                }
                call => call?,
            };
            let _in_progress = self.calls.read();
            let answer = match call {
                Call::Start(_) => Ok(Epoch::default()),
                Call::Subscribe => {
                    self.subscribers.lock().push(client.stream().try_clone()?);
                    // This covers what changed before it subscribed, and drops the subscribers that have gone.
                    self.wake_subscribers();
                    return Ok(());
                }
                Call::Lease { controller } => self.lease(controller),
                Call::Input { epoch, bytes, close } => self.pass_input(&client, epoch, &bytes, close),
                Call::Cancel { epoch, controller } => self.cancel(epoch, controller),
            };
            self.wake_subscribers();
            client.send(&Reply::value(&answer))?;
        }
    }

    fn lease(&self, controller: ProcessId) -> Result<Epoch, JobError> {
        let mut control = self.control.lock();
        control.admit(None)?;
        control.record(EventKind::Lease { controller })
    }

    /// Input that is recorded is written whole, so a change of controller never mixes two calls' bytes.
    fn pass_input(&self, client: &Connection, epoch: Epoch, bytes: &[u8], close: bool) -> Result<Epoch, JobError> {
        self.control.lock().admit(Some(epoch))?;
        if bytes.is_empty() && !close {
            return Ok(epoch);
        }
        let mut input = self.wait_for_input(client).ok_or(JobError::InputClosed)?;
        let mut control = self.control.lock();
        // The wait for earlier input may have been long.
        control.admit(Some(epoch))?;
        let Some(pipe) = input.as_mut() else {
            return if bytes.is_empty() { Ok(epoch) } else { Err(JobError::InputClosed) };
        };
        control.record(EventKind::Input { bytes: bytes.len() as u64, close })?;
        drop(control);
        self.wake_subscribers();
        let written = pipe.write_all(bytes);
        if close || written.is_err() {
            *input = None;
        }
        written.map(|()| epoch).map_err(|_| self.control.lock().admit(None).err().unwrap_or(JobError::InputClosed))
    }

    /// `None` if the client goes while earlier input is still being written.
    fn wait_for_input(&self, client: &Connection) -> Option<MutexGuard<'_, Option<PipeWriter>>> {
        loop {
            let input = self.input.try_lock_for(HANG_UP_CHECK);
            if input.is_some() || has_hung_up(client.stream()) {
                return input;
            }
        }
    }

    /// A full disk does not keep a job from being cancelled.
    pub(super) fn cancel(&self, epoch: Option<Epoch>, controller: ProcessId) -> Result<Epoch, JobError> {
        let mut control = self.control.lock();
        control.admit(epoch)?;
        if epoch.is_none() {
            let _ = control.record(EventKind::Lease { controller });
        }
        let _ = control.record(EventKind::Cancel);
        control.ending = Some(Cause::Cancelled);
        self.ending.notify_all();
        Ok(control.journal.head.epoch)
    }
}
