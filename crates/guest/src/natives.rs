//! The functions of `cellkeep:native`, which the guest's own JavaScript is built on. Unlike ops,
//! they work on values in the heap. `js/native.d.ts` describes each.

use std::cell::RefCell;
use std::ops::Index;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use cellkeep_protocol::{CellNumber, Nonce, Stream};

use crate::handles::Kind;
use crate::host::Host;
use crate::quickjs::{JsResult, Native, PromiseState, Value};
use crate::tasks::{Cause, NO_CELL, Task};
use crate::{HandleId, OpError, compile, modules, portable, scripts};

type NativeFunction = fn(&Host, Arguments<'_>) -> JsResult<Value>;

pub(crate) const NATIVES: &[(&str, NativeFunction)] = &[
    ("loadScript", scripts::load),
    ("op", op),
    ("newPad", |host, _| host.realm.new_pad()),
    ("compileCell", compile::compile_cell),
    ("locate", compile::locate),
    ("locateAwait", compile::locate_await),
    ("callees", compile::callees),
    ("compileModule", modules::compile),
    ("locateInModule", modules::locate),
    ("evaluate", |host, args| host.realm.evaluate(&host.realm.text(&args[0])?, host.realm.text(&args[1])?)),
    ("isFileInUse", |host, args| Ok(Value::boolean(host.realm.is_file_in_use(&host.realm.text(&args[0])?)))),
    ("callerFile", |host, _| host.realm.caller_file()),
    ("currentCell", |host, _| Ok(Value::number(host.tasks.current().0 as f64))),
    ("currentScope", |host, _| Ok(host.tasks.current_task().scope)),
    ("enterTask", enter_task),
    ("isStopped", |host, args| Ok(Value::boolean(host.tasks.is_stopped(args.cell(0))))),
    ("queueTick", queue_tick),
    ("whenSettled", |host, args| host.realm.then(&args[0], &args[1], &args[2])),
    ("exit", exit),
    ("print", print),
    ("startTimer", start_timer),
    ("closeHandle", |host, args| Ok(Value::boolean(host.handles.borrow_mut().close(args.handle(0))))),
    ("setReferenced", set_referenced),
    ("isWaiting", |host, args| Ok(Value::boolean(host.handles.borrow().is_waiting(args.cell(0))))),
    ("random", random),
    ("now", now),
    ("setTimeZone", set_time_zone),
    ("className", |host, args| host.realm.class_name(&args[0])),
    ("proxyTarget", |host, args| host.realm.proxy_target(&args[0])),
    ("proxyHandler", |host, args| host.realm.proxy_handler(&args[0])),
    ("copyIterator", |host, args| host.realm.copy_iterator(&args[0], &args[1])),
    ("copies", |host, args| {
        host.realm.copies(&args[0], args.number(1) as u64, args.given.get(2..).unwrap_or_default())
    }),
    ("promiseState", promise_state),
    ("heapBytes", |_, _| Ok(Value::number(crate::heap::meter::used_bytes() as f64))),
    ("isOverMemoryLimit", |_, _| Ok(Value::boolean(crate::heap::meter::is_exhausted()))),
    ("ownProperties", portable::own_properties),
    ("encodeGraph", portable::encode_graph),
    ("defineFunction", portable::define_function),
    ("startRedacting", portable::start_redacting),
    ("isSecretSetting", portable::is_secret_setting),
    ("undoChanges", portable::undo_changes),
    ("maskBytes", portable::mask_bytes),
];

/// A native's arguments. Missing ones are `undefined`.
pub(crate) struct Arguments<'a> {
    given: &'a [Value],
    missing: Value,
}

impl<'a> From<&'a [Value]> for Arguments<'a> {
    fn from(given: &'a [Value]) -> Self {
        Self { given, missing: Value::UNDEFINED }
    }
}

impl Index<usize> for Arguments<'_> {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.given.get(index).unwrap_or(&self.missing)
    }
}

