//! A guest's calls to its host. A tool call's record is synced before the tool sees it, and its
//! result before the cell does. All that came in one step shares one sync.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SendError, Sender};

use cellkeep_process::Alarm;
use cellkeep_protocol::{CellNumber, HostRequest, Image, ToGuest};
use cellkeep_snapshot::Table;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Pad;
use crate::journal::CellRecord;
use crate::{CallRecord, CallStatus, Cancellation, EngineError, HostTools, Reply, ToolCall, ToolError, no_such_tool};

/// Each [`CallRecord`], by its number.
const CALLS: Table = Table(8);

const LARGEST_RESULT_BYTES: usize = 64 << 20;

/// The first and the last of a cell's calls. Another cell's background work may have made some between them.
#[derive(Debug, Serialize, Deserialize)]
struct CallSpan(u64, u64);

impl CellRecord for CallSpan {
    const TABLE: Table = Table(9);
}

/// What a cell has passed to `display`.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Images(Vec<Image>);

impl CellRecord for Images {
    const TABLE: Table = Table(10);
}

/// A call's value as JSON.
type Returned = Result<String, ToolError>;
type Channel<T> = (Sender<T>, Receiver<T>);
type Errand = Box<dyn FnOnce() + Send>;

#[derive(Debug)]
struct OpenCall {
    cell: CellNumber,
    /// What waits for it in the live guest, if anything still does.
    handle: Option<u64>,
    record: Option<u64>,
    cancellation: Cancellation,
}

#[derive(Debug)]
pub(crate) struct Calls {
    /// The tools of the client that sent each cell.
    pub(crate) lent: BTreeMap<CellNumber, Arc<dyn HostTools>>,
    pub(crate) jobs: Option<Arc<dyn HostTools>>,
    open: HashMap<u64, OpenCall>,
    last_opened: u64,
    /// Calls that go to their tools after the next sync.
    unsynced: Vec<(Arc<dyn HostTools>, ToolCall, Reply<Value>)>,
    returns: Channel<(u64, Returned)>,
    /// Wakes the engine for a return.
    alarm: Alarm,
    /// The embedder's code runs on this thread, where it cannot delay a deadline.
    errands: Sender<Errand>,
}

impl Calls {
    pub(super) fn new(alarm: Alarm) -> Self {
        Self {
            lent: BTreeMap::new(),
            jobs: None,
            open: HashMap::new(),
            last_opened: 0,
            unsynced: Vec::new(),
            returns: mpsc::channel(),
            alarm,
            errands: mpsc::channel().0,
        }
    }

    fn open<T: Serialize>(&mut self, cell: CellNumber, handle: u64, record: Option<u64>) -> Reply<T> {
        self.last_opened += 1;
        let (key, returns, alarm) = (self.last_opened, self.returns.0.clone(), self.alarm.clone());
        let (reply, cancellation) = Reply::new(move |outcome: Result<T, _>| {
            let _ = returns.send((key, outcome.and_then(|value| encode(&value))));
            alarm.ring();
        });
        self.open.insert(key, OpenCall { cell, handle: Some(handle), record, cancellation });
        reply
    }

    fn run(&mut self, errand: impl FnOnce() + Send + 'static) {
        // There is no thread before the first errand, or after one that panicked.
        if let Err(SendError(errand)) = self.errands.send(Box::new(errand)) {
            let (sender, errands) = mpsc::channel();
            let work = move || std::iter::once(errand).chain(errands).for_each(|errand| errand());
            // If it cannot start, the errand is dropped, which fails its call.
            let _ = std::thread::Builder::new().name("tools".into()).spawn(work);
            self.errands = sender;
        }
    }

    /// Cancels the calls of that cell, or of all. A result that comes anyway is still recorded.
    pub(super) fn abandon(&mut self, cell: Option<CellNumber>) {
        let theirs = self.open.values_mut().filter(|call| cell.is_none_or(|cell| cell == call.cell));
        let waiting: Vec<_> = theirs.filter_map(|call| call.handle.take().map(|_| call.cancellation.clone())).collect();
        if !waiting.is_empty() {
            self.run(move || waiting.iter().for_each(Cancellation::cancel));
        }
    }
}

