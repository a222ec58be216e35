//! Jobs: commands whose output, input and end outlive whoever started them.
//!
//! A job is a folder with two logs, `events` and `output`. While it runs, a keeper writes both, and
//! a reaper below the keeper holds the process tree together. Clients read the logs themselves, and
//! go to the keeper only to change something or to be woken.

mod client;
mod desk;
mod error;
mod events;
#[cfg(test)]
mod golden;
mod journal;
mod keeper;
mod listing;
mod pump;
mod reading;
mod reaper;
mod status;

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::PathBuf;

use cellkeep_disk::{Disk, LogError, RealDisk};
use cellkeep_process::ProcessId;
use cellkeep_protocol::Caller;
use cellkeep_spool::{Channel, DEFAULT_QUOTA_BYTES};
use serde::{Deserialize, Serialize};

pub use self::client::JobClient;
pub use self::error::JobError;
pub use self::events::{Epoch, EventCursor, EventKind, EventPage, JobEvent};
pub(crate) use self::journal::now_ms;
pub(crate) use self::keeper::keep;
pub use self::listing::JobListing;
pub use self::reading::Paging;
pub(crate) use self::reaper::{REAPER_NAME, reap};
pub use self::status::{FailureReason, JobOutcome, JobState, JobStatus};
use crate::{Home, JobId};

pub(crate) const KIND: &str = "job";

/// A job's spool has this one channel.
const CHANNEL: Channel = Channel(1);

/// What to run, and how.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobRequest {
    /// The program and its arguments. No shell reads them.
    pub command: Vec<OsString>,
    /// Its directory and environment, which are never stored.
    pub caller: Caller,
    /// How much it may print.
    pub quota_bytes: u64,
    /// Whether its standard input stays open for [`JobClient::send`]. Otherwise it is empty.
    pub takes_input: bool,
}

impl JobRequest {
    /// A job with the default quota, an open input, and this process's directory and environment.
    pub fn new(command: impl IntoIterator<Item = impl Into<OsString>>) -> io::Result<Self> {
        let command = command.into_iter().map(Into::into).collect();
        Ok(Self { command, caller: Caller::current()?, quota_bytes: DEFAULT_QUOTA_BYTES, takes_input: true })
    }
}

/// What a client asks of a keeper. Each but `Subscribe` is answered with a `Result<Epoch, JobError>`.
///
/// A keeper outlives an upgrade, so these, with all that they hold, are only ever added to.
#[derive(Debug, Serialize, Deserialize)]
enum Call {
    /// Only a keeper's first call starts anything.
    Start(JobRequest),
    /// From here on the connection carries a byte after each change, and closes when the keeper exits.
    Subscribe,
    Lease {
        controller: ProcessId,
    },
    Input {
        epoch: Epoch,
        bytes: Vec<u8>,
        close: bool,
    },
    Cancel {
        epoch: Option<Epoch>,
        controller: ProcessId,
    },
}

fn random_word() -> String {
    format!("{:012x}", RandomState::new().hash_one(std::process::id()) >> 16)
}

impl JobId {
    /// An id that no other job has.
    pub fn random() -> Self {
        random_word().try_into().expect("hexadecimal digits make a valid name")
    }
}

impl Home {
    fn jobs(&self) -> PathBuf {
        self.root().join("jobs")
    }
}

/// Where one job's files are.
#[derive(Debug, Clone)]
struct Folder(PathBuf);

impl Folder {
    fn of(home: &Home, id: &JobId) -> Self {
        Self(home.jobs().join(id.as_str()))
    }

    fn events(&self) -> PathBuf {
        self.0.join("events")
    }

    fn output(&self) -> PathBuf {
        self.0.join("output")
    }

    /// Deletes the job, if it is there. Only the holder of its seat may call this.
    fn remove(&self) -> Result<(), LogError> {
        // The job is gone at the moment of the rename, so a crash cannot leave half of one.
        let doomed = self.0.join("removed");
        let _ = RealDisk.remove(&doomed);
        let _ = RealDisk.rename(&self.events(), &doomed);
        match RealDisk.sync_folder(&self.0).and_then(|()| RealDisk.remove(&self.0)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(LogError::at(&self.0)),
        }
    }
}