impl Arguments<'_> {
    pub(crate) fn number(&self, index: usize) -> f64 {
        self[index].as_number().unwrap_or(0.0)
    }

    pub(crate) fn flag(&self, index: usize) -> bool {
        self[index].as_boolean() == Some(true)
    }

    fn cell(&self, index: usize) -> CellNumber {
        CellNumber(self.number(index) as u64)
    }

    fn handle(&self, index: usize) -> HandleId {
        HandleId(self.number(index) as u64)
    }
}

/// The object that holds them all.
pub(crate) fn object(host: &Host) -> JsResult<Value> {
    let object = host.realm.object()?;
    for (&(name, _), number) in NATIVES.iter().zip(0..) {
        host.realm.define(&object, name, host.realm.native_function(name, Native(number))?)?;
    }
    Ok(object)
}

fn op(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let name = host.realm.text(&args[0])?;
    match host.ops.ops.iter().position(|op| op.name == name) {
        Some(index) => host.realm.native_function(&name, Native((NATIVES.len() + index) as u16)),
        None => Err(host.realm.throw_error(OpError::new(format_args!("this guest has no op named {name}")))),
    }
}

fn enter_task(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.tasks.enter_task(Task { cell: args.cell(0), scope: args[1].clone() });
    Ok(Value::boolean(!host.tasks.current_is_stopped()))
}

fn queue_tick(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.tasks.queue_tick(args[0].clone());
    Ok(Value::UNDEFINED)
}

fn exit(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.tasks.stop(host.tasks.current(), Cause::Exit(args.number(0) as i32));
    Err(host.realm.throw_uncatchable())
}

fn print(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.ensure_live()?;
    let stream = if args.number(0) == 2.0 { Stream::Stderr } else { Stream::Stdout };
    let print = |bytes: &[u8]| host.link.borrow_mut().print(host.tasks.current(), stream, bytes);
    host.realm.with_data(&args[1], print)?;
    if args.flag(2) {
        print(b"\n");
    }
    Ok(Value::UNDEFINED)
}

fn start_timer(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.ensure_live()?;
    if host.tasks.current() == NO_CELL {
        return Err(host.realm.throw_error(OpError::new("a timer is not allowed here")));
    }
    let (delay_ms, repeats) = (args.number(0) as u32, args.flag(1));
    let delay = Duration::from_millis(delay_ms.into());
    let description = format!("{} of {delay_ms} ms", if repeats { "interval" } else { "timer" });
    let id =
        host.open_handle(description, Kind::Timer { due: Instant::now() + delay, period: repeats.then_some(delay) });
    Ok(Value::number(id.0 as f64))
}

fn set_referenced(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.handles.borrow_mut().set_referenced(args.handle(0), args.flag(1));
    Ok(Value::UNDEFINED)
}

/// Its state is outside the heap, or forks would repeat each other.
fn random(_: &Host, _: Arguments<'_>) -> JsResult<Value> {
    thread_local! {
        static GENERATOR: RefCell<fastrand::Rng> = RefCell::new(Nonce::random().map_or_else(
            |_| fastrand::Rng::new(),
            |Nonce(seed)| fastrand::Rng::with_seed(u128::from_le_bytes(seed) as u64),
        ));
    }
    Ok(Value::number(GENERATOR.with_borrow_mut(fastrand::Rng::f64)))
}

/// Steady inside one guest, and on the wall clock's scale so that it still means something in the next.
fn now(_: &Host, _: Arguments<'_>) -> JsResult<Value> {
    static START: LazyLock<(Duration, Instant)> =
        LazyLock::new(|| (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now()));
    Ok(Value::number((START.0 + START.1.elapsed()).as_secs_f64() * 1000.0))
}

fn set_time_zone(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let zone = (!args[0].is_undefined()).then(|| host.realm.text(&args[0])).transpose()?;
    host.realm.set_time_zone(zone.as_deref());
    Ok(Value::UNDEFINED)
}

fn promise_state(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (state, value) = match host.realm.promise_state(&args[0]) {
        None => return Ok(Value::UNDEFINED),
        Some(PromiseState::Pending) => ("pending", Value::UNDEFINED),
        Some(PromiseState::Fulfilled(value)) => ("fulfilled", value),
        Some(PromiseState::Rejected(reason)) => ("rejected", reason),
    };
    host.realm.array(vec![host.realm.string(state)?, value])
}
