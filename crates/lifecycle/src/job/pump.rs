//! Moving a command's output from its pipes into the spool.

use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use cellkeep_process::Alarm;
use cellkeep_spool::{LogSpool, Spool, SpoolError, Stream};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionread, retry_on_intr};
use rustix::pipe::fcntl_setpipe_size;

use super::{CHANNEL, FailureReason};

/// Half of what a new pipe holds. This much at once is a flood.
const FLOOD_BYTES: usize = 32 << 10;

/// What a flooded pipe grows to, so that the command goes on during a sync. Pipes do not start
/// this large, because the system limits their total size for each user.
const FLOODED_PIPE_BYTES: usize = 1 << 20;

/// Lines are committed as soon as the pipes are empty. In a flood they wait for this much company, or this long.
const GROUP_BYTES: u64 = 16 << 20;
const GROUP_TIME: Duration = Duration::from_millis(50);

/// In a flood, a pipe that is empty for less than this is only being refilled.
const REFILL_TIME: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };

/// Why a job's output was not all kept.
#[derive(Debug, thiserror::Error)]
pub(super) enum OutputFailure {
    #[error(transparent)]
    Spool(#[from] SpoolError),
    #[error("the output could not be read: {0}")]
    Pipe(#[from] io::Error),
}

impl OutputFailure {
    pub(super) fn reason(&self) -> FailureReason {
        if matches!(self, Self::Spool(SpoolError::Quota(_))) { FailureReason::Quota } else { FailureReason::Io }
    }
}

#[derive(Debug)]
struct Source {
    pipe: PipeReader,
    stream: Stream,
    is_open: bool,
    has_grown: bool,
}

#[derive(Debug)]
pub(super) struct Pump {
    pub(super) spool: LogSpool,
    sources: [Source; 2],
    buffer: Vec<u8>,
}

impl Pump {
    pub(super) fn new(spool: LogSpool, [stdout, stderr]: [PipeReader; 2]) -> Self {
        let source = |pipe, stream| Source { pipe, stream, is_open: true, has_grown: false };
        let sources = [source(stdout, Stream::Stdout), source(stderr, Stream::Stderr)];
        Self { spool, sources, buffer: vec![0; FLOODED_PIPE_BYTES] }
    }

    /// Runs until both pipes end, or until `stop` rings and what they then hold is stored.
    pub(super) fn run(&mut self, stop: &Alarm, on_published: impl Fn()) -> Result<(), OutputFailure> {
        let pumped = self.pump(stop, on_published);
        // The lines before one that passed the quota are kept. If they cannot be, that is the graver failure.
        self.spool.commit()?;
        pumped
    }

    fn pump(&mut self, stop: &Alarm, on_published: impl Fn()) -> Result<(), OutputFailure> {
        let mut group_start = Instant::now();
        while self.sources.iter().any(|source| source.is_open) {
            let waiting_bytes = self.spool.uncommitted_bytes();
            let patience = if waiting_bytes >= FLOOD_BYTES as u64 { REFILL_TIME } else { Timespec::default() };
            let Some(ready) = self.wait(stop, (waiting_bytes > 0).then_some(&patience))? else {
                return self.drain();
            };
            if waiting_bytes == 0 {
                group_start = Instant::now();
            }
            ready.iter().try_for_each(|&index| self.transfer(index).map(drop))?;
            if ready.is_empty() || waiting_bytes >= GROUP_BYTES || group_start.elapsed() >= GROUP_TIME {
                self.spool.commit()?;
                on_published();
            }
        }
        Ok(())
    }

    /// The sources that can be read, or `None` once `stop` has rung.
    fn wait(&self, stop: &Alarm, timeout: Option<&Timespec>) -> io::Result<Option<Vec<usize>>> {
        let open = (0..self.sources.len()).filter(|&index| self.sources[index].is_open);
        let descriptors = [stop.as_fd()].into_iter().chain(open.clone().map(|index| self.sources[index].pipe.as_fd()));
        let mut watched: Vec<_> = descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        retry_on_intr(|| poll(&mut watched, timeout))?;
        let ready = open.zip(&watched[1..]).filter(|(_, fd)| !fd.revents().is_empty()).map(|(index, _)| index);
        Ok(watched[0].revents().is_empty().then(|| ready.collect()))
    }

    /// Reads once from a source that is ready, and returns the count.
    fn transfer(&mut self, index: usize) -> Result<usize, OutputFailure> {
        let source = &mut self.sources[index];
        let count = retry_on_intr(|| rustix::io::read(&source.pipe, &mut self.buffer[..])).map_err(io::Error::from)?;
        if count >= FLOOD_BYTES && !std::mem::replace(&mut source.has_grown, true) {
            // A pipe that cannot grow is only slower.
            let _ = fcntl_setpipe_size(&source.pipe, FLOODED_PIPE_BYTES);
        }
        source.is_open = count > 0;
        match count {
            0 => self.spool.end_line(CHANNEL, source.stream)?,
            _ => self.spool.receive(CHANNEL, source.stream, &self.buffer[..count])?,
        }
        Ok(count)
    }

    /// Takes what the pipes hold now. They may never end, if a process outside the tree has them.
    fn drain(&mut self) -> Result<(), OutputFailure> {
        for index in 0..self.sources.len() {
            let mut left = ioctl_fionread(&self.sources[index].pipe).map_err(io::Error::from)?;
            while left > 0 && self.sources[index].is_open {
                left = left.saturating_sub(self.transfer(index)? as u64);
            }
            self.spool.end_line(CHANNEL, self.sources[index].stream)?;
        }
        Ok(())
    }
}
