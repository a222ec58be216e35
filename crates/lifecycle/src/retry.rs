//! Running a task's worker until it succeeds. Each attempt is a job, and finds what the last one left in its pad.

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;
use std::time::Duration;

use cellkeep_disk::LogError;
use cellkeep_protocol::Caller;
use cellkeep_spool::Piece;
use parking_lot::{Condvar, Mutex};

use crate::rendezvous::Seat;
use crate::{
    ArtifactStore, Attempt, ClientError, DEFAULT_ENV_PREFIX, HOME_VARIABLE, Home, JobClient, JobId, JobRequest,
    JobState, JobStatus, PadClient, Paging, Task,
};

/// The pause between attempts stops doubling here.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// How often a worker is tried, and how.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RetryPolicy {
    /// How many attempts at most.
    pub attempts: u32,
    /// How long each may run.
    pub timeout: Option<Duration>,
    /// The pause after the first failure. Each later one is twice as long, up to 30 seconds.
    pub backoff: Duration,
    /// How much each may print.
    pub quota_bytes: u64,
    /// What stands before the name of each variable that the worker gets.
    pub env_prefix: String,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        let (backoff, env_prefix) = (Duration::from_millis(500), DEFAULT_ENV_PREFIX.to_owned());
        Self { attempts: 3, timeout: None, backoff, quota_bytes: 1 << 30, env_prefix }
    }
}

impl RetryPolicy {
    fn pause_after(&self, attempt: u32) -> Duration {
        self.backoff.saturating_mul(2u32.saturating_pow(attempt)).min(LONGEST_PAUSE.max(self.backoff))
    }
}

/// How an attempt went.
#[derive(Debug)]
pub struct AttemptReport {
    /// Its number, from 0.
    pub attempt: u32,
    /// The job that it ran as, which keeps its output.
    pub job: JobStatus,
    /// Whether it was cancelled for running too long.
    pub timed_out: bool,
    /// Why its pad could not be flushed or stopped.
    pub pad_failure: Option<ClientError>,
    /// The pause before the next attempt, if there is to be one.
    pub next_in: Option<Duration>,
}

/// What happens while a worker is retried.
#[derive(Debug)]
pub enum RetryEvent<'a> {
    /// Some of an attempt's output is on disk.
    Output(Piece),
    /// An attempt has ended, and its pad is flushed and stopped.
    Ended(&'a AttemptReport),
}

#[derive(Debug, Default)]
struct Flags {
    is_stopped: bool,
    attempt_has_ended: bool,
}

/// The supervisor of one task. Clones are the same supervisor.
#[derive(Debug, Clone)]
pub struct Supervisor {
    home: Home,
    task: Task,
    policy: RetryPolicy,
    input: Option<Arc<OwnedFd>>,
    flags: Arc<(Mutex<Flags>, Condvar)>,
}

impl Supervisor {
    /// Nothing is started yet.
    pub fn new(home: Home, task: Task, policy: RetryPolicy) -> Self {
        Self { home, task, policy, input: None, flags: Arc::default() }
    }

    /// Lends the workers a standard input, in place of an empty one. They read it themselves, so each attempt
    /// goes on where the last one stopped, and no byte is delivered twice.
    #[must_use]
    pub fn with_input(self, input: OwnedFd) -> Self {
        Self { input: Some(Arc::new(input)), ..self }
    }

    /// Cancels the current attempt and starts no other. [`Supervisor::run`] still flushes and stops the pad.
    pub fn stop(&self) {
        self.set(|flags| flags.is_stopped = true);
    }

