//! A small safe face on QuickJS's C API, for the one realm that lives in the heap.
//!
//! `rquickjs`'s own runtime, classes and closures box Rust state outside the heap, which a woken
//! guest would find dangling. Here native code is reached only through plain `extern "C"` functions.

mod callbacks;
mod convert;
mod jobs;
mod pad;
mod peek;
mod properties;
mod stack;
mod types;
mod value;

use std::ffi::CString;
use std::io;
use std::marker::PhantomData;
use std::ptr::null_mut;

use cellkeep_protocol::Start;
use rquickjs::qjs;

pub(crate) use self::callbacks::{Callbacks, Native};
pub(crate) use self::jobs::{JobId, JobRoots, Marks};
pub(crate) use self::properties::{Content, Key, Property};
pub(crate) use self::stack::release_unused_stack;
pub(crate) use self::types::Type;
pub(crate) use self::value::{JsResult, PromiseState, Thrown, Value};
use crate::heap::{ChangeTracker, MALLOC_FUNCTIONS, ROOTS};

/// About 38,000 plain frames. The thread's own stack must be well over this.
const STACK_LIMIT_BYTES: usize = 24 << 20;

/// Proof that the realm exists, on the thread that owns it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Realm(PhantomData<*const ()>);

impl Realm {
    /// Makes the realm in an empty heap, or takes over the one in a woken heap.
    pub(crate) fn enter(_mapped: &ChangeTracker, start: Start) -> io::Result<Self> {
        let realm = Self(PhantomData);
        // SAFETY: the heap is mapped for this thread, and its roots are those of a finished boot unless this is one.
        unsafe {
            if start == Start::Boot {
                (*ROOTS).runtime = qjs::JS_NewRuntime2(&MALLOC_FUNCTIONS, null_mut());
                (*ROOTS).context =
                    if realm.runtime().is_null() { null_mut() } else { qjs::JS_NewContext(realm.runtime()) };
                if realm.context().is_null() {
                    return Err(io::Error::other("QuickJS could not start"));
                }
                (*ROOTS).entry_points = qjs::JS_UNDEFINED;
                (*ROOTS).stopped_cells = qjs::JS_NewObjectProto(realm.context(), qjs::JS_NULL);
                callbacks::install(realm)?;
            }
            qjs::JS_SetMaxStackSize(realm.runtime(), STACK_LIMIT_BYTES as qjs::size_t);
            qjs::JS_UpdateStackTop(realm.runtime());
        }
        Ok(realm)
    }

    fn runtime(self) -> *mut qjs::JSRuntime {
        // SAFETY: a `Realm` exists only on the thread that has mapped the heap.
        unsafe { (*ROOTS).runtime }
    }

    fn context(self) -> *mut qjs::JSContext {
        // SAFETY: a `Realm` exists only on the thread that has mapped the heap.
        unsafe { (*ROOTS).context }
    }

    /// The object through which Rust calls our JavaScript.
    pub(crate) fn entry_points(self) -> Value {
        // SAFETY: the root holds a reference of its own.
        unsafe { Value::from_borrowed(self, (*ROOTS).entry_points) }
    }

    pub(crate) fn set_entry_points(self, entry_points: Value) {
        // SAFETY: a `Realm` exists only on the thread that has mapped the heap.
        unsafe { (*ROOTS).entry_points = entry_points.into_raw() };
    }

    /// Runs `work` with a new set of globals and built-ins, and no entry points. Those are never freed, so this is
    /// for a guest whose heap is not saved.
    pub(crate) fn in_fresh_context(self, work: impl FnOnce() -> JsResult<Value>) -> JsResult<Value> {
        // SAFETY: the runtime is valid, and its values work with any of its contexts. The roots get their own back.
        unsafe {
            let fresh = qjs::JS_NewContext(self.runtime());
            // QuickJS gives only a runtime's first context that class.
            if fresh.is_null() || qjs::JS_AddIntrinsicDOMException(fresh) != 0 {
                return Err(self.throw(Value::NULL));
            }
            let own = (self.context(), (*ROOTS).entry_points);
            ((*ROOTS).context, (*ROOTS).entry_points) = (fresh, qjs::JS_UNDEFINED);
            let outcome = work();
            ((*ROOTS).context, (*ROOTS).entry_points) = own;
            outcome
        }
    }

    /// An object without a prototype, whose elements are the words of a bitmap of stopped cells.
    pub(crate) fn stopped_cells(self) -> Value {
        // SAFETY: the root holds a reference of its own.
        unsafe { Value::from_borrowed(self, (*ROOTS).stopped_cells) }
    }

    /// A number that no guest of this pad has given out before.
    pub(crate) fn next_handle(self) -> u64 {
        // SAFETY: a `Realm` exists only on the thread that has mapped the heap.
        unsafe {
            (*ROOTS).last_handle += 1;
            (*ROOTS).last_handle
        }
    }

    /// Runs a script in the global scope.
    pub(crate) fn evaluate(self, file: &str, mut source: String) -> JsResult<Value> {
        let (file, length) = (CString::new(file).unwrap_or_default(), source.len() as qjs::size_t);
        source.push('\0');
        let flags = qjs::JS_EVAL_TYPE_GLOBAL as i32;
        // SAFETY: both strings end in NUL, as QuickJS needs, and outlive the call.
        unsafe {
            Value::from_result(self, qjs::JS_Eval(self.context(), source.as_ptr().cast(), length, file.as_ptr(), flags))
        }
    }

    /// Whether any function that was compiled under that file name is left.
    ///
    /// Functions hold their file name as an atom, and a new atom takes the slot that was freed last.
    /// So a name that lands in the slot of a scratch atom was held by nothing.
    pub(crate) fn is_file_in_use(self, file: &str) -> bool {
        self.with_atom("\0scratch", |atom| atom) != self.with_atom(file, |atom| atom)
    }

    fn with_atom<T>(self, name: &str, use_atom: impl FnOnce(qjs::JSAtom) -> T) -> T {
        // SAFETY: the pointer and length describe `name`, and the atom is freed once.
        unsafe {
            let atom = qjs::JS_NewAtomLen(self.context(), name.as_ptr().cast(), name.len() as qjs::size_t);
            let result = use_atom(atom);
            qjs::JS_FreeAtom(self.context(), atom);
            result
        }
    }

    /// Sets the time zone that `Date` uses, which QuickJS gets from the C library.
    pub(crate) fn set_time_zone(self, zone: Option<&str>) {
        unsafe extern "C" {
            fn tzset();
        }
        let zone = zone.filter(|zone| !zone.contains('\0')).unwrap_or(":/etc/localtime");
        if std::env::var("TZ").is_ok_and(|current| current == zone) {
            return;
        }
        // SAFETY: other threads may read the environment through the C library. `TZ` is first set before
        // any op can start one, and after that it is only replaced, which swaps a pointer and frees nothing.
        unsafe {
            std::env::set_var("TZ", zone);
            tzset();
        }
    }
}
