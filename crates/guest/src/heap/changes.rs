//! Finding the pages that differ from the last confirmed save.

use std::collections::BTreeSet;
use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use cellkeep_faults::{Bug, Point};
use cellkeep_protocol::Pages;
use cellkeep_protocol::paging::CHUNK_BYTES;
use rustix::mm::{Advice, madvise};

use super::chunks::{self, PAGES_IN_CHUNK, State};
use super::prefault::LEAD_CHUNKS;
use super::{CHUNKS, FIRST_ALLOCATED_CHUNK, HEADER, chunk_address, top_chunk};

/// When a save finds no more touched chunks than this, they stay writable. The next cell will most likely
/// touch them again, and hashing a chunk costs less than protecting it and taking the fault.
const MOST_KEPT_OPEN: usize = 64;

/// Once in this many saves, those that have not changed are protected anyway, in case they are no longer in use.
const SAVES_KEPT_OPEN: u32 = 16;

/// Proof that the heap is mapped, and the state of a save. No JavaScript may run during one.
#[derive(Debug)]
pub(crate) struct ChangeTracker {
    /// Chunks that were emptied since the last confirmed save.
    released: BTreeSet<u32>,
    /// The new hashes of the chunks that this save has sent.
    sent: Vec<(usize, [u64; PAGES_IN_CHUNK])>,
    saves: u32,
    this_thread_only: PhantomData<*const ()>,
}

impl ChangeTracker {
    pub(super) fn new() -> Self {
        Self { released: BTreeSet::new(), sent: Vec::new(), saves: 0, this_thread_only: PhantomData }
    }

    /// Gives the memory of free chunks back to the system, and lists those that the store may still hold.
    pub(crate) fn release_free_chunks(&mut self) -> io::Result<Vec<u32>> {
        let is_free = |&chunk: &usize| {
            let vacated = chunks::VACATED[chunk].load(Relaxed);
            if vacated {
                chunks::VACATED[chunk].store(false, Relaxed);
            }
            // SAFETY: the heap is mapped, and only this thread uses it.
            (vacated || chunks::is(chunk, State::Touched)) && unsafe { (*HEADER).users[chunk] } == 0
        };
        for run in runs((FIRST_ALLOCATED_CHUNK..CHUNKS.min(top_chunk() + LEAD_CHUNKS)).filter(is_free)) {
            chunks::set(run.clone(), State::Clean)?;
            // SAFETY: no allocation reaches into these chunks, so nothing depends on their content.
            unsafe { madvise(chunk_address(run.start), run.len() * CHUNK_BYTES, Advice::LinuxDontNeed) }?;
            run.clone().flat_map(chunks::baseline).for_each(|hash| hash.store(0, Relaxed));
            self.released.extend(run.map(|chunk| chunk as u32));
        }
        Ok(self.released.iter().copied().collect())
    }

    /// The changed pages. A touched page may be unchanged, since reading an object only bumps its
    /// reference count for a while.
    pub(crate) fn changed_pages(&mut self) -> impl Iterator<Item = Pages> {
        touched().filter_map(|chunk| {
            let (mut changed, mut hashes) =
                (Pages { chunk: chunk as u32, mask: 0, bytes: Vec::new() }, [0; PAGES_IN_CHUNK]);
            let baseline = chunks::baseline(chunk);
            // SAFETY: the chunk is not absent, and no JavaScript runs during a save.
            for (index, page) in unsafe { chunks::pages(chunk) }.enumerate() {
                hashes[index] = chunks::page_hash(page);
                let is_missed = Bug::MissTouchedPage.is_planted() && index % 16 == 15;
                if hashes[index] != baseline[index].load(Relaxed) && !is_missed {
                    changed.mask |= 1 << index;
                    changed.bytes.extend_from_slice(page);
                }
            }
            (changed.mask != 0).then(|| {
                self.sent.push((chunk, hashes));
                Point::SaveBegun.reach();
                changed
            })
        })
    }

    /// Ends the save. The baseline moves only if it was committed, so the save after a failed one leaves nothing out.
    pub(crate) fn confirm(&mut self, committed: bool) -> io::Result<()> {
        let sent = std::mem::take(&mut self.sent);
        if !committed {
            return Ok(());
        }
        Point::CommitConfirmed.reach();
        self.released.clear();
        for (chunk, hashes) in &sent {
            chunks::baseline(*chunk).iter().zip(hashes).for_each(|(baseline, &hash)| baseline.store(hash, Relaxed));
        }
        self.saves = (self.saves + 1) % SAVES_KEPT_OPEN;
        if self.saves != 0 && touched().nth(MOST_KEPT_OPEN).is_none() {
            return Ok(());
        }
        let stays_open = |chunk| sent.len() <= MOST_KEPT_OPEN && sent.iter().any(|&(changed, _)| changed == chunk);
        for run in runs(touched().filter(|&chunk| !stays_open(chunk))) {
            chunks::set(run, State::Clean)?;
        }
        Ok(())
    }
}

fn touched() -> impl Iterator<Item = usize> {
    (0..top_chunk()).filter(|&chunk| chunks::is(chunk, State::Touched))
}

/// Rising numbers, as ranges.
fn runs(numbers: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for number in numbers {
        match runs.last_mut() {
            Some(run) if run.end == number => run.end += 1,
            _ => runs.push(number..number + 1),
        }
    }
    runs
}
