//! Starting and controlling a job.

use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use cellkeep_disk::LogError;
use cellkeep_faults::Bug;
use cellkeep_process::ProcessId;
use cellkeep_protocol::{ProtocolError, Transport};

use super::journal::Summary;
use super::{Call, Epoch, Folder, JobError, JobRequest, JobState, JobStatus, KIND};
use crate::rendezvous::{Found, Seat};
use crate::wire::{Connection, Reply, read_value};
use crate::{ClientError, Home, JobId};

/// How many keepers in a row may go away without a word before a start is given up.
const MOST_SILENT_KEEPERS: usize = 8;

/// The most input in one call, and so in one event.
const INPUT_BYTES: usize = 1 << 20;

/// One job in a store. It holds no connection and no state, so any number may come and go, on any thread.
#[derive(Debug, Clone)]
pub struct JobClient {
    home: Home,
    id: JobId,
    pub(super) folder: Folder,
}

pub(super) fn unreachable(error: impl ToString) -> ClientError {
    ClientError::Unreachable(error.to_string())
}

fn myself() -> Result<ProcessId, ClientError> {
    ProcessId::of(std::process::id()).map_err(unreachable)
}

/// Makes a call once. A keeper that goes away has ended its job.
fn ask(keeper: &mut Connection, call: &Call) -> Result<Epoch, ClientError> {
    match keeper.send(call).and_then(|()| keeper.receive()) {
        Ok(Reply::Done(done)) => Ok(read_value::<Result<Epoch, JobError>>(done)??),
        Ok(reply) => Err(ProtocolError::Message(format!("{reply:?}")).into()),
        Err(ProtocolError::Closed) => Err(JobError::NotRunning.into()),
        Err(ProtocolError::Io(error)) => Err(unreachable(error)),
        Err(error) => Err(error.into()),
    }
}

/// For a call whose aim is met if the job has ended.
fn unless_ended(answer: Result<Epoch, ClientError>) -> Result<(), ClientError> {
    match answer {
        Ok(_) | Err(ClientError::Job(JobError::NotRunning)) => Ok(()),
        Err(error) => Err(error),
    }
}

fn is_relaunched(job: &Summary) -> bool {
    Bug::RelaunchLostJob.is_planted() && job.end.as_ref().is_some_and(|end| end.outcome.state == JobState::Lost)
}

impl JobClient {
    /// A client of that job. Nothing is started or made yet.
    pub fn new(home: Home, id: JobId) -> Self {
        Self { folder: Folder::of(&home, &id), home, id }
    }

    /// The job's id.
    pub fn id(&self) -> &JobId {
        &self.id
    }

    /// Starts the job, and returns once its command runs. If the job exists with the same command, this starts nothing.
    pub fn start(&self, request: JobRequest) -> Result<JobStatus, ClientError> {
        self.start_reading(request, None)
    }

    /// [`JobClient::start`] for a new job that takes no input from clients, and reads straight from `input`.
    pub(crate) fn start_reading(&self, request: JobRequest, input: Option<&OwnedFd>) -> Result<JobStatus, ClientError> {
        let (seat, command, call) = (self.seat()?, request.command.clone(), Call::Start(request));
        for _ in 0..MOST_SILENT_KEEPERS {
            let stream = match seat.find().map_err(unreachable)? {
                Found::Keeper(stream) => Some(stream),
                Found::Vacancy(claim) => match self.settle(&claim) {
                    Ok(job) if job.as_ref().is_none_or(is_relaunched) => {
                        let arguments = [KIND.as_ref(), self.id.as_str().as_ref()];
                        let input = input.map(OwnedFd::try_clone).transpose().map_err(unreachable)?;
                        Some(seat.start_keeper(claim, &self.home, &arguments, input).map_err(unreachable)?)
                    }
                    settled => {
                        seat.vacate(claim);
                        settled.map(|_| None)?
                    }
                },
            };
            if let Some(stream) = stream {
                unless_ended(ask(&mut Connection::initiate(stream).map_err(unreachable)?, &call))?;
            }
            match self.look() {
                Err(ClientError::Job(JobError::NoSuchJob(_))) => {}
                Ok((job, _)) if job.manifest.command != command => {
                    return Err(JobError::OtherCommand(self.id.clone()).into());
                }
                found => return self.describe(found?.0),
            }
        }
        Err(unreachable("it dies each time that it is started"))
    }

    /// Takes the next epoch. From then on, calls with an earlier one are refused.
    pub fn lease(&self) -> Result<Epoch, ClientError> {
        ask(&mut self.connect()?, &Call::Lease { controller: myself()? })
    }

