//! Whose code is running, and which cells are stopped.
//!
//! The *current* cell belongs to the running task, not to the cell that defined the function. It is
//! carried by handles, by `then` and by `await`: see `js/tasks.js`. This state is in Rust because
//! an interrupt skips `finally`, and so would tear it in JavaScript.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use cellkeep_protocol::{CellNumber, Control};

use crate::quickjs::{Realm, Value};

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

#[derive(Debug)]
pub(crate) struct Tasks {
    realm: Realm,
    current: Cell<CellNumber>,
    current_is_stopped: Cell<bool>,
    /// The cell for the next microtask, which resumes one of its `await`s.
    carried: Cell<Option<CellNumber>>,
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
            current: Cell::new(NO_CELL),
            current_is_stopped: Cell::new(false),
            carried: Cell::new(None),
            running: Cell::new(None),
            stopping: RefCell::new(Vec::new()),
            hog_deadline: Cell::new(None),
        }
    }

    pub(crate) fn current(&self) -> CellNumber {
        self.current.get()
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
        if self.current.replace(cell) != cell {
            self.current_is_stopped.set(self.is_stopped(cell));
        }
    }

    pub(crate) fn carry(&self, cell: CellNumber) {
        self.carried.set(Some(cell));
    }

    /// Enters the cell of the next microtask: the one that was carried, or else the one whose turn it is.
    pub(crate) fn enter_job(&self, turn: CellNumber) {
        self.enter(self.carried.take().unwrap_or(turn));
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
        for (cell, _) in &stopping {
            if let Err(thrown) = self.realm.define(&self.realm.stopped_cells(), &cell.to_string(), Value::boolean(true))
            {
                self.realm.catch(thrown);
            }
        }
        stopping
    }

    pub(crate) fn has_stopping(&self) -> bool {
        !self.stopping.borrow().is_empty()
    }

    pub(crate) fn is_stopped(&self, cell: CellNumber) -> bool {
        self.stopping.borrow().iter().any(|&(stopping, _)| stopping == cell)
            || self.realm.get_index(&self.realm.stopped_cells(), cell.0).is_ok_and(|mark| !mark.is_undefined())
    }
}
