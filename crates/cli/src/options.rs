//! Options that several commands share.

use std::time::Duration;

use bytesize::ByteSize;
use cellkeep_engine::Limits;
use cellkeep_lifecycle::{Attempt, DEFAULT_ENV_PREFIX, Home, PadClient, PadName};
use cellkeep_spool::OutputCursor;
use clap::Args;
use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

use crate::failure::Failure;

pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    text.parse::<ByteSize>().map(|size| size.as_u64()).map_err(|_| "give a size like 8MiB, or plain bytes".to_owned())
}

pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|_| "give a time with its unit, like 500ms or 2m".to_owned())
}

#[derive(Debug, Clone, Args)]
pub(crate) struct PadChoice {
    /// The pad [default: the task's under a supervisor, or else the working directory's own]
    #[arg(short, long, value_name = "NAME")]
    pad: Option<PadName>,
    /// What stands before the names of a supervisor's variables
    #[arg(long, value_name = "PREFIX", default_value = DEFAULT_ENV_PREFIX)]
    env_prefix: String,
    #[arg(skip)]
    is_for_server: bool,
}

impl PadChoice {
    pub(crate) fn named(&self) -> Option<&PadName> {
        self.pad.as_ref()
    }

    /// The attempt that this process belongs to, if it runs under a supervisor.
    pub(crate) fn attempt(&self) -> Result<Option<Attempt>, Failure> {
        let attempt = Attempt::from_environment(&self.env_prefix).map_err(|error| Failure::Usage(error.to_string()))?;
        Ok(if self.is_for_server { attempt.map(Attempt::served_here) } else { attempt })
    }

    /// The choice of a server. Under a supervisor, SIGTERM from here on ends the attempt, and then the process.
    pub(crate) fn for_server(self) -> Result<Self, Failure> {
        let choice = Self { is_for_server: true, ..self };
        if let Some(attempt) = choice.attempt()? {
            let mut client = PadClient::for_attempt(Home::from_environment()?, attempt);
            let mut signals = Signals::new([SIGTERM])?;
            std::thread::Builder::new().name("signals".into()).spawn(move || {
                signals.forever().next();
                let _ = client.end_attempt().map_err(|error| Failure::from(error).report());
                std::process::exit(128 + SIGTERM);
            })?;
        }
        Ok(choice)
    }

    pub(crate) fn client(&self) -> Result<PadClient, Failure> {
        self.client_of(None)
    }

    /// A client of the pad that one request names, or else of the chosen one.
    pub(crate) fn client_of(&self, requested: Option<&PadName>) -> Result<PadClient, Failure> {
        let (home, name) = (Home::from_environment()?, requested.or(self.pad.as_ref()));
        let attempt = self.attempt()?.filter(|attempt| name.is_none_or(|name| *name == attempt.task().pad_name()));
        Ok(match (attempt, name) {
            (Some(attempt), _) => PadClient::for_attempt(home, attempt),
            (None, Some(name)) => PadClient::new(home, name.clone()),
            (None, None) => {
                PadClient::new(home, PadName::of_directory(&std::env::current_dir().map_err(no_directory)?))
            }
        })
    }
}

pub(crate) fn no_directory(error: std::io::Error) -> Failure {
    Failure::Usage(format!("the working directory cannot be used ({error}); change to another"))
}

/// What every command on a pad takes.
#[derive(Debug, Args)]
pub(crate) struct PadOptions {
    #[command(flatten)]
    pub(crate) pad: PadChoice,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Debug, Args)]
pub(crate) struct LimitOptions {
    /// How long a cell may run [default: 120s]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// How much memory the pad's values may take [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// How much a cell may print [default: 8MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    quota: Option<u64>,
}

impl LimitOptions {
    pub(crate) fn limits(&self) -> Limits {
        Limits::or_default(self.timeout, self.memory, self.quota)
    }
}

/// Which part of some output to read.
#[derive(Debug, Args)]
pub(crate) struct PagingOptions {
    /// Start after this entry; a page's `cursor` is the next one to give
    #[arg(long, value_name = "CURSOR", default_value_t = 0)]
    after: u64,
    /// Read at most this many entries
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Go on until there can be no more
    #[arg(long)]
    pub(crate) follow: bool,
}

impl PagingOptions {
    pub(crate) fn after(&self) -> OutputCursor {
        OutputCursor(self.after)
    }

    pub(crate) fn limit(&self) -> u64 {
        self.limit.unwrap_or(u64::MAX)
    }
}
