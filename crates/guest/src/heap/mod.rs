//! The persistent heap: one mapping at a fixed address, which holds all of QuickJS.
//!
//! Invariant: the heap holds no live pointer to anything but itself and the executable.
//! Invariant: only the JavaScript thread reads or writes the heap, and the kernel never does, since it
//! cannot use a protected page. Bytes are copied in and out.

mod allocator;
mod changes;
mod chunks;
mod fault;
pub(crate) mod meter;
mod prefault;

use std::ffi::c_void;
use std::io;
use std::os::fd::OwnedFd;

use cellkeep_faults::Point;
use cellkeep_protocol::Start;
use cellkeep_protocol::paging::{CHUNK_BYTES, FIRST_WANTED};
use rquickjs::qjs;
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap_anonymous};

pub(crate) use self::allocator::MALLOC_FUNCTIONS;
pub(crate) use self::changes::ChangeTracker;

/// Far from where Linux puts anything itself, and inside the smallest 64-bit address space.
const BASE: usize = 0x20_0000_0000;

/// 64 GiB of address space.
const CHUNKS: usize = 1 << 20;

/// The size of a huge page, in chunks.
const HUGE_PAGE_CHUNKS: usize = 32;

/// A heap uses huge pages from this chunk on, so that a small one stays small.
const FIRST_HUGE_CHUNK: usize = 4 * HUGE_PAGE_CHUNKS;

/// Allocations start after the header.
const FIRST_ALLOCATED_CHUNK: usize = size_of::<Header>().div_ceil(CHUNK_BYTES);

/// The start of the heap. All zeros is a valid value of every field but `allocator`.
#[repr(C)]
struct Header {
    roots: Roots,
    allocator: dlmalloc::Dlmalloc<allocator::Growth>,
    /// Chunks from this one on have never been given to the allocator.
    top_chunk: usize,
    meter: meter::Readings,
    /// How many allocations reach into each chunk. A chunk with none need not be kept.
    users: [u16; CHUNKS],
}

/// What a waking guest needs to find everything else.
#[repr(C)]
pub(crate) struct Roots {
    pub(crate) runtime: *mut qjs::JSRuntime,
    pub(crate) context: *mut qjs::JSContext,
    /// The object through which Rust calls our JavaScript.
    pub(crate) entry_points: qjs::JSValue,
    /// An object that has a property for each stopped cell.
    pub(crate) stopped_cells: qjs::JSValue,
    /// The last handle id. It lives here so that no guest reuses an id that JavaScript may hold.
    pub(crate) last_handle: u64,
    pub(crate) jobs: crate::quickjs::JobRoots,
}

const HEADER: *mut Header = BASE as *mut Header;

/// Valid once [`map`] has succeeded, on the JavaScript thread.
pub(crate) const ROOTS: *mut Roots = HEADER.cast();

fn chunk_address(chunk: usize) -> *mut c_void {
    (BASE + chunk * CHUNK_BYTES) as *mut c_void
}

fn top_chunk() -> usize {
    // SAFETY: the heap is mapped, and only this thread uses it.
    unsafe { (*HEADER).top_chunk }
}

/// Maps the heap for the calling thread: empty, or fetched through `pager` as it is touched.
pub(crate) fn map(start: Start, pager: OwnedFd) -> io::Result<ChangeTracker> {
    // Only an executable that is linked at a fixed address has its code this low.
    if map as *const () as usize > u32::MAX as usize {
        return Err(io::Error::other("a guest must be linked with -no-pie"));
    }
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE | MapFlags::FIXED_NOREPLACE;
    // SAFETY: `FIXED_NOREPLACE` fails if anything is there, so a second call fails too. The advice changes no content.
    unsafe {
        mmap_anonymous(chunk_address(0), CHUNKS * CHUNK_BYTES, ProtFlags::empty(), flags)?;
        madvise(chunk_address(0), CHUNKS * CHUNK_BYTES, Advice::LinuxDontFork)?;
        // Kernels without huge pages refuse this, and are only slower.
        let _ =
            madvise(chunk_address(FIRST_HUGE_CHUNK), (CHUNKS - FIRST_HUGE_CHUNK) * CHUNK_BYTES, Advice::LinuxHugepage);
    }
    chunks::map_baseline()?;
    fault::install(pager)?;
    Point::HeapMapped.reach();
    if start == Start::Boot {
        chunks::open_empty(0..FIRST_ALLOCATED_CHUNK)?;
        // SAFETY: the header's chunks were just made writable.
        unsafe {
            (&raw mut (*HEADER).allocator).write(dlmalloc::Dlmalloc::new_with_allocator(allocator::Growth));
            (*HEADER).top_chunk = FIRST_ALLOCATED_CHUNK;
        }
    } else {
        // What a boot allocates comes first, and every cell uses nearly all of it.
        fault::fetch(0..1)?;
        fault::fetch(FIRST_ALLOCATED_CHUNK..top_chunk().min(FIRST_WANTED.end as usize))?;
    }
    Ok(ChangeTracker::new())
}
