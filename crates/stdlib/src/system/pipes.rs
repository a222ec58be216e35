//! Waiting on descriptors that do not block, in ways that stopping a cell can end.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use cellkeep_guest::{Access, OpContext, OpResult, OpTable, OpValue, Operation};
use rustix::buffer::spare_capacity;
use serde::de::DeserializeOwned;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// What a pipe holds by default.
pub(super) const PIPE_BYTES: usize = 64 << 10;

/// One end of a pipe, or a terminal. It must be made on the runtime.
#[derive(Debug)]
pub(super) struct Pipe(AsyncFd<OwnedFd>);

impl Pipe {
    pub(super) fn new(descriptor: impl AsFd) -> io::Result<Self> {
        // Tokio watches a descriptor only once, and several operations may wait on this one.
        Ok(Self(AsyncFd::new(descriptor.as_fd().try_clone_to_owned()?)?))
    }

    /// Some bytes, or none at the end. A FIFO has not ended before its first writer has come.
    pub(super) async fn read(&self, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(most.min(PIPE_BYTES));
        self.0.async_io(Interest::READABLE, |pipe| Ok(rustix::io::read(pipe, spare_capacity(&mut bytes))?)).await?;
        Ok(bytes)
    }

    pub(super) async fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.0.async_io(Interest::WRITABLE | Interest::ERROR, |pipe| Ok(rustix::io::write(pipe, bytes)?)).await
    }
}

/// Adds an op that may wait for long, in two forms: one that answers later, and one that blocks.
/// `start` gives the work, and its description.
pub(super) fn register_waiting<A, F, R>(
    table: &mut OpTable,
    [later, blocking]: [&'static str; 2],
    start: fn(&OpContext<'_>, A) -> OpResult<(String, F)>,
) where
    A: DeserializeOwned + 'static,
    F: Future<Output = OpResult<R>> + Send + 'static,
    R: Into<OpValue> + Send + 'static,
{
    table.spawn(later, Access::Effect, move |context, arguments| {
        start(context, arguments).map(|(description, work)| Operation::new(description, work))
    });
    table.call(blocking, Access::Effect, move |context, arguments| context.block_on(start(context, arguments)?.1));
}
