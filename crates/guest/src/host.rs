//! All that JavaScript can reach in Rust. None of it is saved: a woken guest starts with a new one.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::mpsc::Sender;

use cellkeep_protocol::{Caller, CellNumber, FromGuest, ToGuest};

use crate::compile::Compiler;
use crate::handles::{HandleTable, Kind};
use crate::heap::meter;
use crate::link::Link;
use crate::natives::{Arguments, NATIVES};
use crate::ops::{Op, OpFunction};
use crate::orders::Orders;
use crate::portable::SecretWatch;
use crate::quickjs::{Callbacks, JsResult, Native, Realm, Value};
use crate::tasks::{Cause, NO_CELL, Tasks};
use crate::{Access, HandleId, OpContext, OpError, OpResult, OpTable, OpValue, Ops};

pub(crate) type Completion = (HandleId, OpResult<OpValue>);

/// Whether ops may reach outside the guest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effects {
    /// The engine has not been asked since the last cell started.
    Unasked,
    Allowed,
    /// For work that is not a cell.
    Refused,
}

/// A rejected promise that has no handler so far.
#[derive(Debug)]
pub(crate) struct Rejection {
    pub(crate) order: u64,
    pub(crate) cell: CellNumber,
    pub(crate) reason: Value,
    /// Held so that no other promise takes its address.
    _promise: Value,
}

pub(crate) struct Host {
    pub(crate) realm: Realm,
    pub(crate) library: Box<dyn Ops>,
    pub(crate) ops: OpTable,
    pub(crate) link: RefCell<Link>,
    pub(crate) orders: Orders,
    pub(crate) tasks: Tasks,
    pub(crate) handles: RefCell<HandleTable>,
    pub(crate) completions: Sender<Completion>,
    pub(crate) runtime: OnceCell<tokio::runtime::Runtime>,
    pub(crate) caller: RefCell<Rc<Caller>>,
    pub(crate) secrets: SecretWatch,
    pub(crate) effects: Cell<Effects>,
    pub(crate) compiler: Compiler,
    rejections: RefCell<HashMap<usize, Rejection>>,
    rejections_seen: Cell<u64>,
}

impl Host {
    pub(crate) fn new(
        realm: Realm,
        library: Box<dyn Ops>,
        link: Link,
        orders: Orders,
        completions: Sender<Completion>,
    ) -> Self {
        let mut ops = OpTable::default();
        library.register(&mut ops);
        Self {
            realm,
            library,
            ops,
            link: RefCell::new(link),
            orders,
            tasks: Tasks::new(realm),
            handles: RefCell::default(),
            completions,
            runtime: OnceCell::new(),
            caller: RefCell::default(),
            secrets: SecretWatch::default(),
            effects: Cell::new(Effects::Refused),
            compiler: Compiler::default(),
            rejections: RefCell::default(),
            rejections_seen: Cell::new(0),
        }
    }

    pub(crate) fn next_handle(&self) -> HandleId {
        HandleId(self.realm.next_handle())
    }

    pub(crate) fn open_handle(&self, description: String, kind: Kind) -> HandleId {
        let id = self.next_handle();
        self.handles.borrow_mut().insert(id, self.tasks.current(), description, kind);
        id
    }

    /// Takes in the engine's orders, and says whether the current task must end.
    pub(crate) fn must_stop(&self) -> bool {
        self.tasks.obey(self.orders.take());
        self.tasks.current_is_stopped()
    }

    /// Ends the calling JavaScript if its cell is stopped.
    pub(crate) fn ensure_live(&self) -> JsResult<()> {
        if self.tasks.current_is_stopped() { Err(self.realm.throw_uncatchable()) } else { Ok(()) }
    }

    /// Stops the current task if live values are over the memory limit.
    pub(crate) fn enforce_memory_limit(&self) {
        if meter::is_exhausted() {
            self.tasks.stop(self.tasks.current(), Cause::OutOfMemory);
        }
    }

