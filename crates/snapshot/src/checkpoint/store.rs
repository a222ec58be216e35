//! [`CheckpointStore`] on a log.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cellkeep_disk::{Damage, Disk, Log, LogError, LogReader, TornTail};
use cellkeep_faults::Point;

use super::blob::{BlobRef, BlobWriter};
use super::chunk::Version;
use super::encoders::{Encoded, Encoders, Job};
use super::reader::LogChunkReader;
use super::recent::{self, Recent};
use super::root::{self, Root};
use super::tree::{self, Change};
use super::{Checkpoint, CheckpointStore, ChunkReader, Compaction, FORMAT, PAGE_BYTES, Table};

/// About what a chunk takes in the store.
const TYPICAL_CHUNK_BYTES: u64 = 16 << 10;

/// Changes by table and key. Labels are the table `None`.
type TableChanges = BTreeMap<(Option<Table>, u64), Option<Vec<u8>>>;

/// The writer of a checkpoint store in a folder. The caller makes sure that there is no other.
#[derive(Debug)]
pub struct LogStore {
    folder: PathBuf,
    blobs: BlobWriter,
    reader: LogReader,
    durable: Root,
    written: Root,
    /// Changes that `written` lacks.
    unwritten: TableChanges,
    /// Changes that `written` has and `durable` lacks.
    unsynced: TableChanges,
    staged: Staged,
    recent: Recent,
    /// The current checkpoint last, after earlier ones that someone may still hold.
    pins: Vec<Arc<Checkpoint>>,
    damage: Option<Damage>,
    torn_tail: Option<TornTail>,
}

#[derive(Debug, Default)]
struct Staged {
    base: Checkpoint,
    /// The leaf of `base` that was last read, and its number. Chunks that change together mostly share one.
    leaf: Option<(u64, Vec<(u64, BlobRef)>)>,
    chunks: BTreeMap<u32, Option<BlobRef>>,
    /// The highest chunk that has had pages staged.
    highest: Option<u32>,
    /// They hold chunks that `chunks` lacks so far.
    encoders: Option<Encoders>,
    failure: Option<LogError>,
}

impl Staged {
    fn in_base(&mut self, log: &mut LogReader, chunk: u32) -> Result<Option<BlobRef>, LogError> {
        let (key, width) = (u64::from(chunk), tree::CHILDREN as u64);
        let number = key / width;
        let leaf = match self.leaf.take() {
            Some((known, leaf)) if known == number => leaf,
            _ => self.base.0.range(log, number * width..(number + 1) * width)?,
        };
        let (_, leaf) = self.leaf.insert((number, leaf));
        Ok(leaf.iter().find(|&&(known, _)| known == key).map(|&(_, blob)| blob))
    }
}

impl LogStore {
    /// Opens the store in `folder`, or an empty one. This costs the same for a store of any size.
    pub fn open(disk: Arc<dyn Disk>, folder: &Path) -> Result<Self, LogError> {
        let (log, torn_tail) = Log::open(disk, folder, FORMAT)?;
        let mut reader = log.reader();
        let (root, damage) = Root::newest(&mut reader, log.committed())?;
        Ok(Self {
            folder: folder.to_owned(),
            blobs: BlobWriter::new(log),
            reader,
            staged: Staged { base: root.current, ..Staged::default() },
            pins: vec![Arc::new(root.current)],
            durable: root.clone(),
            written: root,
            unwritten: TableChanges::new(),
            unsynced: TableChanges::new(),
            recent: Recent::default(),
            damage,
            torn_tail,
        })
    }

    /// Sets the size past which a new file is started. Room is given back file by file.
    pub fn set_segment_bytes(&mut self, bytes: u64) {
        self.blobs.log.set_segment_bytes(bytes);
    }

    /// The unfinished write that opening cut off, if there was one.
    pub fn torn_tail(&self) -> Option<&TornTail> {
        self.torn_tail.as_ref()
    }

