//! The thread's stack: who is on it, and the memory that its deepest recursion keeps unless it is given back.

use std::cell::LazyCell;
use std::ffi::c_void;
use std::mem::MaybeUninit;

use rquickjs::qjs;
use rustix::mm::{Advice, madvise};

use super::{JsResult, Realm, Value};

/// QuickJS answers alike for a native frame and for the stack's end, so a search needs a bound.
const MOST_FRAMES_SEARCHED: i32 = 8;

/// How much stays, below the caller's frame. It is more than most cells use.
const KEPT_BYTES: usize = 512 << 10;

thread_local! {
    static LOWEST_ADDRESS: LazyCell<Option<*mut c_void>> = const { LazyCell::new(lowest_address) };
}

fn lowest_address() -> Option<*mut c_void> {
    let (mut attributes, mut address, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only if the first call has filled them, and are destroyed once.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut address, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        (status == 0).then_some(address)
    }
}

/// Frees what deep calls have left. With nothing to free, it costs one quick system call.
pub(crate) fn release_unused_stack() {
    let Some(lowest) = LOWEST_ADDRESS.with(|address| **address) else { return };
    let unused_bytes = ((&raw const lowest).addr() - lowest.addr()) / KEPT_BYTES * KEPT_BYTES;
    // SAFETY: the range is this thread's own stack, and ends far below any live frame. A failure only keeps the memory.
    let _ = unsafe { madvise(lowest, unused_bytes.saturating_sub(KEPT_BYTES), Advice::LinuxDontNeed) };
}

impl Realm {
    /// The file of the JavaScript that called the running JavaScript function, perhaps through native ones.
    pub(crate) fn caller_file(self) -> JsResult<Value> {
        // SAFETY: the context is valid. Each atom comes with a reference, which is given up once, after its last use.
        let mut files = (0..MOST_FRAMES_SEARCHED).filter_map(|level| unsafe {
            let atom = qjs::JS_GetScriptOrModuleName(self.context(), level);
            (atom != qjs::JS_ATOM_NULL).then(|| {
                let file = Value::from_result(self, qjs::JS_AtomToString(self.context(), atom));
                qjs::JS_FreeAtom(self.context(), atom);
                file
            })
        });
        files.nth(1).unwrap_or(Ok(Value::UNDEFINED))
    }
}
