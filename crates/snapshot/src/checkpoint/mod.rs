//! The checkpoint store: immutable trees of blobs in a log, and a root record that names them.
//!
//! Nothing is replayed. Opening reads the last root, and everything else is read when it is asked
//! for, through references that carry the checksum of what they point to.

mod blob;
mod chunk;
mod compaction;
mod encoders;
mod marking;
mod reader;
mod recent;
mod root;
mod store;
mod tree;

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use cellkeep_disk::{Damage, Format, LogError};
use serde::{Deserialize, Serialize};

pub use self::compaction::{Compaction, Usage};
pub use self::reader::{Findings, StoreReader};
pub use self::store::LogStore;
use self::tree::Tree;

const FORMAT: Format = Format { name: *b"heap", version: 1 };

/// The unit in which changes arrive.
pub const PAGE_BYTES: usize = 1 << 10;

/// The unit in which memory is stored and read: 64 pages.
pub const CHUNK_BYTES: usize = 64 << 10;

/// The whole memory at one commit. It means something only to its own store and that store's forks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint(Tree);

/// Names one of the caller's maps from numbers to bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Table(pub u8);

/// Keeps checkpoints of memory, and tables that commit with them.
///
/// After an error the store is as it was at the last sync, except that changes to tables are kept
/// in memory and go out with the next write. Staged pages are dropped.
pub trait CheckpointStore: Debug + Send {
    /// A value, whether or not it has been written yet.
    fn get(&mut self, table: Table, key: u64) -> Result<Option<Vec<u8>>, LogError>;

    /// The table's keys in that range, in order.
    fn keys(&mut self, table: Table, range: Range<u64>) -> Result<Vec<u64>, LogError>;

    /// Sets or removes a value.
    fn put(&mut self, table: Table, key: u64, value: Option<Vec<u8>>);

    /// Removes all of a table's values.
    fn clear(&mut self, table: Table) -> Result<(), LogError>;

    /// Removes the labels in that range, with the next write.
    fn remove_labels(&mut self, labels: Range<u64>) -> Result<(), LogError>;

    /// Writes the tables without a sync: they survive the process, but perhaps not the power.
    fn write_tables(&mut self) -> Result<(), LogError>;

    /// Makes the tables durable. Staged pages stay staged.
    fn sync_tables(&mut self) -> Result<(), LogError>;

    /// Stages new bytes for the pages of a chunk whose bits are set in `pages`, lowest first.
    /// A failure is reported by the commit.
    ///
    /// # Panics
    /// If `bytes` is not [`PAGE_BYTES`] for each of those pages.
    fn stage_pages(&mut self, chunk: u32, pages: u64, bytes: &[u8]);

    /// Stages that a chunk is all zeros, and so needs no room.
    fn stage_release(&mut self, chunk: u32);

    /// Drops what is staged, and stages a return to an earlier checkpoint.
    fn stage_checkpoint(&mut self, checkpoint: Checkpoint);

    /// Makes what is staged the current checkpoint, durably and together with the tables, in one sync.
    fn commit(&mut self, label: Option<u64>) -> Result<(), LogError>;

    /// The checkpoint of the last commit.
    fn current(&self) -> Checkpoint;

    /// The checkpoint that was committed with that label.
    fn labelled(&mut self, label: u64) -> Result<Option<Checkpoint>, LogError>;

    /// Damage that hides the newest commit. The store then shows the newest one that is whole.
    fn damage(&self) -> Option<&Damage>;

    /// A reader of committed checkpoints, for any thread.
    fn chunk_reader(&self) -> Box<dyn ChunkReader>;

    /// The current checkpoint, which compactions keep for as long as this is held.
    fn pin_current(&self) -> Arc<Checkpoint>;

    /// Roughly how many bytes have been written or released since the last call. That much may become garbage.
    fn take_churn_bytes(&mut self) -> u64;

    /// Syncs the tables, and prepares to give back the room of all that they, the labels and the pins do not need.
    ///
    /// # Panics
    /// If anything is staged.
    fn compaction(&mut self) -> Result<Compaction, LogError>;

    /// Closes the files that are open for reading, so that those which a compaction has replaced can go.
    fn close_files(&mut self);
}

/// Reads parts of checkpoints.
pub trait ChunkReader: Debug + Send {
    /// Checks and decodes each chunk in the range, in order. Those that are left out are all zeros.
    fn read(
        &mut self,
        checkpoint: Checkpoint,
        chunks: Range<u32>,
        each: &mut dyn FnMut(u32, &[u8]),
    ) -> Result<(), LogError>;
}
