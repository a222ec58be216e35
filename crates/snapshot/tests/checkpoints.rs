//! The checkpoint store against a plain copy of the memory.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, Format, Log, LogError, SimulatedDisk};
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
        let index = rng.usize(..CHUNK_BYTES / PAGE_BYTES);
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
fn a_whole_root_with_an_impossible_tree_is_damage() {
    let disk = SimulatedDisk::new();
    let (mut log, _) =
        Log::open(Arc::new(disk.clone()), Path::new("/state"), Format { name: *b"heap", version: 1 }).unwrap();
    // An empty checkpoint of height 200, no labels and no tables.
    log.append(2, &[0, 200, 0, 0, 0]).and_then(|_| log.sync()).unwrap();
    assert!(open(&disk).damage().is_some());
}

/// Each of six commits rewrites one chunk with noise and leaves another as it is, and only the last two keep their labels.
fn store_to_compact(disk: &SimulatedDisk) -> (LogStore, Vec<(Memory, bool)>) {
    let (mut store, mut rng, mut memory, mut steps) = (open(disk), Rng::with_seed(3), Memory::new(), Vec::new());
    store.set_segment_bytes(300 << 10);
    for step in 0..6u64 {
        for chunk in (0..5).chain((step % 2 == 0).then_some(10 + step as u32)) {
            let bytes = memory.entry(chunk).or_insert_with(|| vec![0; CHUNK_BYTES]);
            rng.fill(bytes);
            store.stage_pages(chunk, u64::MAX, bytes);
        }
        store.put(STEP, step << 20, Some(step.to_le_bytes().to_vec()));
        store.commit(Some(step)).unwrap();
        steps.push((memory.clone(), step >= 4));
    }
    store.remove_labels(0..4).unwrap();
    (store, steps)
}

fn stored_bytes(disk: &SimulatedDisk) -> u64 {
    let size = |name: String| disk.open(&Path::new("/state").join(name)).unwrap().size().unwrap();
    disk.list(Path::new("/state")).unwrap().into_iter().map(size).sum()
}

#[test]
fn compaction_gives_room_back() {
    let clean = SimulatedDisk::new();
    let (mut store, steps) = store_to_compact(&clean);
    let before = stored_bytes(&clean);
    let usage = store.compaction().unwrap().run().unwrap();
    assert_eq!(
        usage.label_bytes.iter().map(|&(label, bytes)| (label, bytes >> 16)).collect::<Vec<_>>(),
        [(5, 0), (4, 5)]
    );
    assert!(stored_bytes(&clean) < before / 2, "{} of {before}", stored_bytes(&clean));
    check(&clean, &steps, "no fault");
    assert_eq!(open(&clean).labelled(3).unwrap(), None);
}

#[test]
fn compaction_keeps_a_pinned_checkpoint_and_what_is_committed_beside_it() {
    let (mut store, steps) = store_to_compact(&SimulatedDisk::new());
    let (pinned, mut memory) = (store.pin_current(), steps[5].0.clone());
    (0..5).for_each(|chunk| store.stage_release(chunk));
    memory.retain(|&chunk, _| chunk >= 5);
    store.remove_labels(0..6).unwrap();
    store.commit(None).unwrap();

    let compaction = store.compaction().unwrap();
    memory.get_mut(&10).unwrap()[..PAGE_BYTES].fill(1);
    store.stage_pages(10, 1, &[1; PAGE_BYTES]);
    store.commit(None).unwrap();
    compaction.run().unwrap();
    store.close_files();
    assert!(read(&store, *pinned).unwrap() == steps[5].0);
    assert!(read(&store, store.current()).unwrap() == memory);
}

#[test]
fn a_large_save_reads_back_in_any_order_of_staging() {
    let (mut store, mut rng, mut memory) = (open(&SimulatedDisk::new()), Rng::with_seed(5), Memory::new());
    for _ in 0..2 {
        for chunk in (0..200).chain([199, 150]) {
            let bytes = memory.entry(chunk).or_insert_with(|| vec![0; CHUNK_BYTES]);
            let index = rng.usize(..CHUNK_BYTES / PAGE_BYTES);
            let page = &mut bytes[index * PAGE_BYTES..][..PAGE_BYTES];
            rng.fill(&mut page[..100]);
            store.stage_pages(chunk, 1 << index, page);
            if chunk == 100 {
                store.stage_release(100);
                memory.remove(&100);
            }
        }
        store.commit(None).unwrap();
        assert!(read(&store, store.current()).unwrap() == memory);
    }
}
