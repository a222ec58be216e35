//! The fault handler, which fetches absent chunks and notes writes to clean ones.
//!
//! It runs in a signal handler: it must not allocate, take a lock or touch an absent chunk.

use std::ffi::{c_int, c_void};
use std::io;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use cellkeep_protocol::paging::{self, CHUNK_BYTES};
use rustix::io::{Errno, retry_on_intr};
use rustix::mm::{Advice, madvise};
use rustix::net::{RecvFlags, SendFlags, recv, send};

use super::chunks::{self, State};
use super::{BASE, CHUNKS, HUGE_PAGE_CHUNKS, chunk_address, top_chunk};

/// Each run of chunks with one protection is a mapping, and `vm.max_map_count` allows about twice this many.
const MOST_WINDOWS: usize = 32 << 10;

/// The exit status of a guest whose heap cannot be had. The engine knows why.
const EXIT_NO_HEAP: c_int = 70;

/// The stack that Rust gives a thread for signals has little room beyond the processor's own state.
const HANDLER_STACK_BYTES: usize = 128 << 10;

static PAGER: OnceLock<OwnedFd> = OnceLock::new();
static PREVIOUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

pub(super) fn install(pager: OwnedFd) -> io::Result<()> {
    PAGER.get_or_init(|| pager);
    let stack = Box::leak(Box::new(memmap2::MmapOptions::new().len(HANDLER_STACK_BYTES).stack().map_anon()?));
    let stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
    // SAFETY: the stack is never freed, all zeros is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    let previous = unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        if libc::sigaltstack(&stack, std::ptr::null_mut()) != 0
            || libc::sigaction(libc::SIGSEGV, &action, &mut previous) != 0
        {
            return Err(io::Error::last_os_error());
        }
        previous
    };
    PREVIOUS_ACTION.get_or_init(|| previous);
    Ok(())
}

extern "C" fn on_fault(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let (address, sent_by_a_process) = unsafe { ((*info).si_addr() as usize, (*info).si_code <= 0) };
    let chunk = address.wrapping_sub(BASE) / CHUNK_BYTES;
    let outcome = if !sent_by_a_process && chunks::is(chunk, State::Absent) {
        fetch(window(chunk, State::Absent))
    } else if !sent_by_a_process && chunks::is(chunk, State::Clean) {
        chunks::set(window(chunk, State::Clean), State::Touched)
    } else {
        // SAFETY: both calls are safe in a handler. The instruction faults again, into Rust's own handler.
        unsafe {
            match PREVIOUS_ACTION.get().filter(|_| !sent_by_a_process) {
                Some(previous) => libc::sigaction(libc::SIGSEGV, previous, std::ptr::null_mut()),
                None => libc::abort(),
            };
        }
        return;
    };
    if outcome.is_err() {
        // SAFETY: `_exit` is safe in a handler.
        unsafe { libc::_exit(EXIT_NO_HEAP) }
    }
}

/// The chunks to open for a fault in `chunk`: those in the same state, inside an aligned block that
/// is as large as a touched block beside it. A scan soon takes 2 MiB at a time, and scattered reads stay cheap.
fn window(chunk: usize, state: State) -> Range<usize> {
    let heap_chunks = if chunks::is(0, State::Absent) { 0 } else { top_chunk() };
    let block = |size: usize| chunk / size * size..chunk / size * size + size;
    let all_touched = |mut range: Range<usize>| range.all(|chunk| chunks::is(chunk, State::Touched));
    let follows_touched = |&size: &usize| {
        let Range { start, end } = block(size);
        start.checked_sub(2 * size).is_some_and(|before| all_touched(before..start)) || all_touched(end..end + 2 * size)
    };
    let sizes = (1..=HUGE_PAGE_CHUNKS.ilog2()).rev().map(|power| 1 << power);
    let size = sizes.into_iter().find(follows_touched).unwrap_or(1);
    let bounds = block(size.max((heap_chunks / MOST_WINDOWS + 1).next_power_of_two()));
    let same = |&other: &usize| chunks::is(other, state);
    let start = (bounds.start..chunk).rev().take_while(same).last().unwrap_or(chunk);
    start..(chunk..bounds.end.min(CHUNKS)).take_while(same).last().unwrap_or(chunk) + 1
}

/// Fetched chunks count as touched at once: even a read of an object writes its reference count.
pub(super) fn fetch(wanted: Range<usize>) -> Result<(), Errno> {
    let pager = PAGER.get().ok_or(Errno::BADF)?;
    let request = paging::Request(wanted.start as u32..wanted.end as u32).to_bytes();
    retry_on_intr(|| send(pager, &request, SendFlags::NOSIGNAL))?;
    chunks::set(wanted.clone(), State::Touched)?;
    // SAFETY: this changes no content. It spares a fault for each page, and older kernels refuse it.
    let _ = unsafe { madvise(chunk_address(wanted.start), wanted.len() * CHUNK_BYTES, Advice::LinuxPopulateWrite) };
    cellkeep_process::wait_until_readable(pager);
    loop {
        let mut number = [0; 4];
        receive(pager, &mut number)?;
        let chunk = match u32::from_le_bytes(number) {
            paging::END => return Ok(()),
            chunk if wanted.contains(&(chunk as usize)) => chunk as usize,
            _ => return Err(Errno::PROTO),
        };
        // SAFETY: the chunk is writable, and nothing has read it, since it was absent.
        receive(pager, unsafe { std::slice::from_raw_parts_mut(chunk_address(chunk).cast(), CHUNK_BYTES) })?;
        // SAFETY: the only thread that writes to the heap is in this handler.
        for (page, baseline) in unsafe { chunks::pages(chunk) }.zip(chunks::baseline(chunk)) {
            baseline.store(chunks::page_hash(page), Relaxed);
        }
    }
}

fn receive(pager: &OwnedFd, mut buffer: &mut [u8]) -> Result<(), Errno> {
    while !buffer.is_empty() {
        match retry_on_intr(|| recv(pager, &mut *buffer, RecvFlags::WAITALL))? {
            (0, _) => return Err(Errno::PIPE),
            (count, _) => buffer = &mut buffer[count..],
        }
    }
    Ok(())
}
