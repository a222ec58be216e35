//! The durable record of a task pad's restores and flushes.

use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Format, Log, LogError, LogReader, Position, RealDisk, Record};
use cellkeep_engine::{Exported, Imported};
use serde::{Deserialize, Serialize};

use super::Attempt;
use crate::job::now_ms;

const FORMAT: Format = Format { name: *b"atmp", version: 1 };
const FOLDER: &str = "attempts";

/// Something that happened to a task's pad, in the shape of `cellkeep attempts --json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttemptEvent {
    /// Its number, from 1.
    pub event: u64,
    /// The attempt that it belongs to.
    pub attempt: u32,
    /// What it was.
    #[serde(flatten)]
    pub kind: AttemptEventKind,
    /// When it was recorded, in milliseconds since 1970.
    pub time_ms: u64,
}

/// What can happen to a task's pad.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum AttemptEventKind {
    /// An attempt ran its first cell.
    Restore(Restoration),
    /// Its snapshot was written.
    Flush {
        /// What it holds.
        #[serde(flatten)]
        variables: Exported,
        /// When the flush began, in milliseconds since 1970.
        #[serde(default)]
        started_ms: u64,
    },
    /// It was not.
    FlushSkipped {
        /// Why.
        reason: String,
    },
    /// The attempt was ended.
    End,
}

/// What an attempt found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restoration {
    /// Where its variables came from.
    pub source: RestoreSource,
    /// The attempt that left them.
    pub from: Option<u32>,
    /// Which they are.
    #[serde(flatten)]
    pub variables: Imported,
    /// Each snapshot that was passed over, with the reason.
    pub refused: Vec<String>,
}

/// Where an attempt's variables came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RestoreSource {
    /// The pad in this store, exactly and unredacted.
    Checkpoint,
    /// A file in the artifacts folder.
    Snapshot,
    /// It started empty.
    #[default]
    Nothing,
}

/// Where the events have led. Each record has a copy, so that a keeper reads only the last.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Standing {
    pub(super) attempt: Attempt,
    pub(super) has_ended: bool,
    /// Whether the attempt's own file holds a snapshot that could not be restored, and so must stay.
    pub(super) must_keep_file: bool,
    /// The pad's commit when it was last flushed, or when a flush was skipped for the sake of that file.
    pub(super) flushed: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stored {
    event: AttemptEvent,
    standing: Standing,
}

/// The writer. Only the pad's keeper may have one.
#[derive(Debug)]
pub(super) struct EventLog {
    log: Log,
    last: Option<Stored>,
}

fn read(reader: &mut LogReader, record: &Record) -> Result<Stored, LogError> {
    serde_json::from_slice(&reader.payload(record)?).map_err(|_| reader.damage_at(record.end()).into())
}

impl EventLog {
    pub(super) fn open(pad: &Path) -> Result<Self, LogError> {
        let (log, _) = Log::open(Arc::new(RealDisk), &pad.join(FOLDER), FORMAT)?;
        let mut reader = log.reader();
        // Past a damaged record the attempt begins again, which only repeats its notice.
        let last = reader.previous(log.committed())?.0.and_then(|record| read(&mut reader, &record).ok());
        Ok(Self { log, last })
    }

    pub(super) fn standing(&self) -> Option<&Standing> {
        self.last.as_ref().map(|last| &last.standing)
    }

    /// The event counts even if the disk refuses it, since no cell or flush may fail for the sake of its record.
    pub(super) fn record(&mut self, kind: AttemptEventKind, standing: Standing) {
        let event = AttemptEvent {
            event: self.last.as_ref().map_or(1, |last| last.event.event + 1),
            attempt: standing.attempt.number(),
            kind,
            time_ms: now_ms(),
        };
        let stored = self.last.insert(Stored { event, standing });
        if let Ok(payload) = serde_json::to_vec(stored) {
            let _ = self.log.append(0, &payload).and_then(|_| self.log.sync());
        }
    }
}

/// Every event of the pad in that folder, oldest first. A keeper may be writing more.
pub(crate) fn read_events(pad: &Path) -> Result<Vec<AttemptEvent>, LogError> {
    let (folder, mut events) = (pad.join(FOLDER), Vec::new());
    if folder.exists() {
        let mut reader = LogReader::new(Arc::new(RealDisk), &folder, FORMAT);
        let (mut from, end) = (Position::START, reader.committed()?);
        while let Some(record) = reader.next(from, end)? {
            events.push(read(&mut reader, &record)?.event);
            from = record.end();
        }
    }
    Ok(events)
}
