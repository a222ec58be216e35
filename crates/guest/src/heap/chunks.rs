//! What this process knows of each chunk. It is all in statics, for the fault handler's sake, and
//! costs memory only where it is used.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use cellkeep_protocol::paging::{CHUNK_BYTES, PAGE_BYTES};
use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect};
use twox_hash::XxHash3_64;

use super::{CHUNKS, chunk_address};

pub(super) const PAGES_IN_CHUNK: usize = CHUNK_BYTES / PAGE_BYTES;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// Not yet fetched, and neither readable nor writable.
    Absent,
    /// Equal to its baseline, and read-only.
    Clean,
    /// Writable, so it may differ from its baseline.
    Touched,
}

static STATES: [AtomicU8; CHUNKS] = [const { AtomicU8::new(State::Absent as u8) }; CHUNKS];

/// Whether a chunk's last allocation has been freed since the last save.
pub(super) static VACATED: [AtomicBool; CHUNKS] = [const { AtomicBool::new(false) }; CHUNKS];

/// The [`page_hash`] of what the store holds, for each page that is not absent. As a plain static, its
/// whole size would count against the memory that the system lets a process have.
static BASELINE: OnceLock<&[[AtomicU64; PAGES_IN_CHUNK]]> = OnceLock::new();

/// The hash of a page of zeros. A test holds it to that.
const ZEROS_HASH: u64 = 0xDE5F_15AB_6DAF_7941;

/// A hash that is 0 for a page of zeros, so that an untouched baseline describes empty memory.
pub(super) fn page_hash(page: &[u8]) -> u64 {
    XxHash3_64::oneshot(page) ^ ZEROS_HASH
}

pub(super) fn map_baseline() -> rustix::io::Result<()> {
    let (bytes, access) = (CHUNKS * PAGES_IN_CHUNK * size_of::<AtomicU64>(), ProtFlags::READ | ProtFlags::WRITE);
    // SAFETY: the mapping is new, aligned, full of zeros and never unmapped.
    let baseline = unsafe {
        let start = mmap_anonymous(std::ptr::null_mut(), bytes, access, MapFlags::PRIVATE | MapFlags::NORESERVE)?;
        std::slice::from_raw_parts(start.cast(), CHUNKS)
    };
    BASELINE.get_or_init(|| baseline);
    Ok(())
}

pub(super) fn baseline(chunk: usize) -> &'static [AtomicU64] {
    &BASELINE.get().expect("it is mapped with the heap")[chunk]
}

pub(super) fn is(chunk: usize, state: State) -> bool {
    STATES.get(chunk).is_some_and(|known| known.load(Relaxed) == state as u8)
}

/// Makes chunks clean or touched.
pub(super) fn set(chunks: Range<usize>, state: State) -> rustix::io::Result<()> {
    let access = if state == State::Touched { MprotectFlags::READ | MprotectFlags::WRITE } else { MprotectFlags::READ };
    let states = &STATES[chunks.clone()];
    // SAFETY: the range is inside the heap's mapping, and the fault handler undoes any protection that gets in the way.
    unsafe { mprotect(chunk_address(chunks.start), chunks.len() * CHUNK_BYTES, access) }?;
    states.iter().for_each(|known| known.store(state as u8, Relaxed));
    Ok(())
}

/// Makes chunks writable without fetching them, because the store cannot hold them yet.
pub(super) fn open_empty(chunks: Range<usize>) -> rustix::io::Result<()> {
    if chunks.clone().all(|chunk| is(chunk, State::Touched)) { Ok(()) } else { set(chunks, State::Touched) }
}

/// The pages of a chunk.
///
/// # Safety
/// The chunk must not be absent, and nothing may write to it while the pages are borrowed.
pub(super) unsafe fn pages<'a>(chunk: usize) -> impl Iterator<Item = &'a [u8]> {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(chunk_address(chunk).cast::<u8>(), CHUNK_BYTES) }.chunks(PAGE_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_of_zeros_hashes_to_zero() {
        assert_eq!(page_hash(&[0; PAGE_BYTES]), 0);
    }
}
