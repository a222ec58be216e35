//! Calls from QuickJS into Rust. The heap holds only these functions' addresses and small numbers.

use std::cell::OnceCell;
use std::ffi::{CString, c_int, c_void};
use std::io;
use std::marker::PhantomData;

use cellkeep_faults::Bug;
use rquickjs::qjs::{self, JSContext, JSValue};

use super::{JsResult, Realm, Value};
use crate::heap::meter;

/// Numbers a native function. It must mean the same in every run of one executable.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Native(pub(crate) u16);

/// What the process around the heap does for QuickJS.
pub(crate) trait Callbacks {
    fn call(&self, native: Native, arguments: &[Value]) -> JsResult<Value>;

    /// Asked every 10,000 steps or so: whether to interrupt the running code.
    fn should_interrupt(&self) -> bool;

    /// A promise has been made, and no script has it yet.
    fn track_promise(&self, promise: Value);

    /// A promise was rejected with no handler, or such a promise has now got one.
    fn track_rejection(&self, promise: Value, reason: Value, is_handled: bool);
}

/// Where `JSContext` counts down the steps to its next question, in the pinned QuickJS.
const INTERRUPT_COUNTER_OFFSET: usize = 544;

thread_local! {
    static CALLBACKS: OnceCell<&'static dyn Callbacks> = const { OnceCell::new() };
}

fn callbacks() -> &'static dyn Callbacks {
    CALLBACKS.with(|callbacks| *callbacks.get().expect("callbacks are set before any JavaScript runs"))
}

impl Realm {
    pub(crate) fn set_callbacks(self, callbacks: &'static dyn Callbacks) {
        CALLBACKS.with(|cell| *cell.get_or_init(|| callbacks));
    }

    /// Has the very next call or jump ask [`Callbacks::should_interrupt`]. A promise's executor catches
    /// an interrupt, and its caller would go on if the call of `reject` were not interrupted in turn.
    pub(crate) fn ask_to_interrupt_soon(self) {
        // QuickJS aborts if that second interrupt has no memory for its error.
        if !meter::has_refused() {
            // SAFETY: the context is valid, and has an `int` there, which it only counts down.
            unsafe { self.context().byte_add(INTERRUPT_COUNTER_OFFSET).cast::<c_int>().write(0) };
        }
    }

    /// A function that calls [`Callbacks::call`] with that number.
    pub(crate) fn native_function(self, name: &str, native: Native) -> JsResult<Value> {
        type WithMagic = unsafe extern "C" fn(*mut JSContext, JSValue, c_int, *mut JSValue, c_int) -> JSValue;
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: QuickJS takes every kind of function as one pointer type, and calls it as the kind says.
        unsafe {
            let function = std::mem::transmute::<WithMagic, qjs::JSCFunction>(call_native);
            let kind = qjs::JSCFunctionEnum_JS_CFUNC_generic_magic;
            Value::from_result(
                self,
                qjs::JS_NewCFunction2(self.context(), function, name.as_ptr(), 0, kind, native.0.into()),
            )
        }
    }
}

pub(super) fn install(realm: Realm) -> io::Result<()> {
    let opaque = if Bug::StrayPointer.is_planted() { Box::into_raw(Box::new(0u64)) } else { std::ptr::null_mut() };
    // SAFETY: the runtime is valid, and neither function uses the opaque pointer.
    unsafe {
        qjs::JS_SetInterruptHandler(realm.runtime(), Some(interrupt), opaque.cast());
        qjs::JS_SetHostPromiseRejectionTracker(realm.runtime(), Some(track_rejection), std::ptr::null_mut());
    }
    if realm.follow_jobs(Some(track_promise)) { Ok(()) } else { Err(io::Error::other("QuickJS has an unknown layout")) }
}

unsafe extern "C" fn call_native(
    _: *mut JSContext,
    _: JSValue,
    count: c_int,
    values: *mut JSValue,
    magic: c_int,
) -> JSValue {
    // SAFETY: QuickJS lends `count` live values, and `Value` is a transparent `JSValue`.
    let arguments = if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(values.cast(), count as usize) } };
    callbacks().call(Native(magic as u16), arguments).map_or(qjs::JS_EXCEPTION, Value::into_raw)
}

unsafe extern "C" fn interrupt(_: *mut JSContext, _: *mut c_void) -> c_int {
    let must_stop = callbacks().should_interrupt();
    if must_stop {
        Realm(PhantomData).ask_to_interrupt_soon();
    }
    must_stop.into()
}

unsafe extern "C" fn track_promise(
    _: *mut JSContext,
    event: qjs::JSPromiseHookType,
    promise: JSValue,
    _: JSValue,
    _: *mut c_void,
) {
    if event == qjs::JSPromiseHookType_JS_PROMISE_HOOK_INIT {
        // SAFETY: QuickJS lends a live value, on the realm's thread.
        callbacks().track_promise(unsafe { Value::from_borrowed(Realm(PhantomData), promise) });
    }
}

unsafe extern "C" fn track_rejection(
    context: *mut JSContext,
    promise: JSValue,
    reason: JSValue,
    is_handled: bool,
    _: *mut c_void,
) {
    // SAFETY: QuickJS lends two live values, on the realm's thread.
    let [promise, reason] = unsafe {
        // A promise executor turns an interrupt into a rejection, which must not stop whoever awaits it.
        qjs::JS_ClearUncatchableError(context, reason);
        [promise, reason].map(|raw| Value::from_borrowed(Realm(PhantomData), raw))
    };
    callbacks().track_rejection(promise, reason, is_handled);
}
