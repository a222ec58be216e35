//! Reading a store without being its writer.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, LogError, LogReader, Position};

use super::chunk::Version;
use super::marking::Marker;
use super::recent::Recent;
use super::root::Root;
use super::{Checkpoint, ChunkReader, FORMAT, Table};

/// A store as of its last commit. It never writes, so any process may hold one.
#[derive(Debug)]
pub struct StoreReader {
    log: LogReader,
    end: Position,
    root: Root,
}

/// What is wrong with a store's checkpoints, if anything.
#[derive(Debug)]
pub struct Findings {
    /// With the current one.
    pub current: Option<LogError>,
    /// With each labelled one, newest first.
    pub labels: Vec<(u64, Option<LogError>)>,
}

impl StoreReader {
    /// Finds the last commit of the store in `folder`.
    pub fn open(disk: Arc<dyn Disk>, folder: &Path) -> Result<Self, LogError> {
        let mut log = LogReader::new(disk, folder, FORMAT);
        let end = log.committed()?;
        match Root::newest(&mut log, end)? {
            (root, None) => Ok(Self { log, end, root }),
            (_, Some(damage)) => Err(damage.into()),
        }
    }

    /// A value in a table.
    pub fn get(&mut self, table: Table, key: u64) -> Result<Option<Vec<u8>>, LogError> {
        self.root.table(table).get(&mut self.log, key)?.map(|blob| blob.read(&mut self.log)).transpose()
    }

    /// A table's keys, in order.
    pub fn keys(&mut self, table: Table) -> Result<Vec<u64>, LogError> {
        Ok(self.root.table(table).range(&mut self.log, 0..u64::MAX)?.into_iter().map(|(key, _)| key).collect())
    }

    /// Reads and checks everything that is in use. Damage to the tables is an error.
    pub fn verify(&self) -> Result<Findings, LogError> {
        let mut marker = Marker::new(self.log.clone());
        let labels = marker.records(&self.root)?;
        let current = marker.checkpoint(self.root.current).err();
        let labels =
            labels.into_iter().map(|(label, checkpoint)| (label, marker.checkpoint(checkpoint).err())).collect();
        Ok(Findings { current, labels })
    }

    /// [`StoreReader::fork`] for the store in `folder`, which works even if its newest commit is damaged.
    pub fn fork_folder(disk: Arc<dyn Disk>, folder: &Path, target: &Path) -> Result<(), LogError> {
        let log = LogReader::new(disk, folder, FORMAT);
        log.fork(log.committed()?, target)
    }

    /// Makes a store in `target` that shares this one's files. See [`LogReader::fork`].
    pub fn fork(&self, target: &Path) -> Result<(), LogError> {
        self.log.fork(self.end, target)
    }
}

#[derive(Debug)]
pub(super) struct LogChunkReader {
    pub(super) log: LogReader,
    pub(super) recent: Recent,
}

impl ChunkReader for LogChunkReader {
    fn read(
        &mut self,
        checkpoint: Checkpoint,
        chunks: Range<u32>,
        each: &mut dyn FnMut(u32, &[u8]),
    ) -> Result<(), LogError> {
        let mut spare = None;
        for (chunk, blob) in checkpoint.0.range(&mut self.log, chunks.start.into()..chunks.end.into())? {
            if let Some(version) = self.recent.get(blob) {
                each(chunk as u32, &version.bytes);
                continue;
            }
            let mut version = spare.unwrap_or_else(Version::zeros);
            version.load(&mut self.log, blob)?;
            each(chunk as u32, &version.bytes);
            spare = self.recent.offer(version);
        }
        Ok(())
    }
}
