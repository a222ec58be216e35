//! Options that several commands share.

use std::time::Duration;

use bytesize::ByteSize;
use cellkeep_engine::Limits;
use cellkeep_lifecycle::{Home, PadClient, PadName};
use cellkeep_spool::OutputCursor;
use clap::Args;

use crate::failure::Failure;

pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    text.parse::<ByteSize>().map(|size| size.as_u64()).map_err(|_| "give a size like 8MiB, or plain bytes".to_owned())
}

pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|_| "give a time with its unit, like 500ms or 2m".to_owned())
}

#[derive(Debug, Args)]
pub(crate) struct PadChoice {
    /// The pad [default: the working directory's own]
    #[arg(short, long, value_name = "NAME")]
    pad: Option<PadName>,
}

impl PadChoice {
    pub(crate) fn named(&self) -> Option<&PadName> {
        self.pad.as_ref()
    }

    pub(crate) fn client(&self) -> Result<PadClient, Failure> {
        let name = match &self.pad {
            Some(name) => name.clone(),
            None => PadName::of_directory(&std::env::current_dir().map_err(no_directory)?),
        };
        Ok(PadClient::new(Home::from_environment()?, name))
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
        let default = Limits::default();
        Limits {
            timeout: self.timeout.unwrap_or(default.timeout),
            memory_bytes: self.memory.unwrap_or(default.memory_bytes),
            quota_bytes: self.quota.unwrap_or(default.quota_bytes),
        }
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
