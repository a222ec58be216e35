//! Waking a thread that waits on a descriptor.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

/// Ends one thread's wait, from any other. A ring is kept until it is heard. Clones are the same alarm.
///
/// A signal may end a wait early, so the waiter must look at its sources and come back.
#[derive(Debug, Clone)]
pub struct Alarm(Arc<OwnedFd>);

/// Readable while a ring has not been heard.
impl AsFd for Alarm {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Alarm {
    /// An alarm that has not rung.
    pub fn new() -> io::Result<Self> {
        Ok(Self(Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?)))
    }

    /// Ends the current wait, or else the next.
    pub fn ring(&self) {
        // This fails only after 2^64 rings that were not heard.
        let _ = rustix::io::write(&*self.0, &1u64.to_ne_bytes());
    }

    /// Waits until it rings or the time is up.
    pub fn wait(&self, timeout: Option<Duration>) {
        self.wait_or(self.0.as_fd(), PollFlags::empty(), timeout);
    }

    /// Also stops waiting when `other` can be read or is closed, and says whether that is so.
    pub fn wait_or_read(&self, other: BorrowedFd<'_>, timeout: Option<Duration>) -> bool {
        self.wait_or(other, PollFlags::IN, timeout)
    }

    /// Also stops waiting when `other` can be read or written.
    pub fn wait_or_transfer(&self, other: BorrowedFd<'_>, timeout: Option<Duration>) {
        self.wait_or(other, PollFlags::IN | PollFlags::OUT, timeout);
    }

    fn wait_or(&self, other: BorrowedFd<'_>, events: PollFlags, timeout: Option<Duration>) -> bool {
        let mut watched = [PollFd::new(&*self.0, PollFlags::IN), PollFd::from_borrowed_fd(other, events)];
        let _ = poll(&mut watched, timeout.and_then(|timeout| Timespec::try_from(timeout).ok()).as_ref());
        if !watched[0].revents().is_empty() {
            let _ = rustix::io::read(&*self.0, &mut [0; 8]);
        }
        !watched[1].revents().is_empty()
    }
}

/// Waits until a socket can be read. Call it before a read that would block: Linux wakes a thread
/// that is blocked in a read each time its peer takes in what it has sent, but not one that polls.
pub fn wait_until_readable(socket: impl AsFd) {
    // After a failure, the read waits by itself.
    let _ = poll(&mut [PollFd::new(&socket, PollFlags::IN)], None);
}

/// Whether the other end of a socket has closed it, or has died.
pub fn has_hung_up(socket: impl AsFd) -> bool {
    let mut watched = [PollFd::new(&socket, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())).is_ok() && watched[0].revents().contains(PollFlags::HUP)
}
