//! What a pad remembers besides its heap and its output: JSON records in the checkpoint store's
//! tables, which commit together with the heap.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cellkeep_disk::{Damage, Disk, LogError, Position};
use cellkeep_faults::Bug;
use cellkeep_protocol::{CellError, CellNumber};
use cellkeep_snapshot::{CheckpointStore, Origin, StoreReader, Table};
use cellkeep_spool::{Extent, OutputCursor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::{CellStatus, EngineError, GuestBuild, Retention};

const HEAD: Table = Table(0);
const IDS: Table = Table(1);

const REMOVED_WITH_A_CELL: [Table; 2] = [Arrival::TABLE, Outcome::TABLE];

/// Ids are kept in this many lists, by their hash.
const ID_LISTS: u128 = 1 << 20;

pub(crate) fn state_folder(pad: &Path) -> PathBuf {
    pad.join("state")
}

pub(crate) fn output_folder(pad: &Path) -> PathBuf {
    pad.join("output")
}

/// A kind of record that a cell may have.
pub(crate) trait CellRecord: Serialize + DeserializeOwned {
    const TABLE: Table;
}

/// Written when a cell arrives.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Arrival {
    pub(crate) code: String,
    pub(crate) id: Option<String>,
    pub(crate) quota_bytes: u64,
    pub(crate) unix_ms: u64,
}

impl CellRecord for Arrival {
    const TABLE: Table = Table(2);
}

/// Written once, when a cell has ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) status: CellStatus,
    pub(crate) result: Option<String>,
    pub(crate) error: Option<CellError>,
    pub(crate) saved: bool,
    pub(crate) notice: Option<String>,
    pub(crate) duration_ms: f64,
    /// Its output until then. If the record of that could not be read, all of its output counts.
    pub(crate) output: Option<Extent>,
    /// The cell whose checkpoint it started from.
    pub(crate) parent: CellNumber,
    /// What its own checkpoint holds, if it has one.
    pub(crate) state: Option<State>,
    /// [`Head::churn_bytes`] at its end.
    pub(crate) churn_bytes: u64,
}

impl CellRecord for Outcome {
    const TABLE: Table = Table(3);
}

/// All of a cell's output so far, late output included.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Printed {
    pub(crate) extent: Extent,
    /// Whether a quota or the disk has ended it for good.
    pub(crate) has_ended: bool,
    /// None of it is before this place in the output log.
    pub(crate) from: Position,
    /// For what a cell prints after it has expired: the latest cell at that time, with which this expires.
    pub(crate) renewed_at: Option<CellNumber>,
}

impl CellRecord for Printed {
    const TABLE: Table = Table(4);
}

/// What a checkpoint holds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// The last cell whose changes are in it.
    pub(crate) cell: CellNumber,
    pub(crate) guest: GuestBuild,
    /// The handles that were live, and that a guest woken from it lacks.
    pub(crate) handles: Vec<String>,
}

impl State {
    /// Completes "the pad holds".
    pub(crate) fn describe(&self) -> String {
        if self.cell.0 == 0 {
            "the empty state that it started with".into()
        } else {
            format!("the state after cell {}", self.cell)
        }
    }
}

/// The pad as a whole.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Head {
    pub(crate) last_cell: CellNumber,
    /// The number of the latest tool call.
    pub(crate) last_call: u64,
    /// Every cell up to this one has an outcome.
    pub(crate) settled_through: CellNumber,
    pub(crate) state: State,
    /// The [`Printed`] records account for the output log up to here.
    pub(crate) output: Position,
    /// For the next cell's caller.
    pub(crate) notices: Vec<String>,
    /// Cells that have printed since their end, with the cursor that a caller last heard of.
    pub(crate) late_output: BTreeMap<CellNumber, OutputCursor>,
    /// Marks the processes of a guest that has had effects and has not been seen to end.
    pub(crate) tree_mark: Option<String>,
    /// The release's guest when the caller was last told that the pad runs on another.
    pub(crate) told_of_guest: Option<GuestBuild>,
    /// How many guests in a row have died on waking from the current state.
    pub(crate) failed_wakes: u32,
    pub(crate) retention: Retention,
    /// Every cell up to this one has expired. Its records stay until the next compaction.
    pub(crate) expired_through: CellNumber,
    /// Roughly all the bytes that the pad has ever written or freed, which bounds its garbage.
    pub(crate) churn_bytes: u64,
    pub(crate) compaction: LastCompaction,
    /// What its snapshots say of it, from the first time that one is made or taken in. A fork starts without.
    pub(crate) identity: Option<Origin>,
}

