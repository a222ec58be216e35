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
pub(super) const LEAD_CHUNKS: usize = 16 * HUGE_PAGE_CHUNKS;

thread_local! {
    static REQUESTS: OnceCell<Option<Sender<Range<usize>>>> = const { OnceCell::new() };
}

/// Call this when the heap has grown to `top`.
pub(super) fn ahead_of(top: usize) {
    let lead = top..(top + LEAD_CHUNKS.min(top / 4).next_multiple_of(HUGE_PAGE_CHUNKS)).min(CHUNKS);
    // Opening chunks waits for any page that is being prepared, so it is done for half of the lead at least.
    let mut near = lead.clone().take(lead.len().div_ceil(2));
    let fresh = near.find(|&chunk| !chunks::is(chunk, State::Touched)).map(|start| start..lead.end);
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
        let mut left = 0..0;
        loop {
            // If it has fallen behind, it leaves the earlier ranges to the heap's own thread.
            left = requests.try_iter().last().unwrap_or(left);
            if left.is_empty() {
                let Ok(range) = requests.recv() else { return };
                left = range;
            }
            // From the far end, so that the two threads meet and do not prepare the same pages.
            let start = ((left.end - 1) / HUGE_PAGE_CHUNKS * HUGE_PAGE_CHUNKS).max(left.start);
            // SAFETY: this changes no content, and only fails if the range is no longer writable.
            let _ =
                unsafe { madvise(chunk_address(start), (left.end - start) * CHUNK_BYTES, Advice::LinuxPopulateWrite) };
            left.end = start;
        }
    };
    std::thread::Builder::new().name("prefault".into()).spawn(populate).ok().map(|_| sender)
}
