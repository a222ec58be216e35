//! The root record, which names everything that the store holds at one moment.

use std::collections::BTreeMap;

use cellkeep_disk::{Damage, Log, LogError, LogReader, Position};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::blob::BlobRef;
use super::tree::Tree;
use super::{Checkpoint, Table};

/// The tag of a root record.
const ROOT: u64 = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Root {
    pub(super) current: Checkpoint,
    /// From each label to a blob that holds its checkpoint.
    pub(super) labels: Tree,
    pub(super) tables: BTreeMap<Table, Tree>,
}

impl Root {
    /// The newest whole root before `end`, and the damage that may hide a newer one.
    pub(super) fn newest(log: &mut LogReader, mut end: Position) -> Result<(Self, Option<Damage>), LogError> {
        let mut damage = None;
        loop {
            let (record, gap) = log.previous(end)?;
            damage = damage.or(gap);
            let Some(record) = record else { return Ok((Self::default(), damage)) };
            end = record.position;
            if record.tag == ROOT {
                match log.payload(&record).map(|bytes| decode(&bytes)) {
                    Ok(Some(root)) => return Ok((root, damage)),
                    Ok(None) | Err(LogError::Damaged(_)) => damage = damage.or(Some(log.damage_at(end))),
                    Err(error) => return Err(error),
                }
            }
        }
    }

    pub(super) fn append_to(&self, log: &mut Log) -> Result<(), LogError> {
        log.append(ROOT, &encode(self)).map(drop)
    }

    pub(super) fn table(&self, table: Table) -> Tree {
        self.tables.get(&table).copied().unwrap_or_default()
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).expect("plain data encodes")
}

pub(super) fn read_checkpoint(log: &mut LogReader, blob: BlobRef) -> Result<Checkpoint, LogError> {
    decode(&blob.read(log)?).ok_or_else(|| blob.damage(log))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    bincode::serde::decode_from_slice(bytes, bincode::config::standard()).ok().map(|(value, _)| value)
}
