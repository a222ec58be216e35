//! The boundary between an engine and whatever runs its guest.

use std::fmt::{self, Debug};
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use cellkeep_process::{Child, Launch, Launched, TREE_VARIABLE};
use serde::{Deserialize, Serialize};

use crate::EngineError;

/// Names one guest executable. A checkpoint is valid only for the build that wrote it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GuestBuild(pub String);

impl fmt::Display for GuestBuild {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Starts guests.
pub trait GuestLauncher: Debug + Send + Sync {
    /// The build that new pads get.
    fn current(&self) -> GuestBuild;

    /// Starts that build.
    fn launch(&self, build: &GuestBuild) -> Result<GuestConnection, EngineError>;
}

/// The engine's ends of a guest's three sockets, and the guest itself.
#[derive(Debug)]
pub struct GuestConnection {
    /// For cells, output and pages.
    pub messages: UnixStream,
    /// For the heap of a waking guest.
    pub paging: UnixStream,
    /// For orders to stop.
    pub control: UnixStream,
    /// What [`TREE_VARIABLE`] is in the environment of all that the guest starts. No other guest has the same.
    pub tree_mark: String,
    /// The process, which ends when this is dropped.
    pub process: Box<dyn GuestProcess>,
}

/// A running guest.
pub trait GuestProcess: Debug + Send {
    /// Its process id.
    fn pid(&self) -> u32;

    /// Ends it and all that it started, and says in a few words how it ended.
    fn end(&mut self) -> String;
}

/// Starts a guest executable as a child process. Of the environment it gets only `variables` and a
/// few of our own, because each cell brings its own.
pub fn launch_executable(executable: &Path, variables: &[(String, String)]) -> io::Result<GuestConnection> {
    let tree_mark = format!("{:x}-{:016x}", std::process::id(), fastrand::u64(..));
    let [(messages, for_messages), (paging, for_paging), (control, for_control), (complaints, for_complaints)] =
        [UnixStream::pair()?, UnixStream::pair()?, UnixStream::pair()?, UnixStream::pair()?];
    complaints.set_nonblocking(true)?;
    let inherited =
        std::env::vars_os().filter(|(name, _)| name == "CELLKEEP_HOME" || cellkeep_faults::is_variable(name));
    // Large buffers on their way into the heap spend most of their time in page faults, unless they get huge pages.
    let own = [("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"), (TREE_VARIABLE, &tree_mark)];
    let given = variables.iter().map(|(name, value)| (&**name, &**value)).chain(own);
    let launch = Launch {
        program: executable.to_owned(),
        arguments: vec![executable.into()],
        environment: inherited.chain(given.map(|(name, value)| (name.into(), value.into()))).collect(),
        stdin: None,
        stderr: Some(for_complaints.into()),
        passed: vec![for_messages.into(), for_paging.into(), for_control.into()],
    };
    let child = launch.start()?;
    Ok(GuestConnection { messages, paging, control, tree_mark, process: Box::new(ChildGuest { child, complaints }) })
}

#[derive(Debug)]
struct ChildGuest {
    child: Child<Launched>,
    /// Its standard error, where it writes only as it dies.
    complaints: UnixStream,
}

impl GuestProcess for ChildGuest {
    fn pid(&self) -> u32 {
        self.child.id().pid
    }

    fn end(&mut self) -> String {
        let status = match self.child.end() {
            Ok(status) if status.signal() == Some(9) => "it was killed".to_owned(),
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        let mut said = Vec::new();
        // It never blocks, so an error here only means that there is no more.
        let _ = (&self.complaints).take(1000).read_to_end(&mut said);
        let said = String::from_utf8_lossy(&said).split_whitespace().collect::<Vec<_>>().join(" ");
        if said.is_empty() { status } else { format!("{status}: {said}") }
    }
}
