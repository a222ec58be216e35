//! The memory limit, and the pace of the cycle collector.
//!
//! QuickJS cannot collect inside `malloc`, so a hard limit would let garbage fail a cell. This
//! limit is soft: passing it asks for a collection, and only what survives counts against it.
//! Allocations fail outright only at twice the limit.

use std::cell::Cell;

use rquickjs::qjs;

use super::{HEADER, ROOTS};

/// The least growth between two collections.
const LEAST_GROWTH_BYTES: usize = 4 << 20;

/// What a cell may add to a pad that is already over its limit, so that it can drop the culprit.
const RESERVE_BYTES: usize = 1 << 20;

/// The part of the meter that is saved with the heap.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub(super) struct Readings {
    used_bytes: usize,
    /// What survived the last collection.
    live_bytes: usize,
    /// Whether the last collection found little to free.
    was_futile: bool,
}

#[derive(Debug, Clone, Copy)]
struct Budget {
    limit_bytes: usize,
    refusal_bytes: usize,
    /// What was in use when a collection was asked for, if it has not yet been seen to happen.
    asked_at_bytes: Option<usize>,
    exhausted: bool,
    refused: bool,
}

thread_local! {
    static BUDGET: Cell<Budget> = const {
        Cell::new(Budget { limit_bytes: usize::MAX, refusal_bytes: usize::MAX, asked_at_bytes: None, exhausted: false, refused: false })
    };
}

fn readings() -> Readings {
    // SAFETY: the heap is mapped, and only this thread uses it.
    unsafe { (*HEADER).meter }
}

fn set_readings(readings: Readings) {
    // SAFETY: the heap is mapped, and only this thread uses it.
    unsafe { (*HEADER).meter = readings };
}

/// QuickJS's threshold is only a switch here: 0 collects at the next new object, and the maximum never does.
fn set_collector_switch(on: bool) {
    // SAFETY: the runtime is null while it is being made, and valid after that. This only stores a number.
    unsafe {
        if !(*ROOTS).runtime.is_null() {
            qjs::JS_SetGCThreshold((*ROOTS).runtime, if on { 0 } else { qjs::size_t::MAX });
        }
    }
}

pub(super) fn add(bytes: isize) {
    let readings = readings();
    set_readings(Readings { used_bytes: readings.used_bytes.wrapping_add_signed(bytes), ..readings });
}

/// Whether that many more bytes may be allocated.
pub(super) fn admit(bytes: usize) -> bool {
    notice_collection();
    let (readings, mut budget) = (readings(), BUDGET.get());
    let wanted = readings.used_bytes.saturating_add(bytes);
    let admitted = bytes <= budget.limit_bytes && wanted <= budget.refusal_bytes;
    budget.refused |= !admitted;
    if admitted && wanted > next_collection_bytes(readings, budget) && !budget.exhausted {
        budget.asked_at_bytes = Some(wanted);
        set_collector_switch(true);
    }
    BUDGET.set(budget);
    admitted
}

/// A collection touches the whole heap, so it waits until the heap has doubled, or longer after a futile one.
fn next_collection_bytes(readings: Readings, budget: Budget) -> usize {
    let live = readings.live_bytes;
    let paced = live + (live * if readings.was_futile { 3 } else { 1 }).max(LEAST_GROWTH_BYTES);
    paced.min(budget.limit_bytes.max(live + budget.limit_bytes / 16))
}

/// QuickJS raises its threshold after each collection that it starts, which is how one is seen.
fn notice_collection() {
    // SAFETY: a collection is asked for only once the runtime exists. This only loads a number.
    if BUDGET.get().asked_at_bytes.is_some() && unsafe { qjs::JS_GetGCThreshold((*ROOTS).runtime) } != 0 {
        record_collection();
    }
}

fn record_collection() {
    let (used_bytes, budget) = (readings().used_bytes, BUDGET.get());
    let was_futile = budget.asked_at_bytes.is_some_and(|before| used_bytes > before / 8 * 7);
    set_readings(Readings { used_bytes, live_bytes: used_bytes, was_futile });
    BUDGET.set(Budget { asked_at_bytes: None, exhausted: used_bytes > budget.limit_bytes, ..budget });
    set_collector_switch(false);
}

/// Starts a new budget, as for a new cell.
pub(crate) fn set_limit(bytes: u64) {
    notice_collection();
    let (bytes, readings) = (usize::try_from(bytes).unwrap_or(usize::MAX), readings());
    let least = readings.used_bytes + RESERVE_BYTES;
    // What has been freed since the last collection is no longer a reason to put off the next.
    set_readings(Readings { live_bytes: readings.live_bytes.min(readings.used_bytes), ..readings });
    BUDGET.set(Budget {
        limit_bytes: bytes.max(least),
        refusal_bytes: bytes.saturating_mul(2).max(least + RESERVE_BYTES),
        asked_at_bytes: None,
        exhausted: false,
        refused: false,
    });
    set_collector_switch(false);
}

/// Whether live values are over the limit. It collects first if that is needed to know, so call
/// it only where QuickJS could make an object.
pub(crate) fn is_exhausted() -> bool {
    notice_collection();
    let budget = BUDGET.get();
    if !budget.exhausted && budget.asked_at_bytes.is_some() && readings().used_bytes > budget.limit_bytes {
        // SAFETY: the runtime is valid, and the caller is at a point where QuickJS itself may collect.
        unsafe { qjs::JS_RunGC((*ROOTS).runtime) };
        record_collection();
    }
    BUDGET.get().exhausted
}

/// What is allocated now, garbage included.
pub(crate) fn used_bytes() -> usize {
    readings().used_bytes
}

/// Whether an allocation has failed under this budget.
pub(crate) fn has_refused() -> bool {
    BUDGET.get().refused
}
