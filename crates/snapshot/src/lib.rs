#![doc = include_str!("../README.md")]

mod checkpoint;
mod portable;

pub use cellkeep_disk as disk;

pub use crate::checkpoint::{
    CHUNK_BYTES, Checkpoint, CheckpointStore, ChunkReader, Compaction, Findings, LogStore, PAGE_BYTES, StoreReader,
    Table, Usage,
};
pub use crate::portable::{
    Caps, Loss, Origin, Part, Redactor, SigningKey, Snapshot, SnapshotError, Trimmed, can_be_secret, is_secret_name,
    secret_values,
};
