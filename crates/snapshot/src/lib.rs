#![doc = include_str!("../README.md")]

mod checkpoint;

pub use crate::checkpoint::{
    CHUNK_BYTES, Checkpoint, CheckpointStore, ChunkReader, Compaction, Findings, LogStore, PAGE_BYTES, StoreReader,
    Table, Usage,
};
