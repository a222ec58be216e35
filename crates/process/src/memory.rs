//! The C allocator's settings.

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
