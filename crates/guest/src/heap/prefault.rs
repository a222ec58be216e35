//! Has the kernel prepare the pages that a growing heap will need next, on a spare core. Zeroing
//! fresh pages otherwise takes as long as filling them.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::mpsc::{self, Sender};

use cellkeep_protocol::paging::CHUNK_BYTES;
use rustix::mm::{Advice, madvise};

use super::chunks::{self, State};
use super::{CHUNKS, HUGE_PAGE_CHUNKS, chunk_address};

/// How far past the top of the heap chunks may be open.
pub(super) const LEAD_CHUNKS: usize = 8 * HUGE_PAGE_CHUNKS;

thread_local! {
    static REQUESTS: OnceCell<Option<Sender<Range<usize>>>> = const { OnceCell::new() };
}

/// Call this when the heap has grown to `top`.
pub(super) fn ahead_of(top: usize) {
    let lead = top..(top + LEAD_CHUNKS.min(top / 4).next_multiple_of(HUGE_PAGE_CHUNKS)).min(CHUNKS);
    let fresh = lead.clone().find(|&chunk| !chunks::is(chunk, State::Touched)).map(|start| start..lead.end);
    REQUESTS.with(|requests| {
        if let Some((fresh, requests)) = fresh.zip(requests.get_or_init(start).as_ref())
            && chunks::open_empty(fresh.clone()).is_ok()
        {
            let _ = requests.send(fresh);
        }
    });
}

fn start() -> Option<Sender<Range<usize>>> {
    std::thread::available_parallelism().ok().filter(|cores| cores.get() > 1)?;
    let (sender, requests) = mpsc::channel::<Range<usize>>();
    let populate = move || {
        while let Ok(first) = requests.recv() {
            // If it has fallen behind, it leaves the earlier ranges to the heap's own thread.
            let range = requests.try_iter().last().unwrap_or(first);
            // SAFETY: this changes no content, and only fails if the range is no longer writable.
            let _ =
                unsafe { madvise(chunk_address(range.start), range.len() * CHUNK_BYTES, Advice::LinuxPopulateWrite) };
        }
    };
    std::thread::Builder::new().name("prefault".into()).spawn(populate).ok().map(|_| sender)
}