    /// Runs `command` in the surroundings of `caller` until it exits with 0, and says whether it did.
    /// An error from `on_event` ends the attempt, as [`Supervisor::stop`] does, and is returned.
    pub fn run(
        &self,
        command: &[OsString],
        caller: &Caller,
        on_event: &mut dyn FnMut(RetryEvent<'_>) -> io::Result<()>,
    ) -> Result<bool, ClientError> {
        let at_home = || LogError::at(self.home.root());
        let seat = Seat::new(&self.home, "retry", self.task.pad_name().as_str()).map_err(at_home())?;
        let claim = seat.try_claim().map_err(at_home())?.ok_or_else(|| {
            let id = self.task.id();
            ClientError::Refused(format!("task {id} is already being retried; wait for that, or choose another id"))
        })?;
        let succeeded = self.end_abandoned_attempts().and_then(|()| self.run_attempts(command, caller, on_event));
        seat.vacate(claim);
        succeeded
    }

    fn run_attempts(
        &self,
        command: &[OsString],
        caller: &Caller,
        on_event: &mut dyn FnMut(RetryEvent<'_>) -> io::Result<()>,
    ) -> Result<bool, ClientError> {
        let (run, mut pause) = (JobId::random(), Duration::ZERO);
        for number in 0..self.policy.attempts {
            if self.wait_for(Some(pause), |flags| flags.is_stopped) {
                break;
            }
            let restore = self.task.artifacts().newest().map_err(LogError::at(self.task.artifacts_root()))?;
            let attempt = Attempt::new(self.task.clone(), number, &self.policy.env_prefix, restore);
            let id = format!("{}{run}.{number}", self.job_prefix()).parse().expect("it is made of valid names");
            let job = JobClient::new(self.home.clone(), id);
            let request = JobRequest {
                command: command.to_vec(),
                caller: self.surroundings(caller, &attempt),
                quota_bytes: self.policy.quota_bytes,
                takes_input: false,
            };
            job.start_reading(request, self.input.as_deref())?;
            let report = self.watch(&job, attempt, &mut |piece| on_event(RetryEvent::Output(piece)))?;
            on_event(RetryEvent::Ended(&report)).map_err(ClientError::Handler)?;
            match report.next_in {
                Some(next_in) => pause = next_in,
                None => return Ok(report.job.outcome.succeeded()),
            }
        }
        Ok(false)
    }

    /// The worker's environment: the caller's, the attempt's variables, and this store.
    fn surroundings(&self, caller: &Caller, attempt: &Attempt) -> Caller {
        let mut ours = attempt.variables();
        ours.push((HOME_VARIABLE.to_owned(), Some(self.home.root().into())));
        let inherited = caller.variables().filter(|(name, _)| ours.iter().all(|(our, _)| our.as_bytes() != *name));
        let inherited =
            inherited.map(|(name, value)| (OsString::from_vec(name.into()), OsString::from_vec(value.into())));
        let set = ours.iter().filter_map(|(name, value)| Some((name.into(), value.clone()?)));
        Caller::new(caller.directory.clone(), inherited.chain(set))
    }

    /// Sees an attempt to its end. Neither its deadline nor its last flush waits for a slow reader of its output.
    fn watch(
        &self,
        job: &JobClient,
        attempt: Attempt,
        on_piece: &mut dyn FnMut(Piece) -> io::Result<()>,
    ) -> Result<AttemptReport, ClientError> {
        let number = attempt.number();
        self.set(|flags| flags.attempt_has_ended = false);
        let (passed, is_late, (status, pad_failure)) = std::thread::scope(|scope| {
            let deadline = scope.spawn(|| {
                let is_late = !self.wait_for(self.policy.timeout, |flags| flags.is_stopped || flags.attempt_has_ended);
                // A job that has ended stays as it is, and one that cannot be reached fails the wait below.
                let _ = job.cancel(None);
                is_late
            });
            let ending = scope.spawn(|| {
                let status = job.wait();
                self.set(|flags| flags.attempt_has_ended = true);
                (status, PadClient::for_attempt(self.home.clone(), attempt).end_attempt().err())
            });
            let passed =
                job.output(Paging { follow: true, ..Paging::default() }, on_piece).inspect_err(|_| self.stop());
            (passed, deadline.join().expect("it does not panic"), ending.join().expect("it does not panic"))
        });
        let status = passed.and(status)?;
        let is_last =
            status.outcome.succeeded() || number + 1 == self.policy.attempts || self.flags.0.lock().is_stopped;
        Ok(AttemptReport {
            attempt: number,
            timed_out: is_late && status.outcome.state == JobState::Cancelled,
            job: status,
            pad_failure,
            next_in: (!is_last).then(|| self.policy.pause_after(number)),
        })
    }

    /// An attempt outlives a supervisor that is killed, and must not share the pad with a new one.
    fn end_abandoned_attempts(&self) -> Result<(), ClientError> {
        let prefix = self.job_prefix();
        for id in self.home.job_ids()? {
            let number = id.as_str().strip_prefix(&prefix).and_then(|rest| rest.split_once('.')?.1.parse().ok());
            let job = JobClient::new(self.home.clone(), id);
            if let Some(number) = number
                && job.status().is_ok_and(|status| status.outcome.state == JobState::Running)
            {
                job.cancel(None)?;
                let attempt = Attempt::new(self.task.clone(), number, &self.policy.env_prefix, None);
                // The pad keeps its state in this store whether or not that reaches the snapshot.
                let _ = PadClient::for_attempt(self.home.clone(), attempt).end_attempt();
            }
        }
        Ok(())
    }

    /// An attempt's job is named `<pad>.<run>.<attempt>`.
    fn job_prefix(&self) -> String {
        format!("{}.", self.task.pad_name())
    }

    fn set(&self, change: impl FnOnce(&mut Flags)) {
        change(&mut self.flags.0.lock());
        self.flags.1.notify_all();
    }

    /// Says whether the condition came true in time.
    fn wait_for(&self, timeout: Option<Duration>, condition: impl Fn(&Flags) -> bool) -> bool {
        let mut flags = self.flags.0.lock();
        self.flags.1.wait_while_for(&mut flags, |flags| !condition(flags), timeout.unwrap_or(Duration::MAX));
        condition(&flags)
    }
}
