//! The checkpoint store against a plain copy of the memory.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, LogError, SimulatedDisk};
use cellkeep_snapshot::{CHUNK_BYTES, Checkpoint, CheckpointStore, LogStore, PAGE_BYTES, Table};
use fastrand::Rng;

const STEP: Table = Table(0);
const CHUNKS: [u32; 4] = [0, 1, 17, 70_000];

type Memory = BTreeMap<u32, Vec<u8>>;

fn open(disk: &SimulatedDisk) -> LogStore {
    LogStore::open(Arc::new(disk.clone()), Path::new("/state")).unwrap()
}

fn read(store: &LogStore, checkpoint: Checkpoint) -> Result<Memory, LogError> {
    let mut memory = Memory::new();
    store
        .chunk_reader()
        .read(checkpoint, 0..u32::MAX, &mut |chunk, bytes| drop(memory.insert(chunk, bytes.to_vec())))?;
    Ok(memory)
}

fn stage_random_changes(store: &mut LogStore, memory: &mut Memory, rng: &mut Rng) {
    for _ in 0..3 {
        let chunk = CHUNKS[rng.usize(..CHUNKS.len())];
        if rng.u8(..100) == 0 {
            memory.remove(&chunk);
            store.stage_release(chunk);
            continue;
        }
        let index = rng.usize(..16);
        let page = &mut memory.entry(chunk).or_insert_with(|| vec![0; CHUNK_BYTES])[index * PAGE_BYTES..][..PAGE_BYTES];
        let length = if rng.u8(..10) == 0 { PAGE_BYTES } else { 8 };
        rng.fill(&mut page[..length]);
        store.stage_pages(chunk, 1 << index, page);
    }
}

/// Commits steps and returns the memory after each, with whether that commit was acknowledged.
fn workload(disk: &SimulatedDisk, steps: u64) -> Vec<(Memory, bool)> {
    let (mut store, mut rng, mut committed) = (open(disk), Rng::with_seed(7), Memory::new());
    let step = |step: u64| {
        let mut memory = committed.clone();
        stage_random_changes(&mut store, &mut memory, &mut rng);
        store.put(STEP, step << 20, Some(step.to_le_bytes().to_vec()));
        let _ = store.write_tables();
        let acknowledged = store.commit(Some(step)).is_ok();
        if acknowledged {
            committed.clone_from(&memory);
        }
        (memory, acknowledged)
    };
    (0..steps).map(step).collect()
}

fn check(disk: &SimulatedDisk, steps: &[(Memory, bool)], case: &str) {
    let mut store = open(disk);
    assert_eq!(store.damage(), None, "{case}");
    let mut newest = Checkpoint::default();
    for ((memory, acknowledged), step) in steps.iter().zip(0u64..) {
        let checkpoint = store.labelled(step).unwrap();
        assert!(checkpoint.is_some() || !acknowledged, "{case}: step {step} is lost");
        if let Some(checkpoint) = checkpoint {
            assert!(read(&store, checkpoint).unwrap() == *memory, "{case}: step {step} differs");
            assert_eq!(store.get(STEP, step << 20).unwrap().unwrap(), step.to_le_bytes(), "{case}");
            newest = checkpoint;
        }
    }
    assert_eq!(store.current(), newest, "{case}");
}

#[test]
fn every_checkpoint_of_a_long_run_reads_back() {
    let disk = SimulatedDisk::new();
    let steps = workload(&disk, 300);
    check(&disk, &steps, "no fault");
    assert_eq!(open(&disk).keys(STEP, 1..3 << 20).unwrap(), [1 << 20, 2 << 20]);
}

#[test]
fn no_power_cut_or_failure_loses_an_acknowledged_commit() {
    let clean = SimulatedDisk::new();
    workload(&clean, 5);
    for operation in 0..clean.operations() {
        let (cut, full) = (SimulatedDisk::new(), SimulatedDisk::new());
        cut.cut_power_at(operation);
        full.fail(operation..operation + 1, ErrorKind::StorageFull);
        for (disk, fault) in [(cut, "cut"), (full, "full")] {
            let steps = workload(&disk, 5);
            (0..4).for_each(|seed| check(&disk.restart(seed), &steps, &format!("{fault} at {operation}, seed {seed}")));
        }
    }
}

#[test]
fn a_flipped_bit_gives_the_right_memory_or_an_error() {
    let (mut found, path) = (0, Path::new("/state/00000001.log"));
    for offset in (36..9000).step_by(23) {
        let disk = SimulatedDisk::new();
        let steps = workload(&disk, 3);
        let (file, mut byte) = (disk.open(path).unwrap(), [0]);
        file.read_at(&mut byte, offset).unwrap();
        file.write_at(&[byte[0] ^ 1], offset).unwrap();
        let store = open(&disk);
        match read(&store, store.current()) {
            Ok(memory) if store.damage().is_none() => assert!(memory == steps[2].0, "offset {offset}"),
            Ok(_) | Err(LogError::Damaged(_)) => found += 1,
            Err(error) => panic!("offset {offset}: {error}"),
        }
    }
    assert!(found > 0);
}
