//! The checkpoint store against plain copies of the memory: commits, and with them compactions, rewinds and forks.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use cellkeep_disk::{Disk, LogError, SimulatedDisk, make_folder_atomically};
use cellkeep_snapshot::{CHUNK_BYTES, Checkpoint, CheckpointStore, LogStore, PAGE_BYTES, StoreReader, Table};
use fastrand::Rng;

use super::{Model, Outcome, files};

const FOLDER: &str = "/state";

/// Key 0 holds the label of the current checkpoint, so that tables and pages can be seen to commit together.
const HEAD: Table = Table(0);

const CHUNKS: [u32; 3] = [0, 17, 70_000];

type Memory = BTreeMap<u32, Rc<Vec<u8>>>;

pub(in crate::prove) type Checkpoints = Stores<false, false>;
pub(in crate::prove) type Compactions = Stores<true, false>;
pub(in crate::prove) type Branches = Stores<true, true>;

/// Commits go by their label. The empty store is 0.
#[derive(Debug, Clone, Default)]
pub(in crate::prove) struct Stores<const COMPACTS: bool, const BRANCHES: bool> {
    memories: BTreeMap<u64, Memory>,
    /// The commits that must be there, oldest first.
    kept: Vec<u64>,
    /// Later ones that failed, and may be there all the same.
    tried: Vec<u64>,
    forks: Vec<Fork>,
}

#[derive(Debug, Clone)]
struct Fork {
    folder: PathBuf,
    label: u64,
    is_acknowledged: bool,
}

impl<const COMPACTS: bool, const BRANCHES: bool> Hash for Stores<COMPACTS, BRANCHES> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.kept, &self.tried, self.forks.len()).hash(state);
    }
}

impl<const COMPACTS: bool, const BRANCHES: bool> Model for Stores<COMPACTS, BRANCHES> {
    const STEPS: usize = 6;
    const FATES: usize = if COMPACTS { 3 } else { 8 };
    const QUICK_STRIDE: usize = if COMPACTS { 3 } else { 1 };

    fn live(&mut self, disk: &SimulatedDisk, rng: &mut Rng, steps: usize) -> Outcome {
        let mut store = self.recover(disk)?;
        store.set_segment_bytes(if Self::PACKS { 300 << 10 } else { 4000 });
        for step in 1..=steps {
            let mut memory = self.memory(self.head());
            self.edit(&mut store, &mut memory, rng);
            if Self::PACKS && step < 3 && steps > 1 {
                overwrite_with_noise(&mut store, &mut memory, rng);
            }
            self.commit(&mut store, memory, rng);
            if BRANCHES && step % 2 == 0 {
                self.fork(disk);
                self.rewind(&mut store, rng)?;
            }
            if COMPACTS && (step % 3 == 0 || steps == 1) {
                self.compact(&mut store, rng)?;
            }
        }
        Ok(())
    }

    fn is_thorough(disk: &SimulatedDisk) -> bool {
        !Self::PACKS || files(disk, Path::new(FOLDER)).iter().any(|(_, bytes)| bytes.starts_with(b"cellpack"))
    }
}

impl<const COMPACTS: bool, const BRANCHES: bool> Stores<COMPACTS, BRANCHES> {
    /// A segment is packed only if that gains much, so only the trial of compaction alone has large ones.
    const PACKS: bool = COMPACTS && !BRANCHES;

    fn head(&self) -> u64 {
        self.kept.last().copied().unwrap_or_default()
    }

    fn memory(&self, label: u64) -> Memory {
        self.memories.get(&label).cloned().unwrap_or_default()
    }

    fn recover(&mut self, disk: &SimulatedDisk) -> Result<LogStore, LogError> {
        let (mut store, head) = self.open(disk, Path::new(FOLDER))?;
        if head != self.head() {
            assert!(self.tried.contains(&head), "the store is at commit {head}, and {} was acknowledged", self.head());
            self.kept.push(head);
        }
        for &label in &self.kept {
            let checkpoint = store.labelled(label)?.expect("an acknowledged checkpoint is lost");
            self.compare(&store, checkpoint, label)?;
        }
        for Fork { folder, label, is_acknowledged } in &self.forks {
            if *is_acknowledged || disk.list(folder).is_ok() {
                assert_eq!(self.open(disk, &folder.join("state"))?.1, *label, "a fork is lost or not whole");
            }
        }
        Ok(store)
    }

