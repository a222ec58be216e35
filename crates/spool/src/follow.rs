//! Following a channel from another process. The kernel says when the spool's files change, so nothing polls.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cellkeep_disk::{LogError, RealDisk};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::io::{Errno, retry_on_intr};

use crate::{Channel, OutputCursor, Piece, Replay, SpoolError, SpoolReader};

/// Reads a channel's past and then its future, with no gap or repeat between them. The writer does
/// not know of it, and may be replaced while it waits.
///
/// A spool does not record that its producer has ended. To wait for that too, poll this value's
/// descriptor beside your own: after [`Follower::next_piece`] gives `None`, it becomes readable when there may be more.
#[derive(Debug)]
pub struct Follower {
    folder: PathBuf,
    changes: OwnedFd,
    replay: Replay,
}

impl Follower {
    /// Follows the entries after `after`, in the spool in `folder` on the real disk. The spool need not exist yet.
    pub fn new(folder: &Path, channel: Channel, after: OutputCursor) -> Result<Self, SpoolError> {
        let folder = std::path::absolute(folder).map_err(LogError::at(folder))?;
        let changes = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK);
        let changes = changes.map_err(io::Error::from).map_err(LogError::at(&folder))?;
        let mut reader = SpoolReader::new(Arc::new(RealDisk), &folder);
        let extent = reader.published(channel)?;
        Ok(Self { folder, changes, replay: reader.replay(channel, extent, after)? })
    }

    /// The next entries of one stream, at most `limit`, or `None` if none is published in time.
    pub fn next_piece(&mut self, limit: u64, timeout: Duration) -> Result<Option<Piece>, SpoolError> {
        let start = Instant::now();
        while !self.replay.has_more() {
            // In this order, a commit is either seen now or wakes the wait.
            self.watch_afresh().map_err(LogError::at(&self.folder))?;
            self.replay.refresh()?;
            let left = timeout.saturating_sub(start.elapsed());
            if self.replay.has_more() || left.is_zero() {
                break;
            }
            let (mut watched, left) = ([PollFd::new(&self.changes, PollFlags::IN)], Timespec::try_from(left).ok());
            let waited = retry_on_intr(|| poll(&mut watched, left.as_ref()));
            waited.map_err(io::Error::from).map_err(LogError::at(&self.folder))?;
        }
        self.replay.next_piece(limit)
    }

    /// Forgets the changes so far, and makes sure that the next is heard.
    fn watch_afresh(&self) -> io::Result<()> {
        while rustix::io::read(&self.changes, &mut [0; 4096]).is_ok() {}
        Ok(self.watch(&self.folder, WatchFlags::MODIFY)?)
    }

    /// Watches the folder, or while there is none, watches for it to be made.
    fn watch(&self, folder: &Path, flags: WatchFlags) -> Result<(), Errno> {
        let add = || inotify::add_watch(&self.changes, folder, flags | WatchFlags::MOVED_TO).map(drop);
        let (Err(Errno::NOENT), Some(parent)) = (add(), folder.parent()) else { return add() };
        self.watch(parent, WatchFlags::CREATE)?;
        // It may have been made before its parent was watched.
        add().or_else(|error| if error == Errno::NOENT { Ok(()) } else { Err(error) })
    }
}

impl AsFd for Follower {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.changes.as_fd()
    }
}
