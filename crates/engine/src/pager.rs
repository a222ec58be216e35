//! The thread that answers a guest's faults, as [`cellkeep_protocol::paging`] describes.

use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};

use cellkeep_disk::LogError;
use cellkeep_faults::Point;
use cellkeep_protocol::paging::{self, CHUNK_BYTES, Request};
use cellkeep_snapshot::{Checkpoint, CheckpointStore, ChunkReader};
use parking_lot::Mutex;

const _: () =
    assert!(CHUNK_BYTES == cellkeep_snapshot::CHUNK_BYTES && paging::PAGE_BYTES == cellkeep_snapshot::PAGE_BYTES);

/// A guest that asks for this many chunks at once is scanning.
const SCAN_CHUNKS: usize = 32;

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

/// What the engine shares with the thread.
#[derive(Debug)]
pub(crate) struct Pager {
    /// Empty while the thread is reading from it.
    heap: Mutex<Option<HeapSource>>,
    failure: OnceLock<LogError>,
}

impl Pager {
    /// Answers on `socket` until the guest goes, or the store fails.
    pub(crate) fn start(socket: UnixStream, heap: Option<HeapSource>) -> io::Result<Arc<Self>> {
        let pager = Arc::new(Self { heap: Mutex::new(heap), failure: OnceLock::new() });
        let serving = pager.clone();
        std::thread::Builder::new().name("pager".into()).spawn(move || serving.serve(&socket))?;
        Ok(pager)
    }

    /// A chunk that the guest has not yet fetched cannot have changed, so any of its later checkpoints will do.
    pub(crate) fn read_from(&self, heap: HeapSource) {
        *self.heap.lock() = Some(heap);
    }

    /// Why a chunk that the guest needed could not be read.
    pub(crate) fn failure(&self) -> Option<&LogError> {
        self.failure.get()
    }

    /// Whatever is read before it is asked for may fail in silence: it fails again if it is needed.
    fn serve(&self, mut socket: &UnixStream) -> io::Result<()> {
        // The store keeps these decoded, and the guest is still starting.
        let _ = self.reply(paging::FIRST_WANTED, &mut io::sink());
        let (mut previous, mut foreseen, mut foreseen_reply) = (0..0, None, Vec::new());
        loop {
            let mut request = [0; 8];
            cellkeep_process::wait_until_readable(socket);
            socket.read_exact(&mut request)?;
            Point::ChunksAsked.reach();
            let Request(wanted) = Request::from_bytes(request);
            if foreseen.as_ref() == Some(&wanted) {
                socket.write_all(&foreseen_reply)?;
            } else {
                match self.reply(wanted.clone(), &mut BufWriter::with_capacity(CHUNK_BYTES, socket)) {
                    Ok(sent) => sent?,
                    Err(error) => {
                        self.failure.get_or_init(|| error);
                        return Ok(());
                    }
                }
            }
            if let Some(next) = next_in_scan(&previous, &wanted) {
                foreseen_reply.clear();
                foreseen = self.reply(next.clone(), &mut foreseen_reply).is_ok().then_some(next);
                previous = wanted;
            }
        }
    }

    /// Writes the whole reply to a request. The outer error is the store's.
    fn reply(&self, wanted: Range<u32>, out: &mut impl Write) -> Result<io::Result<()>, LogError> {
        let mut sent = Ok(());
        let mut send = |chunk: u32, bytes: &[u8]| {
            if sent.is_ok() {
                sent = out.write_all(&chunk.to_le_bytes()).and_then(|()| out.write_all(bytes));
            }
        };
        let heap = self.heap.lock().take();
        if let Some(mut heap) = heap {
            let read = heap.reader.read(*heap.checkpoint, wanted, &mut send);
            self.heap.lock().get_or_insert(heap);
            read?;
        }
        send(paging::END, &[]);
        Ok(sent.and_then(|()| out.flush()))
    }
}

/// What a scan will want after `latest`, which is decoded while the guest works through that.
fn next_in_scan(previous: &Range<u32>, latest: &Range<u32>) -> Option<Range<u32>> {
    let length = Some(latest.end.checked_sub(latest.start)?).filter(|&length| length as usize >= SCAN_CHUNKS)?;
    if latest.end == previous.start {
        Some(latest.start.checked_sub(length)?..latest.start)
    } else {
        Some(latest.end..latest.end.checked_add(length)?)
    }
}
