//! The queue of microtasks, and the promise that each of them works towards.
//!
//! QuickJS has a hook for the making of a promise, but none around `await` or `then`. So this marks
//! each promise as it is made, and finds the mark again from the job at the head of the queue. The
//! structures here mirror private ones of the pinned QuickJS. The `tasks` cases fail if one changes.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use rquickjs::qjs::{self, JSClassID, JSContext, JSValue};

use super::{JsResult, Realm, Thrown, Value};
use crate::heap::ROOTS;

const CLASS_FUNCTION_WITH_DATA: JSClassID = 15;
const CLASS_PROMISE_RESOLVER: JSClassID = 53;
const CLASS_AWAIT_FULFILLED: JSClassID = 56;
const CLASS_AWAIT_REJECTED: JSClassID = 57;
const CLASS_ASYNC_GENERATOR: JSClassID = 60;

/// `list_head`: a place in a ring.
#[repr(C)]
#[derive(Debug)]
struct Link {
    previous: *mut Link,
    next: *mut Link,
}

/// `JSRuntime`, from the promise hook's opaque pointer to the queue.
#[repr(C)]
struct RuntimeFields {
    promise_hook_opaque: *mut c_void,
    _between: [usize; 3],
    jobs: Link,
}

/// `JSJobEntry`. A promise's reaction has five arguments: `resolve`, `reject`, the handler, and two for the outcome.
#[repr(C)]
struct Job {
    _link: Link,
    _context: *mut JSContext,
    run: qjs::JSJobFunc,
    argument_count: c_int,
    arguments: [JSValue; 0],
}

/// The start of `JSAsyncFunctionData`.
#[repr(C)]
struct AsyncCall {
    _link: Link,
    resolve: JSValue,
}

/// `JSCFunctionDataRecord`.
#[repr(C)]
struct FunctionWithData {
    _function: usize,
    _length: u8,
    data_count: u8,
    data: [JSValue; 0],
}

/// `JSAsyncGeneratorData`.
#[repr(C)]
struct AsyncGenerator {
    _object_and_state: [usize; 2],
    _frame: [usize; 13],
    requests: Link,
}

/// The start of `JSAsyncGeneratorRequest`: a call of `next`, `return` or `throw`.
#[repr(C)]
struct GeneratorRequest {
    _link: Link,
    _kind: c_int,
    _argument: JSValue,
    promise: JSValue,
}

/// What [`Realm::follow_jobs`] leaves in the heap's roots.
#[repr(C)]
#[derive(Debug)]
pub(crate) struct JobRoots {
    queue: *mut Link,
    /// The private keys of a promise's marks.
    keys: [qjs::JSAtom; 2],
}

/// Names a job while it is queued.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct JobId(usize);

/// Two values that no script can see. One that is `undefined` takes no room.
pub(crate) type Marks = [Value; 2];

impl Realm {
    /// Sets the promise hook and finds the queue, or says that this is not the QuickJS that it knows.
    pub(super) fn follow_jobs(self, hook: qjs::JSPromiseHook) -> bool {
        // SAFETY: the runtime is valid, and the search ends inside it, at the pointer that was just stored there.
        unsafe {
            qjs::JS_SetPromiseHook(self.runtime(), hook, ROOTS.cast());
            let mut fields = self.runtime().cast::<RuntimeFields>();
            while (*fields).promise_hook_opaque != ROOTS.cast() {
                fields = fields.byte_add(size_of::<usize>());
            }
            let queue = &raw mut (*fields).jobs;
            let keys = [c"cell", c"scope"].map(|name| {
                let symbol = Value::from_result(self, qjs::JS_NewPrivateSymbol(self.context(), name.as_ptr()));
                symbol.map_or(qjs::JS_ATOM_NULL, |symbol| qjs::JS_ValueToAtom(self.context(), symbol.raw))
            });
            (*ROOTS).jobs = JobRoots { queue, keys };
            (*queue).next == queue && (*queue).previous == queue && !keys.contains(&qjs::JS_ATOM_NULL)
        }
    }

    pub(crate) fn mark_promise(self, promise: &Value, marks: Marks) -> JsResult<()> {
        for (key, mark) in self.mark_keys().into_iter().zip(marks).filter(|(_, mark)| !mark.is_undefined()) {
            // SAFETY: the promise and the atom are live, and the call takes the mark's reference.
            if unsafe { qjs::JS_DefinePropertyValue(self.context(), promise.raw, key, mark.into_raw(), 0) } < 0 {
                return Err(Thrown);
            }
        }
        Ok(())
    }

    pub(crate) fn first_job(self) -> Option<JobId> {
        self.job_at(|queue| queue.next).map(|job| JobId(job.addr()))
    }

    pub(crate) fn last_job(self) -> Option<JobId> {
        self.job_at(|queue| queue.previous).map(|job| JobId(job.addr()))
    }

