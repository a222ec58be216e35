//! Whose code is running, and which cells are stopped.
//!
//! The *current* cell belongs to the running task, not to the cell that defined the function. Handles
//! carry it, and so does every promise, to the jobs that work towards it. This state is in Rust
//! because an interrupt skips `finally`, and so would tear it in JavaScript.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use cellkeep_protocol::{CellNumber, Control};

use crate::quickjs::{JobId, JsResult, Marks, Realm, Value};

/// The current cell while only the guest's own code runs. It is never stopped.
pub(crate) const NO_CELL: CellNumber = CellNumber(0);

/// How long another cell's task may keep a stopped cell from ending, before it is stopped too.
const HOG_PATIENCE: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The engine said so, and knows why.
    Ordered,
    OutOfMemory,
    /// QuickJS gave up with an `InternalError`, which no script can catch.
    Fatal,
    /// `process.exit`, with its code.
    Exit(i32),
    /// It waits for something that cannot happen.
    HopelessAwait,
    /// Its task would not make way for another cell.
    Hog,
}

/// On whose behalf code runs.
#[derive(Debug, Clone)]
pub(crate) struct Task {
    pub(crate) cell: CellNumber,
    /// What `AsyncLocalStorage` holds for it, or `undefined`.
    pub(crate) scope: Value,
}

impl Task {
    fn from_marks([cell, scope]: Marks) -> Option<Self> {
        Some(Self { cell: CellNumber(cell.as_number()? as u64), scope })
    }
}

#[derive(Debug)]
pub(crate) struct Tasks {
    realm: Realm,
    current: RefCell<Task>,
    current_is_stopped: Cell<bool>,
    /// Who queued the waiting jobs: each task, in order, with the last of those that it queued.
    queuers: RefCell<VecDeque<(JobId, Task)>>,
    /// The callbacks of `process.nextTick`.
    ticks: RefCell<VecDeque<(Value, Task)>>,
    /// The cell that has started and not yet finished.
    running: Cell<Option<CellNumber>>,
    /// Stopped cells that the event loop has yet to clear away.
    stopping: RefCell<Vec<(CellNumber, Cause)>>,
    /// From when whatever is running counts as a hog.
    hog_deadline: Cell<Option<Instant>>,
}

impl Tasks {
    pub(crate) fn new(realm: Realm) -> Self {
        Self {
            realm,
            current: RefCell::new(Task { cell: NO_CELL, scope: Value::UNDEFINED }),
            current_is_stopped: Cell::new(false),
            queuers: RefCell::default(),
            ticks: RefCell::default(),
            running: Cell::new(None),
            stopping: RefCell::new(Vec::new()),
            hog_deadline: Cell::new(None),
        }
    }

    pub(crate) fn current(&self) -> CellNumber {
        self.current.borrow().cell
    }

    pub(crate) fn current_task(&self) -> Task {
        self.current.borrow().clone()
    }

    pub(crate) fn current_is_stopped(&self) -> bool {
        self.current_is_stopped.get()
    }

    pub(crate) fn running(&self) -> Option<CellNumber> {
        self.running.get()
    }

    pub(crate) fn set_running(&self, cell: Option<CellNumber>) {
        self.running.set(cell);
        self.hog_deadline.set(None);
    }

    pub(crate) fn enter(&self, cell: CellNumber) {
        self.enter_task(Task { cell, scope: Value::UNDEFINED });
    }

    pub(crate) fn enter_task(&self, task: Task) {
        self.note_queued_jobs();
        let cell = task.cell;
        if self.current.replace(task).cell != cell {
            self.current_is_stopped.set(self.is_stopped(cell));
        }
    }

    /// Gives a new promise to the current task.
    pub(crate) fn adopt(&self, promise: &Value) {
        let Task { cell, scope } = self.current_task();
        if let Err(thrown) = self.realm.mark_promise(promise, [Value::number(cell.0 as f64), scope]) {
            self.realm.catch(thrown);
        }
    }

