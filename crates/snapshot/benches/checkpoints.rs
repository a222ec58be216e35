//! Committing a few changed pages and reading a chunk, in a small store and in a large one.

use std::sync::Arc;

use cellkeep_snapshot::disk::RealDisk;
use cellkeep_snapshot::{CHUNK_BYTES, CheckpointStore, LogStore, PAGE_BYTES};
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for chunks in [64, 6400] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut store = LogStore::open(Arc::new(RealDisk), folder.path()).unwrap();
        let mut bytes: Vec<u8> = (0..CHUNK_BYTES as u64 / 8).flat_map(|word| (word * 48).to_le_bytes()).collect();
        (0..chunks).for_each(|chunk| store.stage_pages(chunk, u64::MAX, &bytes));
        store.commit(None).unwrap();

        criterion.bench_function(&format!("checkpoint/commit_8_pages/{chunks}_chunks"), |bencher| {
            bencher.iter(|| {
                bytes[0] = bytes[0].wrapping_add(1);
                (0..8).for_each(|step| store.stage_pages(step * chunks / 8, 1, &bytes[..PAGE_BYTES]));
                store.commit(None).unwrap();
            });
        });
        let mut reader = store.chunk_reader();
        criterion.bench_function(&format!("checkpoint/read_a_chunk/{chunks}_chunks"), |bencher| {
            bencher.iter(|| {
                reader.read(store.current(), 3..4, &mut |_, chunk| assert_eq!(chunk.len(), CHUNK_BYTES)).unwrap()
            });
        });
    }
}
