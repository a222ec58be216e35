//! Naming a process for good.

use std::os::fd::OwnedFd;
use std::time::Duration;
use std::{fs, io};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use serde::{Deserialize, Serialize};

/// A process: its pid and its start time, which together are never reused in one boot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    /// The number that the system knows it by.
    pub pid: u32,
    started_ticks: u64,
}

/// What `/proc` says of a process.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stat {
    pub(crate) id: ProcessId,
    pub(crate) parent: u32,
}

impl Stat {
    pub(crate) fn of(pid: u32) -> io::Result<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat"))?;
        let parse = || {
            // The name comes second, in parentheses, and may hold any bytes.
            let mut fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
            let parent = fields.nth(1)?.parse().ok()?;
            Some(Self { id: ProcessId { pid, started_ticks: fields.nth(17)?.parse().ok()? }, parent })
        };
        parse().ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

impl ProcessId {
    /// The process that has that pid now.
    pub fn of(pid: u32) -> io::Result<Self> {
        Ok(Stat::of(pid)?.id)
    }

    /// Whether it has yet to exit.
    pub fn is_alive(self) -> bool {
        !self.wait_for_exit(Duration::ZERO)
    }

    /// Sends a signal, unless the process is gone. Returns whether it was sent.
    pub fn signal(self, signal: Signal) -> bool {
        self.descriptor().is_some_and(|process| pidfd_send_signal(process, signal).is_ok())
    }

    /// Waits until all of its threads have exited, and says whether they did in time.
    pub fn wait_for_exit(self, timeout: Duration) -> bool {
        let Some(process) = self.descriptor() else { return true };
        let timeout = Timespec::try_from(timeout).ok();
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&process, PollFlags::IN)], timeout.as_ref())) == Ok(1)
    }

    /// A descriptor that becomes readable when it exits, or `None` if it has been reaped.
    pub fn descriptor(self) -> Option<OwnedFd> {
        let process = pidfd_open(Pid::from_raw(self.pid.try_into().ok()?)?, PidfdFlags::empty()).ok()?;
        // Checked after opening, so that the descriptor cannot be of a later owner of the pid.
        (Self::of(self.pid).ok()? == self).then_some(process)
    }
}