    /// Runs a write, and goes back to the last sync if the log has.
    fn attempt<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T, LogError>) -> Result<T, LogError> {
        write(self).inspect_err(|error| {
            self.written = self.durable.clone();
            self.unsynced.append(&mut self.unwritten);
            self.unwritten = std::mem::take(&mut self.unsynced);
            self.recent.clear();
            if !self.staged.chunks.is_empty() {
                self.staged.encoders = None;
                let cause = io::Error::other(format!("an earlier write failed: {error}"));
                self.staged.failure.get_or_insert(LogError::Io { path: self.folder.clone(), cause });
            }
        })
    }

    fn write_root(&mut self, mut root: Root) -> Result<(), LogError> {
        let mut changes = BTreeMap::<Option<Table>, Vec<Change>>::new();
        for (&(table, key), value) in &self.unwritten {
            let blob = value.as_deref().map(|bytes| self.blobs.write(bytes)).transpose()?;
            changes.entry(table).or_default().push((key, blob));
        }
        for (table, changes) in changes {
            let tree = table.map_or(&mut root.labels, |table| root.tables.entry(table).or_default());
            *tree = tree.with(&mut self.reader, &mut self.blobs, &changes)?;
        }
        self.blobs.flush()?;
        root.append_to(&mut self.blobs.log)?;
        self.written = root;
        self.unsynced.extend(std::mem::take(&mut self.unwritten));
        Ok(())
    }

    fn sync(&mut self) -> Result<(), LogError> {
        self.blobs.flush()?;
        self.blobs.log.sync()?;
        self.durable = self.written.clone();
        self.unsynced.clear();
        Ok(())
    }

    fn write_pages(&mut self, chunk: u32, pages: u64, bytes: &[u8]) -> Result<(), LogError> {
        // Only a chunk that is staged for the first time can be left to another thread.
        let is_in_order = self.staged.highest < Some(chunk);
        self.staged.highest = self.staged.highest.max(Some(chunk));
        if !is_in_order {
            self.finish_encoding()?;
        }
        let old = match self.staged.chunks.get(&chunk) {
            Some(&staged) => {
                self.blobs.flush()?;
                staged
            }
            None => self.staged.in_base(&mut self.reader, chunk)?,
        };
        if is_in_order && self.staged.chunks.len() > recent::MOST_CHUNKS {
            let encoders = self.staged.encoders.get_or_insert_with(|| Encoders::start(&self.reader));
            let (is_taken, ready) =
                (encoders.offer(Job { chunk, old, mask: pages, pages: bytes.to_vec() }), encoders.ready());
            self.write_encoded(ready)?;
            if is_taken {
                return Ok(());
            }
        }
        let mut version = match old.and_then(|old| self.recent.take(old)) {
            Some(version) => version,
            None => Version::read(&mut self.reader, old)?,
        };
        let changed = version.change(&mut self.reader, chunk, pages, bytes)?;
        let blob = self.blobs.write(&changed.stored)?;
        version.stored_at(&changed, blob);
        self.staged.chunks.insert(chunk, Some(blob));
        self.recent.keep(version);
        Ok(())
    }

    fn write_encoded(&mut self, encoded: Vec<Encoded>) -> Result<(), LogError> {
        for encoded in encoded {
            let (chunk, stored) = encoded?;
            self.staged.chunks.insert(chunk, Some(self.blobs.write(&stored)?));
        }
        Ok(())
    }

    fn finish_encoding(&mut self) -> Result<(), LogError> {
        self.staged.encoders.take().map_or(Ok(()), |encoders| self.write_encoded(encoders.finish()))
    }

    /// Runs a step of staging, unless one has failed.
    fn stage(&mut self, step: impl FnOnce(&mut Self) -> Result<(), LogError>) {
        if self.staged.failure.is_none() {
            self.staged.failure = self.attempt(step).err();
        }
    }

    fn write_commit(&mut self, staged: Staged, label: Option<u64>) -> Result<(), LogError> {
        let changes: Vec<Change> = staged.chunks.into_iter().map(|(chunk, blob)| (chunk.into(), blob)).collect();
        let mut root = self.written.clone();
        root.current = Checkpoint(staged.base.0.with(&mut self.reader, &mut self.blobs, &changes)?);
        if let Some(label) = label {
            let checkpoint = self.blobs.write(&root::encode(&root.current))?;
            root.labels = root.labels.with(&mut self.reader, &mut self.blobs, &[(label, Some(checkpoint))])?;
        }
        self.write_root(root)?;
        Point::CommitWritten.reach();
        self.sync()?;
        self.pins.retain(|pin| Arc::strong_count(pin) > 1);
        self.pins.push(Arc::new(self.durable.current));
        Ok(())
    }
}

impl CheckpointStore for LogStore {
    fn get(&mut self, table: Table, key: u64) -> Result<Option<Vec<u8>>, LogError> {
        if let Some(value) = self.unwritten.get(&(Some(table), key)) {
            return Ok(value.clone());
        }
        self.written.table(table).get(&mut self.reader, key)?.map(|blob| blob.read(&mut self.reader)).transpose()
    }

