//! `job` and its subcommands.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use bytesize::ByteSize;
use cellkeep_lifecycle::{
    Epoch, EventCursor, EventKind, EventPage, Home, JobClient, JobEvent, JobId, JobListing, JobRequest, JobStatus,
    Paging,
};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::failure::{CommandResult, Failure, exit_status};
use crate::options::{PagingOptions, no_directory, parse_size};
use crate::render;
use crate::terminal::{self, OutputPrinter};

/// Run any command so that its output is kept, whoever is watching
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  cellkeep job start --id build -- make\n  cellkeep job output build --follow")]
pub(crate) struct Job {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, Args)]
struct JobChoice {
    /// The job's id
    id: JobId,
}

impl JobChoice {
    fn client(self) -> Result<JobClient, Failure> {
        Ok(JobClient::new(Home::from_environment()?, self.id))
    }
}

#[derive(Debug, Args)]
struct LeaseChoice {
    /// Act only if this is still the job's latest lease [default: take a new one]
    #[arg(long, value_name = "N")]
    epoch: Option<u64>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Start a command under its own keeper, and print the job's id
    #[command(after_help = "Example:\n  cellkeep job start --id build --quota 64MiB -- make -j4")]
    Start {
        /// Start at most once: the same id and command again starts nothing [default: a random id]
        #[arg(long)]
        id: Option<JobId>,
        /// How much it may print before it is ended as failed [default: 8MiB]
        #[arg(long, value_name = "SIZE", value_parser = parse_size)]
        quota: Option<u64>,
        /// The program and its arguments
        #[arg(required = true, last = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Show whether a job runs, and how much it has printed
    #[command(after_help = "Example:\n  cellkeep job status build --json")]
    Status(JobChoice),
    /// Print a job's exact output
    #[command(after_help = "Example:\n  cellkeep job output build --after 100 --follow")]
    Output {
        #[command(flatten)]
        job: JobChoice,
        #[command(flatten)]
        paging: PagingOptions,
    },
    /// Wait for a job's end, and exit with 0 only if its command did
    #[command(after_help = "Example:\n  cellkeep job wait build && echo built")]
    Wait(JobChoice),
    /// Pass standard input to a job
    #[command(after_help = "Example:\n  echo yes | cellkeep job send install --close")]
    Send {
        #[command(flatten)]
        job: JobChoice,
        #[command(flatten)]
        lease: LeaseChoice,
        /// End the job's input afterwards
        #[arg(long)]
        close: bool,
    },
    /// End a job's whole process tree: SIGTERM, then SIGKILL after 3 seconds
    #[command(after_help = "Example:\n  cellkeep job cancel build")]
    Cancel {
        #[command(flatten)]
        job: JobChoice,
        #[command(flatten)]
        lease: LeaseChoice,
    },
    /// Take control of a job, and print the new epoch. Older ones are refused from then on
    #[command(after_help = "Example:\n  cellkeep job send build --epoch \"$(cellkeep job lease build)\" < answers")]
    Lease(JobChoice),
    /// Print the record of a job's start, leases, input and end
    #[command(after_help = "Example:\n  cellkeep job events build --after 2 --follow")]
    #[command(mut_arg("after", |arg| arg.value_name("N").help("Start after this event")))]
    #[command(mut_arg("limit", |arg| arg.help("Read at most this many events")))]
    Events {
        #[command(flatten)]
        job: JobChoice,
        #[command(flatten)]
        paging: PagingOptions,
    },
    /// List the jobs, oldest first
    #[command(after_help = "Example:\n  cellkeep job ls")]
    Ls,
    /// Delete a job that has ended, with its output
    #[command(after_help = "Example:\n  cellkeep job rm build")]
    Rm(JobChoice),
}

impl Job {
    pub(crate) fn run(self) -> CommandResult {
        let json = self.json;
        match self.action {
            Action::Start { id, quota, command } => {
                let mut request = JobRequest::new(command).map_err(no_directory)?;
                request.quota_bytes = quota.unwrap_or(request.quota_bytes);
                let job = JobChoice { id: id.unwrap_or_else(JobId::random) }.client()?;
                terminal::print(json, &job.start(request)?, |status| status.id.to_string())?;
            }
            Action::Status(job) => terminal::print(json, &job.client()?.status()?, status_text)?,
            Action::Output { job, paging } => {
                let mut printer = OutputPrinter::new(json, paging.follow);
                let paging = Paging { after: paging.after(), limit: paging.limit(), follow: paging.follow };
                let end = job.client()?.output(paging, &mut |piece| printer.write(&piece))?;
                printer.finish(end.cursor, end.more)?;
            }
            Action::Wait(job) => {
                let status = job.client()?.wait()?;
                // The exit status is the answer, whether or not anyone reads the rest.
                let _ = terminal::print(json, &status, status_text);
                return Ok(exit_status(status.outcome.succeeded()));
            }
            Action::Send { job, lease, close } => {
                if io::stdin().is_terminal() {
                    eprintln!("type the job's input, and end it with Ctrl-D");
                }
                let (epoch, bytes) = job.client()?.send(lease.epoch.map(Epoch), io::stdin().lock(), close)?;
                terminal::print(json, &json!({ "epoch": epoch, "bytes": bytes }), |_| String::new())?;
            }
            Action::Cancel { job, lease } => {
                let status = job.client()?.cancel(lease.epoch.map(Epoch))?;
                terminal::print(json, &status, |status| status.outcome.to_string())?;
            }
            Action::Lease(job) => {
                let epoch = job.client()?.lease()?;
                terminal::print(json, &json!({ "epoch": epoch }), |_| epoch.to_string())?;
            }
            Action::Events { job, paging } => print_events(&job.client()?, &paging, json)?,
            Action::Ls => terminal::print(json, &Home::from_environment()?.list_jobs()?, |jobs| listing_text(jobs))?,
            Action::Rm(job) => {
                let job = job.client()?;
                job.remove()?;
                terminal::print(json, &json!({ "removed": job.id() }), |_| String::new())?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_events(job: &JobClient, paging: &PagingOptions, json: bool) -> Result<(), Failure> {
    let (after, mut has_printed) = (EventCursor(paging.after().0), false);
    let print = |page: EventPage| {
        terminal::print(json, &page, |page| page.events.iter().map(event_text).collect::<Vec<_>>().join("\n"))
    };
    if paging.follow {
        job.follow_events(after, paging.limit(), &mut |page| {
            has_printed = true;
            print(page)
        })?;
    }
    if !has_printed {
        print(job.events(after, paging.limit())?)?;
    }
    Ok(())
}

fn event_text(event: &JobEvent) -> String {
    let what = match &event.kind {
        EventKind::Start { worker, keeper } => format!("start   pid {}, kept by pid {}", worker.pid, keeper.pid),
        EventKind::Lease { controller } => format!("lease   epoch {}, to pid {}", event.epoch, controller.pid),
        EventKind::Input { bytes, close } => {
            format!("input   {bytes} bytes{}", if *close { ", and closed" } else { "" })
        }
        EventKind::Cancel => "cancel".to_owned(),
        EventKind::End(outcome) => format!("end     {outcome}"),
    };
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_millis(event.time_ms);
    format!("{:<4} {}  {what}", event.event, humantime::format_rfc3339_millis(time))
}

/// The command on one line, with quotes where the words would otherwise be unclear.
fn command_text(status: &JobStatus) -> String {
    let is_plain = |word: &str| !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c.is_control());
    let words = status.command.iter().map(|word| if is_plain(word) { word.clone() } else { format!("{word:?}") });
    words.collect::<Vec<_>>().join(" ")
}

fn status_text(status: &JobStatus) -> String {
    let rows = [
        ("state", Some(status.outcome.to_string())),
        ("command", Some(command_text(status))),
        ("output", Some(format!("{}, to cursor {}", ByteSize(status.bytes), status.cursor))),
        ("epoch", Some(status.epoch.to_string())),
        ("event", Some(status.event.to_string())),
        ("worker", status.worker_pid.map(|pid| format!("pid {pid}"))),
        ("keeper", status.keeper_pid.map(|pid| format!("pid {pid}"))),
    ];
    render::table(rows.into_iter().filter_map(|(label, value)| Some([label.to_owned(), value?])))
}

fn listing_text(jobs: &[JobListing]) -> String {
    let row = |job: &JobListing| match job {
        JobListing::Readable(status) => [
            status.id.to_string(),
            status.outcome.to_string(),
            ByteSize(status.bytes).to_string(),
            render::age(status.started_ms),
            command_text(status).chars().take(80).collect(),
        ],
        JobListing::Unreadable { id, problem } => [id.as_str(), "unreadable", "", "", problem].map(String::from),
    };
    let heading = (!jobs.is_empty()).then(|| ["ID", "STATE", "OUTPUT", "AGE", "COMMAND"].map(String::from));
    render::table(heading.into_iter().chain(jobs.iter().map(row)))
}