impl Head {
    pub(crate) fn read(store: &mut StoreReader, folder: &Path) -> Result<Self, LogError> {
        Ok(decode(store.get(HEAD, 0)?, folder)?.unwrap_or_default())
    }

    pub(crate) fn has_expired(&self, cell: CellNumber, printed: &Printed) -> bool {
        printed.renewed_at.unwrap_or(cell) <= self.expired_through
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct LastCompaction {
    /// The pad's churn when it began.
    pub(crate) churn_bytes: u64,
    /// The part of that whose garbage it took away.
    pub(crate) expired_churn_bytes: u64,
    pub(crate) live_bytes: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct IdRecord {
    id: String,
    cell: CellNumber,
    code_hash: u128,
}

#[derive(Debug)]
pub(crate) struct Journal {
    pub(crate) store: Box<dyn CheckpointStore>,
    pub(crate) head: Head,
    folder: PathBuf,
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: Option<Vec<u8>>, folder: &Path) -> Result<Option<T>, LogError> {
    let damage = |_| Damage { path: state_folder(folder), offset: 0 }.into();
    bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(damage)).transpose()
}

impl Journal {
    pub(crate) fn open(store: Box<dyn CheckpointStore>, folder: &Path) -> Result<Self, LogError> {
        let mut journal = Self { store, head: Head::default(), folder: folder.to_owned() };
        journal.head = journal.read(HEAD, 0)?.unwrap_or_default();
        Ok(journal)
    }

    pub(crate) fn get<T: CellRecord>(&mut self, cell: CellNumber) -> Result<Option<T>, LogError> {
        self.read(T::TABLE, cell.0)
    }

    pub(crate) fn put<T: CellRecord>(&mut self, cell: CellNumber, record: &T) {
        self.write(T::TABLE, cell.0, record);
    }

    pub(crate) fn remove<T: CellRecord>(&mut self, cell: CellNumber) {
        self.store.put(T::TABLE, cell.0, None);
    }

    /// The cells that have a record of that kind.
    pub(crate) fn cells<T: CellRecord>(&mut self) -> Result<Vec<CellNumber>, LogError> {
        Ok(self.store.keys(T::TABLE, 0..u64::MAX)?.into_iter().map(CellNumber).collect())
    }

    /// A cell's output, unless that has expired.
    pub(crate) fn printed(&mut self, cell: CellNumber) -> Result<Option<Printed>, LogError> {
        Ok(self.get(cell)?.filter(|printed| !self.head.has_expired(cell, printed)))
    }

    /// The record that a cell's next output adds to.
    pub(crate) fn printed_or_new(&mut self, cell: CellNumber) -> Result<Printed, LogError> {
        let renewed_at = (cell <= self.head.expired_through).then_some(self.head.last_cell);
        Ok(self.printed(cell)?.unwrap_or(Printed { from: self.head.output, renewed_at, ..Printed::default() }))
    }

    pub(crate) fn ensure_kept(&self, cell: CellNumber) -> Result<(), EngineError> {
        let oldest_kept = CellNumber(self.head.expired_through.0 + 1);
        if cell.0 == 0 || cell >= oldest_kept { Ok(()) } else { Err(EngineError::Expired { cell, oldest_kept }) }
    }

    /// Removes those cells' checkpoints and records, except for their output and their ids.
    pub(crate) fn remove_cells(&mut self, cells: Range<u64>) -> Result<(), LogError> {
        for table in REMOVED_WITH_A_CELL {
            self.store.keys(table, cells.clone())?.into_iter().for_each(|key| self.store.put(table, key, None));
        }
        self.store.remove_labels(cells)
    }

    /// Makes a copy of a pad's journal a new pad's own. Its cell numbers go on, and its ids start afresh.
    pub(crate) fn start_branch(&mut self, state: State, output: Position) -> Result<(), LogError> {
        let Head { last_cell, last_call, retention, expired_through, churn_bytes, compaction, .. } = self.head;
        self.head = Head {
            last_cell,
            last_call,
            settled_through: last_cell,
            state,
            output,
            retention,
            expired_through,
            churn_bytes,
            compaction,
            ..Head::default()
        };
        self.store.clear(IDS)
    }

    /// Gives `id` to `cell`, or returns the cell that already has it.
    pub(crate) fn claim_id(
        &mut self,
        id: &str,
        code: &str,
        cell: CellNumber,
    ) -> Result<Option<CellNumber>, EngineError> {
        let (key, code_hash) =
            ((XxHash3_128::oneshot(id.as_bytes()) % ID_LISTS) as u64, XxHash3_128::oneshot(code.as_bytes()));
        let mut list: Vec<IdRecord> = self.read(IDS, key)?.unwrap_or_default();
        match list.iter().find(|known| known.id == id && !Bug::ForgetIds.is_planted()) {
            Some(known) if known.code_hash == code_hash => Ok(Some(known.cell)),
            Some(known) => Err(EngineError::IdTaken { id: id.to_owned(), cell: known.cell }),
            None => {
                list.push(IdRecord { id: id.to_owned(), cell, code_hash });
                self.write(IDS, key, &list);
                Ok(None)
            }
        }
    }

    /// Commits the staged heap as that state. After a failure the head is as it was.
    pub(crate) fn commit_state(&mut self, state: State, label: Option<u64>) -> Result<(), LogError> {
        let before = (std::mem::replace(&mut self.head.state, state), self.head.identity.clone());
        self.head.identity.iter_mut().for_each(|origin| origin.commit += 1);
        self.with_head().commit(label).inspect_err(|_| (self.head.state, self.head.identity) = before)
    }

    /// The store, with the head as it is now among its changes. Every write goes through this.
    pub(crate) fn with_head(&mut self) -> &mut dyn CheckpointStore {
        self.store.put(HEAD, 0, Some(encode(&self.head)));
        &mut *self.store
    }

    pub(crate) fn read<T: DeserializeOwned>(&mut self, table: Table, key: u64) -> Result<Option<T>, LogError> {
        decode(self.store.get(table, key)?, &self.folder)
    }

    pub(crate) fn write(&mut self, table: Table, key: u64, record: &impl Serialize) {
        self.store.put(table, key, Some(encode(record)));
    }
}

fn encode(record: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(record).expect("plain data encodes")
}

/// What can be told of a pad without running it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PadSummary {
    /// Its latest cell, or 0.
    pub last_cell: CellNumber,
    /// The guest that it runs on.
    pub guest: GuestBuild,
    /// The mark of processes that a crashed guest may have left: see [`cellkeep_process::end_marked`].
    pub tree_mark: Option<String>,
    /// How much history it keeps.
    pub retention: Retention,
}

impl PadSummary {
    /// Reads the pad in `folder` as of its last commit. It writes nothing, so an engine may have it open.
    pub fn read(disk: Arc<dyn Disk>, folder: &Path) -> Result<Self, LogError> {
        let head = Head::read(&mut StoreReader::open(disk, &state_folder(folder))?, folder)?;
        Ok(Self {
            last_cell: head.last_cell,
            guest: head.state.guest,
            tree_mark: head.tree_mark,
            retention: head.retention,
        })
    }
}
