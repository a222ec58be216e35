//! The processes that come to a subreaper when their parents die.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use rustix::process::{Pid, WaitOptions, waitpid};

use crate::spawn::peek_exited;
use crate::tree::all_processes;

static OWNED: Mutex<Owned> = Mutex::new(Owned { pids: BTreeSet::new(), changes: 0, has_reaper: false });
static CHANGED: Condvar = Condvar::new();

/// The children that a [`Child`](crate::Child) will reap. Any other child is an orphan. While this
/// is held, no child is started and no orphan is reaped, so an orphan's pid stays its own.
#[derive(Debug)]
pub(crate) struct Owned {
    pids: BTreeSet<u32>,
    changes: u64,
    has_reaper: bool,
}

pub(crate) fn owned() -> MutexGuard<'static, Owned> {
    OWNED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Owned {
    pub(crate) fn add(&mut self, pid: u32) {
        self.pids.insert(pid);
        self.announce();
    }

    pub(crate) fn remove(&mut self, pid: u32) {
        self.pids.remove(&pid);
        self.announce();
    }

    fn announce(&mut self) {
        self.changes += 1;
        CHANGED.notify_all();
    }

    /// Makes this process a subreaper, with a thread that reaps its orphans.
    pub(crate) fn adopt_orphans(&mut self) -> io::Result<()> {
        if !self.has_reaper {
            rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
            std::thread::Builder::new().name("orphans".into()).spawn(reap_forever)?;
            self.has_reaper = true;
        }
        Ok(())
    }

    /// The pids of the orphans, living or not.
    pub(crate) fn orphans(&self) -> Vec<u32> {
        let this = std::process::id();
        // The kernel gives orphans to the first thread. Not every kernel lists its children.
        let mut children: Vec<u32> = match fs::read_to_string(format!("/proc/{this}/task/{this}/children")) {
            Ok(list) => list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect(),
            Err(_) => all_processes().filter(|stat| stat.parent == this).map(|stat| stat.id.pid).collect(),
        };
        children.retain(|pid| !self.pids.contains(pid));
        children
    }

    /// Reaps that process if it is an orphan that has exited, and says whether it did.
    pub(crate) fn reap(&self, pid: u32) -> bool {
        let orphan = Pid::from_raw(pid.cast_signed()).filter(|_| !self.pids.contains(&pid));
        orphan.is_some_and(|orphan| matches!(waitpid(Some(orphan), WaitOptions::NOHANG), Ok(Some(_))))
    }
}

fn reap_forever() {
    loop {
        let seen = owned().changes;
        let exited = peek_exited();
        let owned = owned();
        match exited {
            Ok(pid) if !owned.pids.contains(&pid) => _ = owned.reap(pid),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // There is no child, or the first in line is for its owner to reap.
            _ => drop(CHANGED.wait_while(owned, |owned| owned.changes == seen)),
        }
    }
}
