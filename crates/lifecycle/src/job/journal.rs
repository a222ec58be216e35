//! A job's `events` log. Its first record is the manifest, and each later one is an event, tagged with its number.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::SystemTime;

use cellkeep_disk::{Format, Log, LogError, LogReader, Position, RealDisk, Record};
use cellkeep_process::ProcessId;
use cellkeep_spool::Extent;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Epoch, EventCursor, EventKind, Folder, JobEvent, JobOutcome};

const FORMAT: Format = Format { name: *b"jevt", version: 1 };

const MANIFEST_TAG: u64 = 0;

pub(crate) fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// What is made durable before a command is launched, so that it never is again. The job exists from then on.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) command: Vec<OsString>,
    pub(super) keeper: ProcessId,
    /// Finds the job's processes when both keeper and reaper have died.
    pub(super) tree_mark: String,
    pub(super) started_ms: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredEvent {
    pub(super) event: JobEvent,
    /// At the end, all of the output. Knowing that, a reader cannot take lost bytes for the end.
    pub(super) output: Option<Extent>,
}

/// Where a job's events have led.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Head {
    pub(super) event: EventCursor,
    pub(super) epoch: Epoch,
}

#[derive(Debug)]
pub(super) struct End {
    pub(super) outcome: JobOutcome,
    pub(super) output: Extent,
    pub(super) time_ms: u64,
}

/// The writer. Only the holder of the job's seat may have one.
#[derive(Debug)]
pub(super) struct Journal {
    log: Log,
    pub(super) head: Head,
}

impl Journal {
    pub(super) fn create(folder: &Folder, manifest: &Manifest) -> Result<Self, LogError> {
        let mut journal = Self::open(folder)?;
        journal.write(MANIFEST_TAG, manifest)?;
        Ok(journal)
    }

    /// Goes on from what the last writer left, committing all of it that is whole.
    pub(super) fn open(folder: &Folder) -> Result<Self, LogError> {
        let (log, _) = Log::open(Arc::new(RealDisk), &folder.events(), FORMAT)?;
        Ok(Self { log, head: Summary::read(folder)?.map(|summary| summary.head).unwrap_or_default() })
    }

    /// Returns once the event is durable.
    pub(super) fn record(&mut self, kind: EventKind) -> Result<(), LogError> {
        self.append(kind, None)
    }

    pub(super) fn record_end(&mut self, outcome: JobOutcome, output: Extent) -> Result<(), LogError> {
        self.append(EventKind::End(outcome), Some(output))
    }

    fn append(&mut self, kind: EventKind, output: Option<Extent>) -> Result<(), LogError> {
        let event = EventCursor(self.head.event.0 + 1);
        let epoch = Epoch(self.head.epoch.0 + u64::from(matches!(kind, EventKind::Lease { .. })));
        self.write(event.0, &StoredEvent { event: JobEvent { event, kind, epoch, time_ms: now_ms() }, output })?;
        self.head = Head { event, epoch };
        Ok(())
    }

    fn write(&mut self, tag: u64, value: &impl Serialize) -> Result<(), LogError> {
        self.log.append(tag, &serde_json::to_vec(value).expect("a record has only strings for keys"))?;
        self.log.sync().map(drop)
    }
}

/// A job as of its last durable event. Reading one costs the same however many events there are.
#[derive(Debug)]
pub(super) struct Summary {
    pub(super) manifest: Manifest,
    pub(super) worker: Option<ProcessId>,
    pub(super) head: Head,
    pub(super) end: Option<End>,
    log: LogReader,
    committed: Position,
}

impl Summary {
    /// `None` if there is no such job.
    pub(super) fn read(folder: &Folder) -> Result<Option<Self>, LogError> {
        let mut log = LogReader::new(Arc::new(RealDisk), &folder.events(), FORMAT);
        let committed = log.committed()?;
        let Some(first) = log.next(Position::START, committed)? else { return Ok(None) };
        let manifest = decode(&mut log, &first)?;
        let mut summary = Self { manifest, worker: None, head: Head::default(), end: None, log, committed };
        let Some(second) = summary.log.next(first.end(), committed)? else { return Ok(Some(summary)) };
        if let EventKind::Start { worker, .. } = decode::<StoredEvent>(&mut summary.log, &second)?.event.kind {
            summary.worker = Some(worker);
        }
        let StoredEvent { event, output } = match summary.log.previous(committed)? {
            (_, Some(damage)) => return Err(damage.into()),
            (last, None) => decode(&mut summary.log, &last.unwrap_or(second))?,
        };
        summary.head = Head { event: event.event, epoch: event.epoch };
        if let (EventKind::End(outcome), Some(output)) = (event.kind, output) {
            summary.end = Some(End { outcome, output, time_ms: event.time_ms });
        }
        Ok(Some(summary))
    }

    /// At most `limit` of the events that follow `after`.
    pub(super) fn events(&mut self, after: EventCursor, limit: u64) -> Result<Vec<JobEvent>, LogError> {
        let (mut position, mut high) = (Position::START, self.committed);
        while position < high {
            let middle = position.midpoint(high);
            match self.log.search(middle, self.committed)? {
                Some(record) if record.tag <= after.0 => position = record.end(),
                _ => high = middle,
            }
        }
        let mut events = Vec::new();
        while (events.len() as u64) < limit
            && let Some(record) = self.log.next(position, self.committed)?
        {
            events.push(decode::<StoredEvent>(&mut self.log, &record)?.event);
            position = record.end();
        }
        Ok(events)
    }
}

fn decode<T: DeserializeOwned>(log: &mut LogReader, record: &Record) -> Result<T, LogError> {
    serde_json::from_slice(&log.payload(record)?).map_err(|_| log.damage_at(record.position).into())
}