    pub(crate) fn queue_tick(&self, callback: Value) {
        self.ticks.borrow_mut().push_back((callback, self.current_task()));
    }

    pub(crate) fn has_ticks(&self) -> bool {
        !self.ticks.borrow().is_empty()
    }

    /// Runs the next tick, if there is one, or drops it if its cell is stopped.
    pub(crate) fn run_tick(&self) -> Option<JsResult<()>> {
        let (callback, task) = self.ticks.borrow_mut().pop_front()?;
        self.enter_task(task);
        Some(if self.current_is_stopped() { Ok(()) } else { self.realm.call(&callback, &[]).map(drop) })
    }

    /// The same for the next microtask. It belongs to the task of its promise, or else to the one that queued it.
    pub(crate) fn run_job(&self) -> Option<JsResult<()>> {
        let job = self.realm.first_job()?;
        self.note_queued_jobs();
        let (last, queuer) = self.queuers.borrow().front()?.clone();
        self.enter_task(self.realm.marks_of_first_job().and_then(Task::from_marks).unwrap_or(queuer));
        if job == last {
            self.queuers.borrow_mut().pop_front();
        }
        if self.current_is_stopped() {
            self.realm.disarm_first_job();
        }
        Some(self.realm.run_first_job())
    }

    /// Puts the jobs that are new since the last call down to the current task.
    fn note_queued_jobs(&self) {
        let mut queuers = self.queuers.borrow_mut();
        if let Some(last) = self.realm.last_job().filter(|&last| queuers.back().is_none_or(|&(noted, _)| noted != last))
        {
            queuers.push_back((last, self.current_task()));
        }
    }

    pub(crate) fn stop(&self, cell: CellNumber, cause: Cause) {
        if cell != NO_CELL && !self.is_stopped(cell) {
            self.stopping.borrow_mut().push((cell, cause));
            self.current_is_stopped.set(self.is_stopped(self.current()));
            if self.running() == Some(cell) {
                self.hog_deadline.set(Some(Instant::now() + HOG_PATIENCE));
            }
        }
    }

    pub(crate) fn obey(&self, orders: impl Iterator<Item = Control>) {
        for order in orders {
            match order {
                Control::Stop(cell, _) => self.stop(cell, Cause::Ordered),
                Control::MakeWay if self.running().is_none() => self.hog_deadline.set(Some(Instant::now())),
                Control::MakeWay => {}
            }
        }
        if self.hog_deadline.get().is_some_and(|deadline| Instant::now() >= deadline) {
            self.stop(self.current(), Cause::Hog);
        }
    }

    /// Moves the newly stopped cells into the heap's record, and returns them. Call it between turns.
    pub(crate) fn take_stopping(&self) -> Vec<(CellNumber, Cause)> {
        self.hog_deadline.set(None);
        let stopping = self.stopping.take();
        for &(cell, _) in &stopping {
            let (index, bit) = place_in_record(cell);
            let word = Value::number((self.stopped_word(index) | bit).into());
            if let Err(thrown) = self.realm.define(&self.realm.stopped_cells(), &index.to_string(), word) {
                self.realm.catch(thrown);
            }
        }
        stopping
    }

    pub(crate) fn has_stopping(&self) -> bool {
        !self.stopping.borrow().is_empty()
    }

    pub(crate) fn is_stopped(&self, cell: CellNumber) -> bool {
        let (index, bit) = place_in_record(cell);
        self.stopping.borrow().iter().any(|&(stopping, _)| stopping == cell) || self.stopped_word(index) & bit != 0
    }

    fn stopped_word(&self, index: u64) -> u32 {
        let word = self.realm.get_index(&self.realm.stopped_cells(), index);
        word.ok().and_then(|word| word.as_number()).map_or(0, |word| word as u32)
    }
}

/// The record of stopped cells is a bitmap, since it is kept for good.
fn place_in_record(cell: CellNumber) -> (u64, u32) {
    let bits = u64::from(u32::BITS);
    (cell.0 / bits, 1 << (cell.0 % bits))
}