    /// The marks of the promise that the first job works towards: the one that `then`, an async
    /// function or an async generator's method returned. Other jobs have none.
    pub(crate) fn marks_of_first_job(self) -> Option<Marks> {
        // SAFETY: the job is queued, so it is live and keeps its promise alive.
        let promise = unsafe { promise_of(self.job_at(|queue| queue.next)?)? };
        Some(self.mark_keys().map(|key| {
            let mut property = MaybeUninit::<qjs::JSPropertyDescriptor>::uninit();
            // SAFETY: the promise and the atom are live. A positive result fills the descriptor, and gives up the value.
            unsafe {
                let has_mark = qjs::JS_GetOwnProperty(self.context(), property.as_mut_ptr(), promise, key) > 0;
                let raw = if has_mark { property.assume_init().value } else { qjs::JS_UNDEFINED };
                Value::from_result(self, raw).unwrap_or(Value::UNDEFINED)
            }
        }))
    }

    /// Makes the first job do nothing. What it would have resumed is freed, and its promise stays pending.
    pub(crate) fn disarm_first_job(self) {
        unsafe extern "C" fn do_nothing(_: *mut JSContext, _: c_int, _: *mut JSValue) -> JSValue {
            qjs::JS_UNDEFINED
        }
        if let Some(job) = self.job_at(|queue| queue.next) {
            // SAFETY: the job is queued, and QuickJS frees its arguments whatever function it runs.
            unsafe { (*job).run = Some(do_nothing) };
        }
    }

    pub(crate) fn run_first_job(self) -> JsResult<()> {
        // SAFETY: the runtime is valid.
        if unsafe { qjs::JS_ExecutePendingJob(self.runtime(), &mut null_mut()) } < 0 { Err(Thrown) } else { Ok(()) }
    }

    /// As `promise.then(…)` where no script has changed a built-in.
    pub(crate) fn then(self, promise: &Value, on_value: &Value, on_error: &Value) -> JsResult<Value> {
        // SAFETY: the values are live, and QuickJS checks their types.
        unsafe {
            Value::from_result(self, qjs::JS_PromiseThen(self.context(), promise.raw, on_value.raw, on_error.raw))
        }
    }

    fn job_at(self, end: fn(&Link) -> *mut Link) -> Option<*mut Job> {
        // SAFETY: the queue is a part of the runtime, and each other link in its ring starts a job.
        unsafe {
            let queue = (*ROOTS).jobs.queue;
            Some(end(&*queue)).filter(|&link| link != queue).map(<*mut Link>::cast)
        }
    }

    fn mark_keys(self) -> [qjs::JSAtom; 2] {
        // SAFETY: a `Realm` exists only on the thread that has mapped the heap.
        unsafe { (*ROOTS).jobs.keys }
    }
}

/// The engine's data for a value, if that is an object of one of those classes.
///
/// # Safety
/// The value is live.
unsafe fn data_of<T>(value: JSValue, classes: &[JSClassID]) -> Option<*mut T> {
    let mut class = 0;
    // SAFETY: the caller's promise.
    let data = unsafe { qjs::JS_GetAnyOpaque(value, &mut class) };
    (classes.contains(&class) && !data.is_null()).then(|| data.cast())
}

/// # Safety
/// The job is queued. The result is borrowed from it.
unsafe fn promise_of(job: *mut Job) -> Option<JSValue> {
    // SAFETY: the job holds its arguments, and each of them all that is read here. Every cast follows a check of the class.
    unsafe {
        if (*job).argument_count != 5 {
            return None;
        }
        let [resolve, _, handler] = (&raw const (*job).arguments).cast::<[JSValue; 3]>().read();
        // `JSPromiseFunctionData` starts with its promise.
        let settled_by = |resolve| data_of::<JSValue>(resolve, &[CLASS_PROMISE_RESOLVER]).map(|promise| *promise);
        // Only an `await` has no promise of its own.
        if !qjs::JS_IsUndefined(resolve) {
            return settled_by(resolve);
        }
        if let Some(call) = data_of::<AsyncCall>(handler, &[CLASS_AWAIT_FULFILLED, CLASS_AWAIT_REJECTED]) {
            return settled_by((*call).resolve);
        }
        let resume = data_of::<FunctionWithData>(handler, &[CLASS_FUNCTION_WITH_DATA])?;
        let generator = ((*resume).data_count > 0).then(|| (&raw const (*resume).data).cast::<JSValue>().read())?;
        let requests = &raw mut (*data_of::<AsyncGenerator>(generator, &[CLASS_ASYNC_GENERATOR])?).requests;
        let first = (*requests).next;
        (first != requests).then(|| (*first.cast::<GeneratorRequest>()).promise)
    }
}
