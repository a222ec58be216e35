//! Telling one child's descendants from another's, however they detach themselves.

use std::collections::HashSet;
use std::io;
use std::os::fd::OwnedFd;
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, getpgid, kill_process, kill_process_group};

use crate::tag::Tag;
use crate::tree::{EXIT_PATIENCE, is_keeper};
use crate::{Child, ProcessId, orphans};

/// A child in a session of its own, with all that descends from it except keepers. Dropping it ends them.
///
/// The first one makes this process a subreaper that reaps its orphans. From then on it must start
/// processes only through [`Child`], or their statuses may be taken.
#[derive(Debug)]
pub struct Family {
    id: ProcessId,
    /// Until it is reaped.
    head: Mutex<Option<Child>>,
    tag: Tag,
}

impl Family {
    /// Starts `command`, with its standard streams, `passed` as descriptors 3 and up, and no others.
    pub fn spawn(mut command: Command, passed: Vec<OwnedFd>) -> io::Result<Self> {
        orphans::owned().adopt_orphans()?;
        let tag = Tag::attach(&mut command);
        let head = Child::spawn(&mut command, passed)?;
        Ok(Self { id: head.id(), head: Mutex::new(Some(head)), tag })
    }

    /// The child that was started.
    pub fn id(&self) -> ProcessId {
        self.id
    }

    /// Signals the child, or its whole process group, and says whether it had yet to be reaped.
    pub fn signal(&self, signal: Signal, to_group: bool) -> bool {
        let send = if to_group { kill_process_group } else { kill_process };
        self.head().as_ref().and_then(|_| pid(self.id)).is_some_and(|head| send(head, signal).is_ok())
    }

    /// How the child ended. It gives that once, and `None` before and after.
    pub fn reap(&self) -> io::Result<Option<ExitStatus>> {
        let mut head = self.head();
        let status = head.as_mut().map(|child| child.process().try_wait()).transpose()?.flatten();
        head.take_if(|_| status.is_some());
        Ok(status)
    }

    /// The living members whose parents have died. Once the child has exited, every other member is below one of them.
    pub fn orphans(&self) -> Vec<ProcessId> {
        let owned = orphans::owned();
        loop {
            let mut members = owned.orphans();
            members.retain(|&pid| Tag::of(pid) == Some(self.tag));
            let found = members.len();
            members.retain(|&pid| !owned.reap(pid));
            // One that has just exited may have left orphans that the list was too early for.
            if members.len() == found {
                return members.into_iter().flat_map(ProcessId::of).filter(|&id| !is_keeper(id)).collect();
            }
        }
    }

    /// Kills them all, and waits until they have gone. The child is left for [`Family::reap`].
    pub fn end(&self) {
        if self.signal(Signal::KILL, true) {
            self.id.wait_for_exit(EXIT_PATIENCE);
        }
        // Each generation that dies makes orphans of the next.
        let mut tried = HashSet::new();
        loop {
            let mut generation = self.orphans();
            generation.retain(|&member| tried.insert(member));
            if generation.is_empty() {
                return;
            }
            generation.retain(|&member| kill_with_group(member));
            generation.iter().for_each(|member| _ = member.wait_for_exit(EXIT_PATIENCE));
        }
    }

    fn head(&self) -> MutexGuard<'_, Option<Child>> {
        self.head.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.end();
    }
}

fn pid(process: ProcessId) -> Option<Pid> {
    Pid::from_raw(process.pid.cast_signed())
}

/// A group dies at once, so that no part of a pipeline acts on another's death.
fn kill_with_group(member: ProcessId) -> bool {
    // Once stopped it cannot exit, so the group's number cannot pass to a stranger.
    if member.signal(Signal::STOP)
        && let Some(Ok(group)) = pid(member).map(|member| getpgid(Some(member)))
        && kill_process_group(group, Signal::KILL).is_ok()
    {
        return true;
    }
    member.signal(Signal::KILL)
}
