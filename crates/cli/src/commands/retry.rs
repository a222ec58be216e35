//! `retry`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use cellkeep_lifecycle::{
    AttemptReport, ClientError, DEFAULT_ENV_PREFIX, Home, JobRequest, RetryEvent, RetryPolicy, Supervisor, Task, TaskId,
};
use cellkeep_spool::Stream;
use clap::Args;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::failure::{CommandResult, Failure, exit_status};
use crate::options::{no_directory, parse_size, parse_time};
use crate::terminal::{NOTICE, Passthrough};

/// Run a worker until it exits with 0. Each attempt finds the variables that the last one left
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep retry --task report --artifacts ./artifacts --attempts 5 -- ./agent.sh")]
pub(crate) struct Retry {
    /// The task, which names its pad and its snapshots
    #[arg(long, value_name = "ID")]
    task: TaskId,
    /// The folder for the task's snapshots, which is made if need be
    #[arg(long, value_name = "DIR")]
    artifacts: PathBuf,
    /// How many attempts at most [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    attempts: Option<u32>,
    /// How long each attempt may run [default: no limit]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// The pause after the first failure; it doubles after each, up to 30s [default: 500ms]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    backoff: Option<Duration>,
    /// How much each attempt may print [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    quota: Option<u64>,
    /// What stands before the name of each variable that the worker gets
    #[arg(long, value_name = "PREFIX", default_value = DEFAULT_ENV_PREFIX, value_parser = parse_prefix)]
    env_prefix: String,
    /// The worker and its arguments
    #[arg(required = true, last = true, value_name = "CMD")]
    command: Vec<OsString>,
}

fn parse_prefix(text: &str) -> Result<String, &'static str> {
    if text.contains('=') { Err("a variable's name cannot hold `=`") } else { Ok(text.to_owned()) }
}

impl Retry {
    pub(crate) fn run(self) -> CommandResult {
        let JobRequest { command, caller, .. } = JobRequest::new(self.command).map_err(no_directory)?;
        let task = std::fs::create_dir_all(&self.artifacts).and_then(|()| Task::new(self.task, &self.artifacts));
        let task = task.map_err(|error| {
            Failure::Usage(format!("{} cannot be the artifacts folder: {error}", self.artifacts.display()))
        })?;
        let default = RetryPolicy::default();
        let policy = RetryPolicy {
            attempts: self.attempts.unwrap_or(default.attempts),
            timeout: self.timeout,
            backoff: self.backoff.unwrap_or(default.backoff),
            quota_bytes: self.quota.unwrap_or(default.quota_bytes),
            env_prefix: self.env_prefix,
        };
        let input = io::stdin().as_fd().try_clone_to_owned()?;
        let supervisor = Supervisor::new(Home::from_environment()?, task, policy).with_input(input);
        let signalled = stop_on_signal(supervisor.clone())?;

        let (mut output, mut is_mid_line) = (Passthrough::default(), false);
        let ran = supervisor.run(&command, &caller, &mut |event| match event {
            RetryEvent::Output(piece) => {
                if piece.stream == Stream::Stderr {
                    is_mid_line = !piece.bytes.ends_with(b"\n");
                }
                output.write(&piece)
            }
            RetryEvent::Ended(report) => remarks(report).try_for_each(|remark| {
                let before = if std::mem::take(&mut is_mid_line) { "\n" } else { "" };
                writeln!(anstream::stderr(), "{before}{NOTICE}[retry] {remark}{NOTICE:#}")
            }),
        });
        let succeeded = match ran {
            // A quiet exit, which must not pass for the worker's success.
            Err(ClientError::Handler(error)) if error.kind() == io::ErrorKind::BrokenPipe => false,
            ran => ran?,
        };
        Ok(match signalled.try_recv() {
            Ok(signal) if !succeeded => ExitCode::from(128 + signal as u8),
            _ => exit_status(succeeded),
        })
    }
}

/// What there is to say of an attempt: nothing, if all went well.
fn remarks(report: &AttemptReport) -> impl Iterator<Item = String> {
    let AttemptReport { attempt, job, .. } = report;
    let pad = report.pad_failure.as_ref().map(|error| format!("the pad of attempt {attempt} did not close: {error}"));
    let failure = (!job.outcome.succeeded()).then(|| {
        let end = if report.timed_out { "timed out".to_owned() } else { job.outcome.to_string() };
        match report.next_in {
            Some(pause) => format!("attempt {attempt} {end}; the next starts in {}", humantime::format_duration(pause)),
            None => format!("attempt {attempt} {end}, and was the last; its output is in job {}", job.id),
        }
    });
    pad.into_iter().chain(failure)
}

/// The first signal ends the attempt in good order, and is sent on the channel. A second leaves without waiting.
fn stop_on_signal(supervisor: Supervisor) -> io::Result<mpsc::Receiver<i32>> {
    let (mut signals, (sender, receiver)) = (Signals::new([SIGINT, SIGTERM, SIGHUP])?, mpsc::channel());
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        let mut signals = signals.forever();
        let _ = sender.send(signals.next()?);
        supervisor.stop();
        signal_hook::low_level::emulate_default_handler(signals.next()?).ok()
    })?;
    Ok(receiver)
}
