//! The chunks that stay decoded. Most cells change the same few, and the first save after a wake
//! changes those that were just read, so the writer and its readers share them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::blob::BlobRef;
use super::chunk::Version;

/// A small cell changes about a dozen chunks of a new heap, and about 30 of a well-used one.
pub(super) const MOST_CHUNKS: usize = 64;

/// Reading fills only this much, so that a scan does not cost a small pad the memory of all of it.
const MOST_FILLED_BY_READS: usize = 32;

/// The latest is first. Clones share their chunks, and none holds the lock while it waits for anything.
#[derive(Debug, Clone, Default)]
pub(super) struct Recent(Arc<Mutex<VecDeque<Arc<Version>>>>);

impl Recent {
    pub(super) fn get(&self, blob: BlobRef) -> Option<Arc<Version>> {
        self.lock().iter().find(|version| version.blob() == Some(blob)).cloned()
    }

    /// Removes a version, so that it can be changed.
    pub(super) fn take(&self, blob: BlobRef) -> Option<Version> {
        let mut versions = self.lock();
        let index = versions.iter().position(|version| version.blob() == Some(blob))?;
        versions.remove(index).map(Arc::unwrap_or_clone)
    }

    /// Keeps a version that was just written, in place of the oldest.
    pub(super) fn keep(&self, version: Version) {
        let mut versions = self.lock();
        versions.truncate(MOST_CHUNKS - 1);
        versions.push_front(Arc::new(version));
    }

    /// Keeps a version that was just read, unless there is no room: a scan must not push out the rest.
    pub(super) fn offer(&self, version: Version) -> Option<Version> {
        let mut versions = self.lock();
        if versions.len() >= MOST_FILLED_BY_READS {
            return Some(version);
        }
        versions.push_back(Arc::new(version));
        None
    }

    pub(super) fn clear(&self) {
        self.lock().clear();
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Arc<Version>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
