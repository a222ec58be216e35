//! The output of a child that JavaScript does not read as a stream.

use std::io;
use std::os::fd::OwnedFd;

use cellkeep_guest::{OpResult, OpValue, record};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::mpsc::Sender;

use super::Stream;
use crate::system::pipes::PIPE_BYTES;

/// More was printed than may be kept.
#[derive(Debug)]
pub(super) struct Overflow;

/// Standard output or standard error. Its futures lose nothing if they are dropped.
#[derive(Debug)]
pub(super) struct Output {
    /// Until its end.
    pipe: Option<Receiver>,
    stream: Stream,
    events: Sender<OpResult<OpValue>>,
    kept: Vec<u8>,
    /// How much more may be kept, or `None` once the rest is thrown away.
    room: Option<usize>,
}

impl Output {
    pub(super) fn new(
        pipe: Option<OwnedFd>,
        stream: Stream,
        most_bytes: usize,
        events: Sender<OpResult<OpValue>>,
    ) -> io::Result<Self> {
        let pipe = pipe.map(Receiver::from_owned_fd_unchecked).transpose()?;
        Ok(Self { pipe, stream, events, kept: Vec::new(), room: Some(most_bytes) })
    }

    pub(super) fn is_kept(&self) -> bool {
        self.stream == Stream::Whole
    }

    pub(super) async fn read_to_end(&mut self) -> Result<(), Overflow> {
        self.read(usize::MAX).await
    }

    /// Reads what is in the pipe now, which does not wait for any process.
    pub(super) async fn catch_up(&mut self) -> Result<(), Overflow> {
        let waiting = self.pipe.as_ref().and_then(|pipe| rustix::io::ioctl_fionread(pipe).ok());
        self.read(waiting.unwrap_or(0) as usize).await
    }

    /// What has been kept. Later output is still read, so that a background process does not die of SIGPIPE.
    pub(super) fn take(&mut self) -> Vec<u8> {
        self.room = None;
        std::mem::take(&mut self.kept)
    }

    async fn read(&mut self, mut wanted: usize) -> Result<(), Overflow> {
        while let Some(pipe) = self.pipe.as_mut().filter(|_| wanted > 0) {
            // Room for the event comes first, but is not held while the child is silent.
            let _ = pipe.readable().await;
            let echo = if self.stream == Stream::Whole { None } else { self.events.reserve().await.ok() };
            let mut bytes = Vec::with_capacity(PIPE_BYTES);
            match pipe.try_read_buf(&mut bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
                Ok(0) | Err(_) => self.pipe = None,
                Ok(count) => wanted = wanted.saturating_sub(count),
            }
            if let Some(echo) = echo {
                let descriptor = if self.stream == Stream::Stdout { 1 } else { 2 };
                echo.send(Ok(record! { "descriptor": descriptor, "output": bytes }));
            } else if let Some(room) = self.room {
                self.kept.extend_from_slice(&bytes[..room.min(bytes.len())]);
                self.room = room.checked_sub(bytes.len());
                self.room.ok_or(Overflow)?;
            }
            // A child that prints without pause must not keep the runtime from its other work.
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }
}