    /// Passes all of `input` to the command as it comes, and then ends the command's input if `close` is set.
    /// With no epoch, this takes a new lease. Returns the epoch that was used, and how many bytes were sent.
    ///
    /// It waits while the command's pipe is full. After an error nothing is sent again, and the job's
    /// events say how much was accepted.
    pub fn send(&self, epoch: Option<Epoch>, input: impl Read, close: bool) -> Result<(Epoch, u64), ClientError> {
        self.send_with(epoch, input, close, |_| Ok(()))
    }

    /// The same, showing the connection to `before_send`. To give up, shut it down.
    pub(crate) fn send_with(
        &self,
        epoch: Option<Epoch>,
        mut input: impl Read,
        close: bool,
        before_send: impl FnOnce(&UnixStream) -> io::Result<()>,
    ) -> Result<(Epoch, u64), ClientError> {
        let mut keeper = self.connect()?;
        before_send(keeper.stream()).map_err(ClientError::Handler)?;
        // Asked first, so that a refusal does not wait for input.
        let first = match epoch {
            Some(epoch) => Call::Input { epoch, bytes: Vec::new(), close: false },
            None => Call::Lease { controller: myself()? },
        };
        let epoch = ask(&mut keeper, &first)?;
        let (mut buffer, mut sent) = (vec![0; INPUT_BYTES], 0);
        loop {
            match input.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => {
                    ask(&mut keeper, &Call::Input { epoch, bytes: buffer[..count].to_vec(), close: false })?;
                    sent += count as u64;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(ClientError::Handler(error)),
            }
        }
        if close {
            // The command may have exited on the last of its input.
            unless_ended(ask(&mut keeper, &Call::Input { epoch, bytes: Vec::new(), close }))?;
        }
        Ok((epoch, sent))
    }

    /// Sends SIGTERM to the whole process tree, and SIGKILL 3 seconds later, and waits for the end.
    /// With no epoch, this takes a new lease. A job that has ended stays as it is.
    pub fn cancel(&self, epoch: Option<Epoch>) -> Result<JobStatus, ClientError> {
        let call = Call::Cancel { epoch, controller: myself()? };
        unless_ended(self.connect().and_then(|mut keeper| ask(&mut keeper, &call)))?;
        let status = self.wait()?;
        epoch.map(|epoch| status.epoch.admit(epoch)).transpose()?;
        Ok(status)
    }

    /// Deletes a job that has ended, even a damaged one.
    pub fn remove(&self) -> Result<(), ClientError> {
        if !self.folder.0.exists() {
            return Err(JobError::NoSuchJob(self.id.clone()).into());
        }
        let seat = self.seat()?;
        loop {
            match seat.find().map_err(unreachable)? {
                Found::Keeper(stream) if self.read()?.end.is_some() => Subscription::new(stream)?.wait_for_exit(),
                Found::Keeper(_) => return Err(JobError::StillRunning(self.id.clone()).into()),
                Found::Vacancy(claim) => {
                    // This ends what a lost job has left running.
                    let _ = self.settle(&claim);
                    let removed = self.folder.remove();
                    seat.vacate(claim);
                    return Ok(removed?);
                }
            }
        }
    }

    pub(super) fn seat(&self) -> Result<Seat, ClientError> {
        Ok(Seat::new(&self.home, KIND, self.id.as_str()).map_err(LogError::at(self.home.root()))?)
    }

    fn connect(&self) -> Result<Connection, ClientError> {
        Connection::initiate(self.look()?.1.ok_or(JobError::NotRunning)?).map_err(unreachable)
    }
}

/// A connection on which a keeper says that the job's logs have changed.
#[derive(Debug)]
pub(super) struct Subscription(Connection);

impl Subscription {
    pub(super) fn new(keeper: UnixStream) -> Result<Self, ClientError> {
        let mut keeper = Connection::initiate(keeper).map_err(unreachable)?;
        // A keeper that has gone is noticed by the first wait.
        let _ = keeper.send(&Call::Subscribe);
        Ok(Self(keeper))
    }

    /// Returns at once the first time, and then after each change. Gives false when the keeper has gone.
    pub(super) fn wait_for_change(&self) -> bool {
        rustix::io::retry_on_intr(|| rustix::io::read(self.0.stream(), &mut [0; 512])).is_ok_and(|count| count > 0)
    }

    pub(super) fn wait_for_exit(self) {
        let _ = io::copy(&mut self.0.stream(), &mut io::sink());
    }
}
