//! The engine's side of one running guest.

use std::io::{self, BufWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};

use cellkeep_disk::LogError;
use cellkeep_faults::Point;
use cellkeep_protocol::paging::{self, CHUNK_BYTES};
use cellkeep_protocol::{Control, Start, StreamTransport, ToGuest, Transport};
use cellkeep_snapshot::{Checkpoint, CheckpointStore, ChunkReader};
use parking_lot::Mutex;

use crate::{EngineError, GuestBuild, GuestConnection, GuestLauncher, GuestProcess};

const _: () =
    assert!(CHUNK_BYTES == cellkeep_snapshot::CHUNK_BYTES && paging::PAGE_BYTES == cellkeep_snapshot::PAGE_BYTES);

/// A checkpoint, and the means to read it on another thread.
#[derive(Debug)]
pub(crate) struct HeapSource {
    reader: Box<dyn ChunkReader>,
    checkpoint: Arc<Checkpoint>,
}

impl HeapSource {
    pub(crate) fn current(store: &dyn CheckpointStore) -> Self {
        Self { reader: store.chunk_reader(), checkpoint: store.pin_current() }
    }
}

/// What the engine shares with the thread that answers a guest's faults.
#[derive(Debug, Default)]
struct Pager {
    /// Empty while the thread is reading from it.
    heap: Mutex<Option<HeapSource>>,
    failure: OnceLock<LogError>,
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
    pager: Arc<Pager>,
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
        Point::GuestLaunched.reach();
        control.set_nonblocking(true)?;
        let mut guest = Self {
            readiness: Arc::new(messages.try_clone()?.into()),
            messages: StreamTransport::initiate(messages)?,
            control: StreamTransport::initiate(control)?,
            process,
            pager: Arc::default(),
            tree_mark,
        };
        guest.tell(&ToGuest::Hello(if heap.is_some() { Start::Wake } else { Start::Boot }));
        *guest.pager.heap.lock() = heap;
        let pager = guest.pager.clone();
        std::thread::Builder::new().name("pager".into()).spawn(move || serve_pages(&paging, &pager))?;
        Ok(guest)
    }

    /// A chunk that the guest has not yet fetched cannot have changed, so any of its later checkpoints will do.
    pub(crate) fn read_heap_from(&self, heap: HeapSource) {
        *self.pager.heap.lock() = Some(heap);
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
        self.pager.failure.get().map_or(Death::Other(ending), |failure| Death::NoHeap(failure.to_string()))
    }
}

/// Answers the guest's faults until it goes, or the store fails.
fn serve_pages(mut socket: &UnixStream, pager: &Pager) -> io::Result<()> {
    let mut replies = BufWriter::with_capacity(CHUNK_BYTES + 8, socket);
    loop {
        let mut request = [0; 8];
        cellkeep_process::wait_until_readable(socket);
        socket.read_exact(&mut request)?;
        Point::ChunksAsked.reach();
        let mut sent = Ok(());
        let mut send = |chunk: u32, bytes: &[u8]| {
            if sent.is_ok() {
                sent = replies.write_all(&chunk.to_le_bytes()).and_then(|()| replies.write_all(bytes));
            }
        };
        let mut heap = pager.heap.lock().take();
        if let Some(HeapSource { reader, checkpoint }) = &mut heap
            && let Err(error) = reader.read(**checkpoint, paging::Request::from_bytes(request).0, &mut send)
        {
            pager.failure.get_or_init(|| error);
            return Ok(());
        }
        if let Some(heap) = heap {
            pager.heap.lock().get_or_insert(heap);
        }
        send(paging::END, &[]);
        sent.and_then(|()| replies.flush())?;
    }
}
