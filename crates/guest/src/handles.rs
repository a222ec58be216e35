//! The table of what lives outside the heap: timers, running operations and open resources.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cellkeep_protocol::CellNumber;
use serde::Deserialize;
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;

use crate::{OpError, OpResult, OpValue};

/// How many handles are named one by one.
const MOST_NAMED: usize = 50;

/// What JavaScript holds in place of a handle. No id is ever used twice in one pad.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct HandleId(pub(crate) u64);

impl From<HandleId> for OpValue {
    fn from(id: HandleId) -> Self {
        id.0.into()
    }
}

/// Work on Tokio, which is aborted when this is dropped.
#[derive(Debug)]
pub(crate) struct Task(AbortHandle);

impl Task {
    pub(crate) fn spawn<T: Send + 'static>(
        runtime: &Runtime,
        work: impl Future<Output = OpResult<T>> + Send + 'static,
        deliver: impl FnOnce(OpResult<T>) + Send + 'static,
    ) -> Self {
        let work = runtime.spawn(work);
        let task = Self(work.abort_handle());
        runtime.spawn(async { deliver(work.await.unwrap_or_else(|error| Err(OpError::new(error)))) });
        task
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

#[derive(Debug)]
pub(crate) enum Kind {
    Timer {
        due: Instant,
        period: Option<Duration>,
    },
    Task(#[expect(dead_code, reason = "it is held for its drop")] Task),
    /// The engine will answer it.
    Call,
    Resource(Arc<dyn Any + Send + Sync>),
}

#[derive(Debug)]
struct Handle {
    cell: CellNumber,
    description: String,
    kind: Kind,
    /// As in Node, an unreferenced handle works but is no reason to wait.
    is_referenced: bool,
}

impl Handle {
    fn will_call_back(&self) -> bool {
        !matches!(self.kind, Kind::Resource(_))
    }
}

#[derive(Debug, Default)]
pub(crate) struct HandleTable {
    handles: BTreeMap<HandleId, Handle>,
    timers: BTreeSet<(Instant, HandleId)>,
}

impl HandleTable {
    pub(crate) fn insert(&mut self, id: HandleId, cell: CellNumber, description: String, kind: Kind) {
        if let Kind::Timer { due, .. } = kind {
            self.timers.insert((due, id));
        }
        self.handles.insert(id, Handle { cell, description, kind, is_referenced: true });
    }

    pub(crate) fn close(&mut self, id: HandleId) -> bool {
        let closed = self.handles.remove(&id);
        if let Some(Handle { kind: Kind::Timer { due, .. }, .. }) = closed {
            self.timers.remove(&(due, id));
        }
        closed.is_some()
    }

    /// Closes all that a cell has opened, and returns the ids.
    pub(crate) fn close_all_of(&mut self, cell: CellNumber) -> Vec<HandleId> {
        let mut ids: Vec<_> =
            self.handles.iter().filter(|(_, handle)| handle.cell == cell).map(|(&id, _)| id).collect();
        ids.retain(|&id| self.close(id));
        ids
    }

    pub(crate) fn set_referenced(&mut self, id: HandleId, is_referenced: bool) {
        if let Some(handle) = self.handles.get_mut(&id) {
            handle.is_referenced = is_referenced;
        }
    }

    pub(crate) fn resource(&self, id: HandleId) -> Option<Arc<dyn Any + Send + Sync>> {
        match &self.handles.get(&id)?.kind {
            Kind::Resource(resource) => Some(resource.clone()),
            _ => None,
        }
    }

    /// Closes an operation that has ended, and returns its cell, unless it was closed before.
    pub(crate) fn complete(&mut self, id: HandleId) -> Option<CellNumber> {
        self.handles.remove(&id).map(|handle| handle.cell)
    }

    pub(crate) fn next_due(&self) -> Option<Instant> {
        self.timers.first().map(|&(due, _)| due)
    }

    /// The earliest timer that was due by `now`. It is closed, or set again if it repeats.
    pub(crate) fn fire_timer(&mut self, now: Instant) -> Option<(HandleId, CellNumber)> {
        self.next_due().filter(|&due| due <= now)?;
        let (_, id) = self.timers.pop_first()?;
        let handle = self.handles.get_mut(&id)?;
        let Kind::Timer { due, period: Some(period) } = &mut handle.kind else {
            return self.complete(id).map(|cell| (id, cell));
        };
        *due = Instant::now() + *period;
        self.timers.insert((*due, id));
        Some((id, handle.cell))
    }

    /// Whether anything is left that can run JavaScript.
    pub(crate) fn any_will_call_back(&self) -> bool {
        self.handles.values().any(Handle::will_call_back)
    }

    /// Whether that cell has started something that it should wait for.
    pub(crate) fn is_waiting(&self, cell: CellNumber) -> bool {
        self.handles.values().rev().any(|handle| handle.cell == cell && handle.is_referenced && handle.will_call_back())
    }

    /// The handles that keep the pad awake, for people.
    pub(crate) fn describe(&self) -> Vec<String> {
        let mut live = self.handles.values().filter(|handle| handle.is_referenced && !handle.description.is_empty());
        let name = |handle: &Handle| format!("{} (cell {})", handle.description, handle.cell);
        let mut names: Vec<String> = live.by_ref().take(MOST_NAMED).map(name).collect();
        names.extend(live.next().map(|_| "more".to_owned()));
        names
    }
}
