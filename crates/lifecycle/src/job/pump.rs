//! Moving a command's output from its pipes into the spool. One thread reads while another writes and syncs.

use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use cellkeep_faults::Point;
use cellkeep_process::Alarm;
use cellkeep_spool::{LogSpool, Spool, SpoolError, Stream};
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{ioctl_fionread, read, retry_on_intr};
use rustix::pipe::fcntl_setpipe_size;

use super::{CHANNEL, FailureReason};

/// Half of what a new pipe holds. This much at once is a flood.
const FLOOD_BYTES: usize = 32 << 10;

/// The size of a buffer, and what a flooded pipe grows to. Pipes do not start this large, because
/// the system limits their total size for each user.
const BUFFER_BYTES: usize = 1 << 20;

/// When this many wait for the disk, the command waits too.
const BUFFERS: usize = 8;

/// Lines are committed as soon as no more are at hand. In a flood they wait for this much company, or this long.
const GROUP_BYTES: u64 = 32 << 20;
const GROUP_TIME: Duration = Duration::from_millis(50);

/// In a flood, a pipe that is empty for less than this is only being refilled.
const REFILL_TIME: Duration = Duration::from_millis(1);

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

/// Bytes from one stream. None at all mean its end.
type Reading = (Stream, Vec<u8>);

#[derive(Debug)]
pub(super) struct Pump {
    pub(super) spool: LogSpool,
    /// Standard output and standard error.
    pub(super) pipes: [PipeReader; 2],
}

impl Pump {
    /// Runs until both pipes end, or until `stop` rings and what they then hold is stored.
    pub(super) fn run(&mut self, stop: &Alarm, on_published: impl Fn()) -> Result<(), OutputFailure> {
        let ((filled, readings), (emptied, buffers)) = (mpsc::channel(), mpsc::channel());
        (0..BUFFERS).for_each(|_| drop(emptied.send(Vec::with_capacity(BUFFER_BYTES))));
        let reader = Reader { pipes: &self.pipes, buffers, filled, has_grown: [false; 2] };
        thread::scope(|scope| {
            let reading = thread::Builder::new().name("pipes".into()).spawn_scoped(scope, || reader.run(stop))?;
            let stored = store(&mut self.spool, readings, emptied, on_published).inspect_err(|_| stop.ring());
            // The lines before one that passed the quota are kept. If they cannot be, that is the graver failure.
            self.spool.commit().and(stored)?;
            Ok(reading.join().expect("it does not panic")?)
        })
    }
}

fn store(
    spool: &mut LogSpool,
    readings: Receiver<Reading>,
    emptied: Sender<Vec<u8>>,
    on_published: impl Fn(),
) -> Result<(), SpoolError> {
    while let Ok(first) = readings.recv() {
        let (group_start, mut next) = (Instant::now(), Ok(first));
        while let Ok((stream, mut bytes)) = next {
            if bytes.is_empty() { spool.end_line(CHANNEL, stream) } else { spool.receive(CHANNEL, stream, &bytes) }?;
            bytes.clear();
            // The reader may have finished.
            let _ = emptied.send(bytes);
            let waiting = spool.uncommitted_bytes();
            next = if waiting >= GROUP_BYTES || group_start.elapsed() >= GROUP_TIME {
                Err(RecvTimeoutError::Timeout)
            } else {
                readings.recv_timeout(if waiting >= FLOOD_BYTES as u64 { REFILL_TIME } else { Duration::ZERO })
            };
        }
        if spool.uncommitted_bytes() > 0 {
            spool.commit()?;
            Point::JobPublished.reach();
            on_published();
        }
    }
    Ok(())
}

struct Reader<'a> {
    pipes: &'a [PipeReader; 2],
    buffers: Receiver<Vec<u8>>,
    filled: Sender<Reading>,
    has_grown: [bool; 2],
}

impl Reader<'_> {
    fn run(mut self, stop: &Alarm) -> io::Result<()> {
        let mut open = Stream::BOTH.to_vec();
        while !open.is_empty() {
            let pipes = self.pipes;
            let descriptors = open.iter().map(|&stream| pipes[stream as usize].as_fd()).chain([stop.as_fd()]);
            let mut watched: Vec<_> = descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            retry_on_intr(|| poll(&mut watched, None))?;
            if !watched[open.len()].revents().is_empty() {
                return open.into_iter().try_for_each(|stream| self.drain(stream));
            }
            for (stream, watched) in std::mem::take(&mut open).into_iter().zip(watched) {
                if watched.revents().is_empty() || self.transfer(stream)? > 0 {
                    open.push(stream);
                }
            }
        }
        Ok(())
    }

    /// Reads once from a pipe that is ready, and returns the count.
    fn transfer(&mut self, stream: Stream) -> io::Result<usize> {
        let (pipe, mut buffer) = (&self.pipes[stream as usize], self.buffers.recv().map_err(io::Error::other)?);
        let count = retry_on_intr(|| read(pipe, spare_capacity(&mut buffer)))?;
        if count >= FLOOD_BYTES && !std::mem::replace(&mut self.has_grown[stream as usize], true) {
            // A pipe that cannot grow is only slower.
            let _ = fcntl_setpipe_size(pipe, BUFFER_BYTES);
        }
        self.filled.send((stream, buffer)).map_err(io::Error::other)?;
        Ok(count)
    }

    /// Takes what a pipe holds now. It may never end, if a process outside the tree has it.
    fn drain(&mut self, stream: Stream) -> io::Result<()> {
        let mut left = ioctl_fionread(&self.pipes[stream as usize])? as usize;
        while left > 0 {
            match self.transfer(stream)? {
                0 => return Ok(()),
                count => left = left.saturating_sub(count),
            }
        }
        self.filled.send((stream, Vec::new())).map_err(io::Error::other)
    }
}
