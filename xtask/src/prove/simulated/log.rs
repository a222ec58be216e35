//! The log: groups of records, each followed by a sync.

use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Format, Log, Position, SimulatedDisk};
use fastrand::Rng;

use super::{Model, Outcome};

const FORMAT: Format = Format { name: *b"test", version: 1 };

#[derive(Debug, Clone, Default, Hash)]
pub(in crate::prove) struct Logs {
    /// The tags that were acknowledged, or have been read.
    sure: Vec<u64>,
    /// What the log would hold if a group that failed had not. It may hold any start of one.
    tried: Vec<Vec<u64>>,
}

/// One in sixteen is large enough to be written apart from its header.
fn payload(tag: u64) -> Vec<u8> {
    tag.to_le_bytes().repeat(if tag.is_multiple_of(16) { 9000 } else { 1 + tag as usize % 150 })
}

impl Model for Logs {
    const STEPS: usize = 8;

    fn live(&mut self, disk: &SimulatedDisk, rng: &mut Rng, steps: usize) -> Outcome {
        let (mut log, _) = Log::open(Arc::new(disk.clone()), Path::new("/deep/log"), FORMAT)?;
        log.set_segment_bytes(2000);
        let (mut reader, mut at, mut found) = (log.reader(), Position::START, Vec::new());
        while let Some(record) = reader.next(at, reader.committed()?)? {
            assert!(reader.payload(&record)? == payload(record.tag), "a record has the wrong payload");
            found.push(record.tag);
            at = record.end();
        }
        assert!(found.starts_with(&self.sure), "an acknowledged record is lost: {found:?} and {self:?}");
        self.tried.retain(|tried| tried.starts_with(&found));
        assert!(found == self.sure || !self.tried.is_empty(), "a record came from nowhere: {found:?}");
        self.sure = found;

        for _ in 0..steps {
            let group = Vec::from_iter((0..rng.usize(1..4)).map(|_| rng.u64(..1 << 32)));
            let appended = group.iter().try_for_each(|&tag| log.append(tag, &payload(tag)).map(drop));
            let longer = [&self.sure[..], &group].concat();
            match appended.and_then(|()| log.sync()) {
                Ok(_) => *self = Self { sure: longer, tried: Vec::new() },
                Err(_) => self.tried.push(longer),
            }
        }
        Ok(())
    }
}