    /// Checks that a store's memory is that of the commit that its table names.
    fn open(&self, disk: &SimulatedDisk, folder: &Path) -> Result<(LogStore, u64), LogError> {
        let mut store = LogStore::open(Arc::new(disk.clone()), folder)?;
        store.damage().cloned().map_or(Ok(()), Err)?;
        let head = store.get(HEAD, 0)?.map_or(0, |bytes| u64::from_le_bytes(bytes.try_into().unwrap()));
        self.compare(&store, store.current(), head)?;
        Ok((store, head))
    }

    fn compare(&self, store: &LogStore, checkpoint: Checkpoint, label: u64) -> Result<(), LogError> {
        let mut expected = self.memory(label);
        store.chunk_reader().read(checkpoint, 0..u32::MAX, &mut |chunk, bytes| {
            assert!(expected.remove(&chunk).is_some_and(|right| **right == *bytes), "commit {label} has wrong memory");
        })?;
        assert!(expected.is_empty(), "commit {label} lacks a chunk");
        Ok(())
    }

    fn edit(&self, store: &mut LogStore, memory: &mut Memory, rng: &mut Rng) {
        for _ in 0..rng.usize(1..4) {
            let (chunk, index) = (CHUNKS[rng.usize(..CHUNKS.len())], rng.usize(..CHUNK_BYTES / PAGE_BYTES));
            if rng.u8(..10) == 0 {
                memory.remove(&chunk);
                store.stage_release(chunk);
                continue;
            }
            let bytes = Rc::make_mut(memory.entry(chunk).or_insert_with(|| Rc::new(vec![0; CHUNK_BYTES])));
            let (page, length) = (&mut bytes[index * PAGE_BYTES..][..PAGE_BYTES], rng.usize(1..1000));
            rng.fill(&mut page[..length]);
            store.stage_pages(chunk, 1 << index, page);
        }
        // As the arrival of a cell does, while pages are staged.
        store.put(HEAD, rng.u64(1..5000), Some(self.head().to_le_bytes().into()));
        let _ = if rng.bool() { store.write_tables() } else { store.sync_tables() };
    }

    fn commit(&mut self, store: &mut LogStore, memory: Memory, rng: &mut Rng) {
        let label = self.memories.last_key_value().map_or(0, |(last, _)| *last) + rng.u64(1..9);
        self.memories.insert(label, memory);
        store.put(HEAD, 0, Some(label.to_le_bytes().into()));
        if store.commit(Some(label)).is_ok() {
            self.kept.push(label);
            self.tried.clear();
        } else {
            self.tried.push(label);
            store.put(HEAD, 0, Some(self.head().to_le_bytes().into()));
        }
    }

    fn rewind(&mut self, store: &mut LogStore, rng: &mut Rng) -> Result<(), LogError> {
        if let Some(&label) = rng.choice(&self.kept) {
            let checkpoint = store.labelled(label)?.expect("a kept checkpoint is lost");
            store.stage_checkpoint(checkpoint);
            self.commit(store, self.memory(label), rng);
        }
        Ok(())
    }

    fn fork(&mut self, disk: &SimulatedDisk) {
        let folder = PathBuf::from(format!("/fork-{}", self.forks.len()));
        let fill =
            |draft: &Path| StoreReader::fork_folder(Arc::new(disk.clone()), Path::new(FOLDER), &draft.join("state"));
        let is_acknowledged = make_folder_atomically(disk, &folder, fill).is_ok();
        self.forks.push(Fork { folder, label: self.head(), is_acknowledged });
    }

    /// Keeps the last two commits, and makes another between the compaction's start and its work.
    fn compact(&mut self, store: &mut LogStore, rng: &mut Rng) -> Result<(), LogError> {
        self.kept.drain(..self.kept.len().saturating_sub(2));
        store.remove_labels(0..self.kept.first().copied().unwrap_or_default())?;
        let Ok(compaction) = store.compaction() else { return Ok(()) };
        let mut memory = self.memory(self.head());
        self.edit(store, &mut memory, rng);
        self.commit(store, memory, rng);
        let outcome = compaction.run();
        assert!(!matches!(outcome, Err(LogError::Damaged(_))), "a compaction found {outcome:?}");
        store.close_files();
        Ok(())
    }
}

/// Leaves a segment mostly dead: only the last of these versions is needed.
fn overwrite_with_noise(store: &mut LogStore, memory: &mut Memory, rng: &mut Rng) {
    let mut bytes = vec![0; CHUNK_BYTES];
    rng.fill(&mut bytes);
    for _ in 0..7 {
        bytes.rotate_left(1);
        store.stage_pages(1, u64::MAX, &bytes);
    }
    memory.insert(1, Rc::new(bytes));
}
