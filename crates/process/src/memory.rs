//! The C allocator's settings.

use std::hint::black_box;

/// Has all threads allocate from one arena. Call it before starting any.
///
/// glibc gives a new thread whichever arena is free, and each arena keeps the most that was ever used in
/// it. So a process that starts short-lived threads grows in steps, for as long as it has arenas to fill.
pub fn use_one_malloc_arena() {
    #[cfg(target_env = "gnu")]
    // SAFETY: this only stores a number.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Has the kernel supply that much memory to the allocator now, on a thread that has nothing else to do,
/// so that the threads which soon need it take no page faults.
pub fn prefault_malloc(bytes: usize) {
    // glibc maps a large block by itself, and unmaps it when it is freed. It keeps later ones up to that size.
    drop(black_box(Vec::<u8>::with_capacity(2 * bytes)));
    drop(black_box(vec![1u8; bytes]));
}
