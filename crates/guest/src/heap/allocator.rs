//! QuickJS's `malloc`: dlmalloc, with its state and its memory in the heap.
//!
//! QuickJS pools small blocks itself, so most calls here are for 4 KiB or more.

use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use cellkeep_protocol::paging::CHUNK_BYTES;
use rquickjs::qjs::{JSMallocFunctions, size_t};

use super::{
    BASE, CHUNKS, FIRST_HUGE_CHUNK, HEADER, HUGE_PAGE_CHUNKS, chunk_address, chunks, meter, prefault, top_chunk,
};

pub(crate) static MALLOC_FUNCTIONS: JSMallocFunctions = JSMallocFunctions {
    js_calloc: Some(calloc),
    js_malloc: Some(malloc),
    js_free: Some(free),
    js_realloc: Some(realloc),
    js_malloc_usable_size: Some(usable_size),
};

/// Each block starts with its size, in as many bytes as keep the rest aligned.
const PREFIX_BYTES: usize = 16;

/// dlmalloc merges free neighbours at once and keeps its links at the ends of what is free, so all
/// that it needs lies within this distance of a live block.
const BOOKKEEPING_BYTES: usize = 256;

/// Gives dlmalloc the next chunks of the heap, and never takes them back.
#[derive(Debug)]
pub(super) struct Growth;

// SAFETY: each region is writable, holds zeros, and is given out once.
unsafe impl dlmalloc::Allocator for Growth {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let start = top_chunk();
        let mut end = start + size.div_ceil(CHUNK_BYTES);
        if end > FIRST_HUGE_CHUNK {
            end = end.next_multiple_of(HUGE_PAGE_CHUNKS);
        }
        if end >= CHUNKS || chunks::open_empty(start..end).is_err() {
            return (null_mut(), 0, 0);
        }
        // SAFETY: the heap is mapped, and dlmalloc's borrow of the header does not cover this field.
        unsafe { (*HEADER).top_chunk = end };
        if end > FIRST_HUGE_CHUNK {
            prefault::ahead_of(end);
        }
        (chunk_address(start).cast(), (end - start) * CHUNK_BYTES, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        CHUNK_BYTES
    }
}

fn chunks_used_by(block: *mut u8, size: usize) -> RangeInclusive<usize> {
    let offset = block as usize - BASE;
    (offset - BOOKKEEPING_BYTES) / CHUNK_BYTES..=(offset + size + BOOKKEEPING_BYTES) / CHUNK_BYTES
}

/// Counts a block of `size` bytes in, and returns the part that is QuickJS's.
///
/// # Safety
/// `block` is null or has just come from dlmalloc with that size.
unsafe fn hand_out(block: *mut u8, size: usize) -> *mut c_void {
    if block.is_null() {
        return null_mut();
    }
    meter::add(size as isize);
    // SAFETY: the caller's promise. The heap is mapped, and only this thread uses it.
    unsafe {
        chunks_used_by(block, size).for_each(|chunk| (*HEADER).users[chunk] += 1);
        block.cast::<usize>().write(size);
        block.add(PREFIX_BYTES).cast()
    }
}

fn take_back(block: *mut u8, size: usize) {
    meter::add(-(size as isize));
    for chunk in chunks_used_by(block, size) {
        // SAFETY: the heap is mapped, and only this thread uses it.
        let users = unsafe { &mut (*HEADER).users[chunk] };
        *users -= 1;
        if *users == 0 {
            chunks::VACATED[chunk].store(true, Relaxed);
        }
    }
}

/// The block that holds `pointer`, and its size.
///
/// # Safety
/// `pointer` came from [`hand_out`] and has not been freed.
unsafe fn block_of(pointer: *const c_void) -> (*mut u8, usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let block = pointer.cast::<u8>().cast_mut().sub(PREFIX_BYTES);
        (block, block.cast::<usize>().read())
    }
}

unsafe extern "C" fn malloc(opaque: *mut c_void, size: size_t) -> *mut c_void {
    // SAFETY: `realloc` takes a null pointer.
    unsafe { realloc(opaque, null_mut(), size) }
}

unsafe extern "C" fn calloc(opaque: *mut c_void, count: size_t, size: size_t) -> *mut c_void {
    let size = count.saturating_mul(size);
    // SAFETY: what `malloc` returns is null or has that size.
    unsafe {
        let pointer = malloc(opaque, size);
        if !pointer.is_null() {
            pointer.write_bytes(0, size as usize);
        }
        pointer
    }
}

unsafe extern "C" fn realloc(_: *mut c_void, pointer: *mut c_void, size: size_t) -> *mut c_void {
    let size = (size as usize).saturating_add(PREFIX_BYTES);
    // SAFETY: QuickJS passes null or a live allocation, from the one thread that uses the heap.
    unsafe {
        let (old_block, old_size) = if pointer.is_null() { (null_mut(), 0) } else { block_of(pointer) };
        if size > old_size && !meter::admit(size - old_size) {
            return null_mut();
        }
        let moved = hand_out((*HEADER).allocator.c_realloc(old_block, size), size);
        if !moved.is_null() && !pointer.is_null() {
            take_back(old_block, old_size);
        }
        moved
    }
}

unsafe extern "C" fn free(_: *mut c_void, pointer: *mut c_void) {
    if !pointer.is_null() {
        // SAFETY: QuickJS passes a live allocation, from the one thread that uses the heap.
        unsafe {
            let (block, size) = block_of(pointer);
            (*HEADER).allocator.c_free(block);
            take_back(block, size);
        }
    }
}

unsafe extern "C" fn usable_size(pointer: *const c_void) -> size_t {
    // SAFETY: QuickJS passes null or a live allocation.
    if pointer.is_null() { 0 } else { (unsafe { block_of(pointer) }.1 - PREFIX_BYTES) as size_t }
}