    /// The rejections that are still unhandled, oldest first.
    pub(crate) fn take_rejections(&self) -> Vec<Rejection> {
        let mut rejections: Vec<_> = self.rejections.take().into_values().collect();
        rejections.sort_by_key(|rejection| rejection.order);
        rejections
    }

    /// Copies an op's result into the heap.
    pub(crate) fn take_in(&self, data: OpValue) -> JsResult<Value> {
        self.secrets.check(self.realm, &data)?;
        self.realm.copy_in(data)
    }

    /// Makes a caller the current one, and returns the last.
    pub(crate) fn receive(&self, caller: Caller) -> Rc<Caller> {
        let caller = Rc::new(caller);
        self.secrets.meet(&caller);
        self.caller.replace(caller)
    }

    fn call_op(&self, op: &Op, arguments: &[Value]) -> JsResult<Value> {
        let function = match &op.function {
            OpFunction::Copying(function) => function,
            OpFunction::Lending(function) => {
                return self.realm.copy_in(self.realm.with_data(&Arguments::from(arguments)[0], function)?);
            }
            OpFunction::Comparing(function) => {
                let (realm, arguments) = (self.realm, Arguments::from(arguments));
                let order = realm.with_text(&arguments[1], |left| {
                    realm.with_text(&arguments[2], |right| function(arguments.number(0) as u64, &left, &right))
                })??;
                return Ok(order.map_or(Value::NULL, |order| Value::number((order as i8).into())));
            }
        };
        let arguments = arguments.iter().map(|argument| self.realm.copy_out(argument)).collect::<JsResult<_>>()?;
        self.ensure_live()?;
        let outcome = self.admit(op).and_then(|()| function(&OpContext { host: self }, OpValue::List(arguments)));
        self.ensure_live()?;
        outcome.map_or_else(|error| Err(self.realm.throw_error(error)), |data| self.take_in(data))
    }

    fn admit(&self, op: &Op) -> OpResult<()> {
        let mut link = self.link.borrow_mut();
        // What a request has left behind, such as a callback, belongs to no cell.
        let effects = if self.tasks.current() == NO_CELL { Effects::Refused } else { self.effects.get() };
        match (op.access, effects) {
            (Access::Pure, _) => {}
            (Access::Effect, Effects::Refused) => {
                return Err(OpError::new(format_args!("{} is not allowed here", op.name)));
            }
            (Access::Effect, Effects::Unasked) => {
                link.queue(&FromGuest::WantEffect);
                let answer = |message: &ToGuest| {
                    if let ToGuest::Proceed(answer) = message { Some(answer.clone()) } else { None }
                };
                link.wait_for(answer).map_err(OpError::new)?;
                self.effects.set(Effects::Allowed);
                crate::startup::note_effect();
            }
            // The op may block, and what was printed before it should not wait for that.
            _ => link.flush(),
        }
        Ok(())
    }
}

impl Callbacks for Host {
    fn call(&self, Native(number): Native, arguments: &[Value]) -> JsResult<Value> {
        match NATIVES.get(usize::from(number)) {
            Some((_, native)) => native(self, arguments.into()),
            None => self.call_op(&self.ops.ops[usize::from(number) - NATIVES.len()], arguments),
        }
    }

    fn should_interrupt(&self) -> bool {
        self.enforce_memory_limit();
        self.link.borrow_mut().flush_overdue_output();
        self.must_stop()
    }

    fn track_promise(&self, promise: Value) {
        self.tasks.adopt(&promise);
    }

    fn track_rejection(&self, promise: Value, reason: Value, is_handled: bool) {
        let mut rejections = self.rejections.borrow_mut();
        if is_handled {
            rejections.remove(&promise.identity());
        } else {
            let order = self.rejections_seen.replace(self.rejections_seen.get() + 1);
            rejections
                .insert(promise.identity(), Rejection { order, cell: self.tasks.current(), reason, _promise: promise });
        }
    }
}