fn encode(value: &impl Serialize) -> Returned {
    let json = serde_json::to_string(value).map_err(|error| ToolError::Failed(error.to_string()))?;
    if json.len() > LARGEST_RESULT_BYTES {
        let limit = LARGEST_RESULT_BYTES >> 20;
        return Err(ToolError::Failed(format!("the result is over the limit of {limit} MiB; pass it in a file")));
    }
    Ok(json)
}

impl Pad {
    pub(super) fn hear_call(&mut self, handle: u64, cell: CellNumber, request: HostRequest) {
        if let Err(reason) = self.take_call(handle, cell, request) {
            self.calls.open::<()>(cell, handle, None).send(Err(reason.to_string()));
        }
    }

    fn take_call(
        &mut self,
        handle: u64,
        cell: CellNumber,
        request: HostRequest,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let tools = self.calls.lent.get(&cell).cloned();
        match request {
            HostRequest::Tool { name, input } => {
                let tools = tools.ok_or_else(|| no_such_tool(&name, []))?;
                let call = ToolCall {
                    call: self.journal.head.last_call + 1,
                    cell,
                    name,
                    input: serde_json::from_str(&input)?,
                };
                self.record_call(&call, RawValue::from_string(input)?)?;
                let reply = self.calls.open(cell, handle, Some(call.call));
                self.calls.unsynced.push((tools, call, reply));
            }
            HostRequest::Job { name, input } => {
                let jobs = self.calls.jobs.clone().ok_or("jobs need a keeper, and this pad runs without one")?;
                let call = ToolCall { call: 0, cell, name, input: serde_json::from_str(&input)? };
                let reply = self.calls.open(cell, handle, None);
                self.calls.run(move || jobs.call(call, reply));
            }
            HostRequest::Descriptions => match (tools, self.calls.open(cell, handle, None)) {
                (Some(tools), reply) => self.calls.run(move || tools.describe(reply)),
                (None, reply) => reply.send(Ok(Vec::new())),
            },
            HostRequest::Records(of) => {
                let records = self.call_records(of)?;
                self.calls.open(cell, handle, None).send(Ok(records));
            }
        }
        Ok(())
    }

    fn record_call(&mut self, call: &ToolCall, input: Box<RawValue>) -> Result<(), EngineError> {
        let &ToolCall { call, cell, ref name, .. } = call;
        let first = self.journal.get(cell)?.map_or(call, |CallSpan(first, _)| first);
        let status = CallStatus::Unanswered;
        let record = CallRecord { call, cell, name: name.clone(), input, status, result: None, error: None };
        self.journal.head.last_call = call;
        self.journal.head.churn_bytes += record.input.get().len() as u64;
        self.journal.put(cell, &CallSpan(first, call));
        self.journal.write(CALLS, call, &record);
        Ok(())
    }

    fn record_return(&mut self, call: u64, returned: &Returned) {
        // A record that is damaged is named when it is read.
        let Ok(Some(mut record)) = self.journal.read::<CallRecord>(CALLS, call) else { return };
        match returned {
            Ok(json) => (record.status, record.result) = (CallStatus::Ok, RawValue::from_string(json.clone()).ok()),
            Err(ToolError::Failed(reason)) => (record.status, record.error) = (CallStatus::Error, Some(reason.clone())),
            Err(ToolError::Unanswered) => return,
        }
        self.journal.head.churn_bytes += returned.as_ref().map_or(0, String::len) as u64;
        self.journal.write(CALLS, call, &record);
    }

