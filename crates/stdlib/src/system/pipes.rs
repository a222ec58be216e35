//! Waiting on descriptors that do not block, in ways that stopping a cell can end.

use std::io;
use std::os::fd::OwnedFd;

use cellkeep_guest::{Access, OpContext, OpResult, OpTable, OpValue, Operation};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};

/// What a pipe holds by default.
pub(super) const PIPE_BYTES: usize = 64 << 10;

/// Some bytes, or none at the end. A FIFO has not ended before its first writer has come.
pub(super) async fn read_some(pipe: &mut Receiver, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(most.min(PIPE_BYTES));
    pipe.read_buf(&mut bytes).await?;
    Ok(bytes)
}

pub(super) async fn write_all(pipe: OwnedFd, bytes: &[u8]) -> io::Result<usize> {
    Sender::from_owned_fd_unchecked(pipe)?.write_all(bytes).await?;
    Ok(bytes.len())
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
