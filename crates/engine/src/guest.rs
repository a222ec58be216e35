//! The engine's side of one running guest.

use std::io::{self, BufWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};

use cellkeep_disk::LogError;
use cellkeep_protocol::paging::{self, CHUNK_BYTES};
use cellkeep_protocol::{Control, Start, StreamTransport, ToGuest, Transport};
use cellkeep_snapshot::{Checkpoint, CheckpointStore, ChunkReader};

use crate::{EngineError, GuestBuild, GuestConnection, GuestLauncher, GuestProcess};

const _: () =
    assert!(CHUNK_BYTES == cellkeep_snapshot::CHUNK_BYTES && paging::PAGE_BYTES == cellkeep_snapshot::PAGE_BYTES);

/// A checkpoint, and the means to read it on another thread.
#[derive(Debug)]
pub(crate) struct HeapSource {
    reader: Box<dyn ChunkReader>,
    checkpoint: Checkpoint,
}

impl HeapSource {
    pub(crate) fn current(store: &dyn CheckpointStore) -> Self {
        Self { reader: store.chunk_reader(), checkpoint: store.current() }
    }
}

/// Why a guest is no more.
#[derive(Debug)]
pub(crate) enum Death {
    /// A part of its heap could not be read.
    NoHeap(String),
    Other(String),
}

#[derive(Debug)]
pub(crate) struct Guest {
    pub(crate) messages: StreamTransport<UnixStream>,
    /// A second descriptor of `messages`, to wait on without holding the pad.
    pub(crate) readiness: Arc<OwnedFd>,
    control: StreamTransport<UnixStream>,
    process: Box<dyn GuestProcess>,
    paging_failure: Arc<OnceLock<LogError>>,
    pub(crate) tree_mark: String,
}

impl Guest {
    /// Starts a guest on a checkpoint, or on a new heap.
    pub(crate) fn start(
        launcher: &dyn GuestLauncher,
        build: &GuestBuild,
        heap: Option<HeapSource>,
    ) -> Result<Self, EngineError> {
        let tree_mark = format!("{:x}-{:016x}", std::process::id(), fastrand::u64(..));
        let GuestConnection { messages, paging, control, process } = launcher.launch(build, &tree_mark)?;
        control.set_nonblocking(true)?;
        let mut guest = Self {
            readiness: Arc::new(messages.try_clone()?.into()),
            messages: StreamTransport::initiate(messages)?,
            control: StreamTransport::initiate(control)?,
            process,
            paging_failure: Arc::default(),
            tree_mark,
        };
        guest.tell(&ToGuest::Hello(if heap.is_some() { Start::Wake } else { Start::Boot }));
        let failure = guest.paging_failure.clone();
        std::thread::Builder::new().name("pager".into()).spawn(move || serve_pages(&paging, heap, &failure))?;
        Ok(guest)
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// A failure to send means that the guest has died, which the next read finds out.
    pub(crate) fn tell(&mut self, message: &ToGuest) {
        let _ = self.messages.send(message);
    }

    /// A guest that does not take the order is killed when its grace is over.
    pub(crate) fn order(&mut self, order: &Control) {
        let _ = self.control.send(order);
    }

    pub(crate) fn end(mut self) -> Death {
        let ending = self.process.end();
        self.paging_failure.get().map_or(Death::Other(ending), |failure| Death::NoHeap(failure.to_string()))
    }
}

/// Answers the guest's faults until it goes, or the store fails. A chunk that it has not yet
/// fetched cannot have changed, so the checkpoint that it woke from stays the right one to read.
fn serve_pages(mut socket: &UnixStream, mut heap: Option<HeapSource>, failure: &OnceLock<LogError>) -> io::Result<()> {
    let mut replies = BufWriter::with_capacity(CHUNK_BYTES + 8, socket);
    loop {
        let mut request = [0; 8];
        socket.read_exact(&mut request)?;
        let mut sent = Ok(());
        let mut send = |chunk: u32, bytes: &[u8]| {
            if sent.is_ok() {
                sent = replies.write_all(&chunk.to_le_bytes()).and_then(|()| replies.write_all(bytes));
            }
        };
        if let Some(HeapSource { reader, checkpoint }) = &mut heap
            && let Err(error) = reader.read(*checkpoint, paging::Request::from_bytes(request).0, &mut send)
        {
            failure.get_or_init(|| error);
            return Ok(());
        }
        send(paging::END, &[]);
        sent.and_then(|()| replies.flush())?;
    }
}
