//! What an op can ask of the guest around it.

use std::any::Any;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use cellkeep_protocol::{Caller, CellNumber};
use tokio::runtime::Runtime;

use super::{OpError, OpResult, Operation};
use crate::HandleId;
use crate::handles::{Kind, Task};
use crate::host::Host;

/// How often a blocked op looks at the clock, for orders that take effect after a delay.
const BLOCKED_CHECK: Duration = Duration::from_millis(50);

/// The guest, as an op sees it.
pub struct OpContext<'a> {
    pub(crate) host: &'a Host,
}

impl OpContext<'_> {
    /// The cell whose task made this call.
    pub fn cell(&self) -> CellNumber {
        self.host.tasks.current()
    }

    /// The directory and environment of the client that sent the latest cell.
    pub fn caller(&self) -> Rc<Caller> {
        self.host.caller.borrow().clone()
    }

    /// Keeps something that cannot be saved, such as an open file. It is dropped when it is closed
    /// or its cell is stopped, and until then `description` names it in `status`.
    pub fn open(&self, description: impl Into<String>, resource: impl Any + Send + Sync) -> HandleId {
        self.host.open_handle(description.into(), Kind::Resource(Arc::new(resource)))
    }

    /// What [`OpContext::open`] keeps under that id, or a clear error if it is closed or lost.
    pub fn resource<T: Any + Send + Sync>(&self, id: HandleId) -> OpResult<Arc<T>> {
        self.host.handles.borrow().resource(id).and_then(|resource| resource.downcast().ok()).ok_or_else(|| {
            OpError::new("the handle is closed, or was lost when its cell was stopped or the pad last slept or crashed")
                .with("code", "EBADF")
        })
    }

    /// Ends a handle, and says whether it was open.
    pub fn close(&self, id: HandleId) -> bool {
        self.host.handles.borrow_mut().close(id)
    }

    /// The Tokio runtime, which starts on first use.
    pub fn runtime(&self) -> OpResult<&Runtime> {
        if let Some(runtime) = self.host.runtime.get() {
            return Ok(runtime);
        }
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| OpError::new(format_args!("cannot start a thread: {error}")))?;
        Ok(self.host.runtime.get_or_init(|| runtime))
    }

    /// Waits for work that may take long, for an op that must answer at once. No JavaScript runs
    /// meanwhile, but stopping the cell ends the wait and drops the work.
    pub fn block_on<T: Send + 'static>(&self, work: impl Future<Output = OpResult<T>> + Send + 'static) -> OpResult<T> {
        let (sender, receiver) = mpsc::channel();
        let alarm = self.host.orders.alarm().clone();
        let _task = Task::spawn(self.runtime()?, work, move |outcome| {
            let _ = sender.send(outcome);
            alarm.ring();
        });
        loop {
            if let Ok(outcome) = receiver.try_recv() {
                return outcome;
            }
            if self.host.must_stop() {
                return Err(OpError::new("the cell was stopped"));
            }
            self.host.orders.alarm().wait(Some(BLOCKED_CHECK));
        }
    }

    pub(super) fn spawn(&self, operation: Operation) -> OpResult<HandleId> {
        let id = self.host.next_handle();
        let (completions, alarm) = (self.host.completions.clone(), self.host.orders.alarm().clone());
        let task = Task::spawn(self.runtime()?, operation.future, move |outcome| {
            let _ = completions.send((id, outcome));
            alarm.ring();
        });
        self.host.handles.borrow_mut().insert(id, self.cell(), operation.description, Kind::Task(task));
        Ok(id)
    }
}

impl std::fmt::Debug for OpContext<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OpContext").field("cell", &self.cell()).finish()
    }
}