    fn keys(&mut self, table: Table, range: Range<u64>) -> Result<Vec<u64>, LogError> {
        let stored = self.written.table(table).range(&mut self.reader, range.clone())?;
        let mut keys: BTreeSet<u64> = stored.into_iter().map(|(key, _)| key).collect();
        for (&(_, key), value) in
            self.unwritten.iter().filter(|((of, key), _)| *of == Some(table) && range.contains(key))
        {
            if value.is_some() {
                keys.insert(key)
            } else {
                keys.remove(&key)
            };
        }
        Ok(keys.into_iter().collect())
    }

    fn put(&mut self, table: Table, key: u64, value: Option<Vec<u8>>) {
        self.unwritten.insert((Some(table), key), value);
    }

    fn clear(&mut self, table: Table) -> Result<(), LogError> {
        self.keys(table, 0..u64::MAX)?.into_iter().for_each(|key| self.put(table, key, None));
        Ok(())
    }

    fn remove_labels(&mut self, labels: Range<u64>) -> Result<(), LogError> {
        let stored = self.durable.labels.range(&mut self.reader, labels)?;
        self.unwritten.extend(stored.into_iter().map(|(label, _)| ((None, label), None)));
        Ok(())
    }

    fn write_tables(&mut self) -> Result<(), LogError> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        self.attempt(|store| store.write_root(store.written.clone()))
    }

    fn sync_tables(&mut self) -> Result<(), LogError> {
        self.write_tables()?;
        if self.unsynced.is_empty() { Ok(()) } else { self.attempt(Self::sync) }
    }

    fn stage_pages(&mut self, chunk: u32, pages: u64, bytes: &[u8]) {
        assert_eq!(bytes.len(), pages.count_ones() as usize * PAGE_BYTES);
        self.stage(|store| store.write_pages(chunk, pages, bytes));
    }

    fn stage_release(&mut self, chunk: u32) {
        self.stage(Self::finish_encoding);
        self.staged.chunks.insert(chunk, None);
        self.blobs.churn_bytes += TYPICAL_CHUNK_BYTES;
    }

    fn stage_checkpoint(&mut self, checkpoint: Checkpoint) {
        self.staged = Staged { base: checkpoint, ..Staged::default() };
    }

    fn commit(&mut self, label: Option<u64>) -> Result<(), LogError> {
        self.stage(Self::finish_encoding);
        let mut staged = std::mem::take(&mut self.staged);
        let outcome = match staged.failure.take() {
            Some(failure) => Err(failure),
            None => self.attempt(|store| store.write_commit(staged, label)),
        };
        self.stage_checkpoint(self.current());
        outcome.inspect(|()| self.damage = None)
    }

    fn current(&self) -> Checkpoint {
        self.durable.current
    }

    fn labelled(&mut self, label: u64) -> Result<Option<Checkpoint>, LogError> {
        let blob = self.durable.labels.get(&mut self.reader, label)?;
        let blob = blob
            .filter(|_| ![&self.unwritten, &self.unsynced].iter().any(|changes| changes.contains_key(&(None, label))));
        blob.map(|blob| root::read_checkpoint(&mut self.reader, blob)).transpose()
    }

    fn damage(&self) -> Option<&Damage> {
        self.damage.as_ref()
    }

    fn chunk_reader(&self) -> Box<dyn ChunkReader> {
        Box::new(LogChunkReader { log: self.reader.clone(), recent: self.recent.clone() })
    }

    fn pin_current(&self) -> Arc<Checkpoint> {
        self.pins[self.pins.len() - 1].clone()
    }

    fn take_churn_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.blobs.churn_bytes)
    }

    fn compaction(&mut self) -> Result<Compaction, LogError> {
        assert!(self.staged.chunks.is_empty() && self.staged.base == self.current(), "a save is under way");
        // Twice, so that if the newest root is ever damaged, there is one before it in a segment that stays.
        self.attempt(|store| {
            (0..2).try_for_each(|_| store.write_root(store.written.clone())).and_then(|()| store.sync())
        })?;
        let pinned = self.pins.iter().filter(|pin| Arc::strong_count(pin) > 1).map(|pin| **pin).collect();
        let root_segment = self.blobs.log.committed().segment();
        Ok(Compaction { log: self.reader.clone(), root: self.durable.clone(), pinned, root_segment })
    }

    fn close_files(&mut self) {
        self.reader = self.reader.clone();
    }
}