    /// Hands new calls to their tools, and results to the guest.
    pub(super) fn pass_calls_on(&mut self) {
        let (mut answers, mut has_records) = (Vec::new(), !self.calls.unsynced.is_empty());
        while let Ok((key, returned)) = self.calls.returns.1.try_recv() {
            let Some(OpenCall { handle, record, .. }) = self.calls.open.remove(&key) else { continue };
            if let Some(call) = record {
                self.record_return(call, &returned);
                has_records = true;
            }
            let outcome = returned.map_err(|error| error.to_string());
            answers.extend(handle.map(|handle| ToGuest::Return { handle, outcome }));
        }
        self.arrivals_are_durable &= !has_records;
        // After a failure, results still reach their cells: they have been paid for, and go out with the next write.
        let synced = if has_records { self.sync_arrivals() } else { Ok(()) };
        for (tools, call, reply) in std::mem::take(&mut self.calls.unsynced) {
            match &synced {
                Ok(()) => self.calls.run(move || tools.call(call, reply)),
                Err(error) => {
                    reply.send(Err(format!("the call was not made, because it could not be recorded: {error}")))
                }
            }
        }
        if let Some(guest) = &mut self.guest {
            answers.iter().for_each(|answer| guest.tell(answer));
        }
    }

    /// The tool calls of that cell, or of all, oldest first.
    pub(crate) fn call_records(&mut self, cell: Option<CellNumber>) -> Result<Vec<CallRecord>, EngineError> {
        match cell {
            Some(cell) if cell.0 == 0 || cell > self.journal.head.last_cell => {
                return Err(EngineError::NoSuchCell(cell));
            }
            Some(cell) => self.journal.ensure_kept(cell)?,
            None => {}
        }
        let mut records = self.read_calls(cell)?;
        for call in self.calls.open.values().filter_map(|call| call.handle.and(call.record)) {
            if let Ok(index) = records.binary_search_by_key(&call, |record| record.call) {
                records[index].status = CallStatus::Running;
            }
        }
        Ok(records)
    }

    fn read_calls(&mut self, cell: Option<CellNumber>) -> Result<Vec<CallRecord>, EngineError> {
        let calls = match cell {
            Some(cell) => self.journal.get(cell)?.map_or(0..0, |CallSpan(first, last)| first..last + 1),
            None => 0..u64::MAX,
        };
        let mut records = Vec::new();
        for call in self.journal.store.keys(CALLS, calls)? {
            let record = self.journal.read::<CallRecord>(CALLS, call)?;
            records.extend(record.filter(|record| cell.is_none_or(|cell| cell == record.cell)));
        }
        Ok(records)
    }

    /// For a cell that was cut off, so that its caller does not pay for the same calls again.
    pub(super) fn mention_calls(&mut self, cell: CellNumber) {
        if let Ok(Some(CallSpan(..))) = self.journal.get(cell) {
            self.notify(format!(
                "the tool calls of cell {cell} are recorded: `await pad.calls({cell})` has their results"
            ));
        }
    }

    /// Removes the calls and images of cells that have expired.
    pub(super) fn remove_calls(&mut self, cells: Range<u64>) -> Result<(), EngineError> {
        for cell in self.journal.store.keys(Images::TABLE, cells.clone())? {
            self.journal.remove::<Images>(CellNumber(cell));
        }
        for cell in self.journal.store.keys(CallSpan::TABLE, cells)?.into_iter().map(CellNumber) {
            for record in self.read_calls(Some(cell))? {
                self.journal.store.put(CALLS, record.call, None);
            }
            self.journal.remove::<CallSpan>(cell);
        }
        Ok(())
    }

    pub(crate) fn images(&mut self, cell: CellNumber) -> Result<Vec<Image>, EngineError> {
        Ok(self.journal.get::<Images>(cell)?.unwrap_or_default().0)
    }

    /// An image belongs to the running cell, since only that one's reply is still to come.
    pub(super) fn keep_image(&mut self, image: Image) {
        let Some(cell) = self.active_cell() else {
            return self.notify("an image was displayed while no cell was running, and was dropped".to_owned());
        };
        let mut images = match self.images(cell) {
            Ok(images) => images,
            Err(error) => return self.notify(format!("an image of cell {cell} was dropped: {error}")),
        };
        self.journal.head.churn_bytes += image.data.len() as u64;
        images.push(image);
        self.journal.put(cell, &Images(images));
    }
}
