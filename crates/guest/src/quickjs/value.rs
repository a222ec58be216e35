//! An owned reference to a JavaScript value.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use rquickjs::qjs::{self, JSValue};

use super::Realm;

/// An exception is pending in the realm. Pass this on, or take it with [`Realm::catch`].
#[derive(Debug)]
pub(crate) struct Thrown;

pub(crate) type JsResult<T> = Result<T, Thrown>;

/// A counted reference. One that Rust holds during a save is never released in a guest woken from it.
#[repr(transparent)]
pub(crate) struct Value {
    pub(super) raw: JSValue,
    this_thread_only: PhantomData<*const ()>,
}

#[derive(Debug)]
pub(crate) enum PromiseState {
    Pending,
    Fulfilled(Value),
    Rejected(Value),
}

impl Value {
    pub(crate) const UNDEFINED: Self = Self::owning(qjs::JS_UNDEFINED);
    pub(crate) const NULL: Self = Self::owning(qjs::JS_NULL);

    const fn owning(raw: JSValue) -> Self {
        Self { raw, this_thread_only: PhantomData }
    }

    pub(crate) fn boolean(value: bool) -> Self {
        Self::owning(if value { qjs::JS_TRUE } else { qjs::JS_FALSE })
    }

    pub(crate) fn number(value: f64) -> Self {
        let small = value as i32;
        let is_small = f64::from(small).to_bits() == value.to_bits();
        Self::owning(if is_small { qjs::JS_MKVAL(qjs::JS_TAG_INT, small) } else { qjs::__JS_NewFloat64(value) })
    }

    /// # Safety
    /// `raw` is the exception marker, or a value of this realm whose reference passes to the result.
    pub(super) unsafe fn from_result(_: Realm, raw: JSValue) -> JsResult<Self> {
        // SAFETY: this only reads the tag.
        if unsafe { qjs::JS_IsException(raw) } { Err(Thrown) } else { Ok(Self::owning(raw)) }
    }

    /// # Safety
    /// `raw` is a live value of this realm.
    pub(super) unsafe fn from_borrowed(realm: Realm, raw: JSValue) -> Self {
        // SAFETY: the caller's promise.
        Self::owning(unsafe { qjs::JS_DupValue(realm.context(), raw) })
    }

    pub(super) fn into_raw(self) -> JSValue {
        ManuallyDrop::new(self).raw
    }

    pub(super) fn tag(&self) -> i32 {
        // SAFETY: this only reads the tag.
        unsafe { qjs::JS_VALUE_GET_NORM_TAG(self.raw) }
    }

    pub(crate) fn is_undefined(&self) -> bool {
        self.tag() == qjs::JS_TAG_UNDEFINED
    }

    /// The same for two references to one object.
    pub(crate) fn identity(&self) -> usize {
        // SAFETY: the payload is only read as a number.
        unsafe { qjs::JS_VALUE_GET_PTR(self.raw) as usize }
    }

    pub(crate) fn as_number(&self) -> Option<f64> {
        // SAFETY: each getter matches the tag.
        unsafe {
            match self.tag() {
                qjs::JS_TAG_INT => Some(qjs::JS_VALUE_GET_INT(self.raw).into()),
                qjs::JS_TAG_FLOAT64 => Some(qjs::JS_VALUE_GET_FLOAT64(self.raw)),
                _ => None,
            }
        }
    }

    pub(crate) fn as_boolean(&self) -> Option<bool> {
        // SAFETY: the getter matches the tag.
        (self.tag() == qjs::JS_TAG_BOOL).then(|| unsafe { qjs::JS_VALUE_GET_BOOL(self.raw) })
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        // SAFETY: a counted value can only have come from the realm, on this thread.
        unsafe {
            if qjs::JS_VALUE_HAS_REF_COUNT(self.raw) {
                Self::from_borrowed(Realm(PhantomData), self.raw)
            } else {
                Self::owning(self.raw)
            }
        }
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        // SAFETY: a counted value can only have come from the realm, on this thread, and this reference is its own.
        unsafe {
            if qjs::JS_VALUE_HAS_REF_COUNT(self.raw) {
                qjs::JS_FreeValue(Realm(PhantomData).context(), self.raw);
            }
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value(tag {})", self.tag())
    }
}

impl Realm {
    pub(crate) fn string(self, text: &str) -> JsResult<Value> {
        // SAFETY: the pointer and length describe `text`.
        unsafe { Value::from_result(self, qjs::JS_NewStringLen(self.context(), text.as_ptr().cast(), text.len() as _)) }
    }

    pub(crate) fn array(self, items: Vec<Value>) -> JsResult<Value> {
        let items: Vec<JSValue> = items.into_iter().map(Value::into_raw).collect();
        // SAFETY: the pointer and length describe `items`, whose references the call takes.
        unsafe { Value::from_result(self, qjs::JS_NewArrayFrom(self.context(), items.len() as i32, items.as_ptr())) }
    }

    pub(crate) fn object(self) -> JsResult<Value> {
        // SAFETY: the context is valid.
        unsafe { Value::from_result(self, qjs::JS_NewObject(self.context())) }
    }

    /// Lends the value as text, with U+FFFD for each lone surrogate. The text is held until `read` returns.
    pub(crate) fn with_text<T>(self, value: &Value, read: impl FnOnce(Cow<'_, str>) -> T) -> JsResult<T> {
        self.with_exact_text(value, |bytes| read(well_formed(bytes)))
    }

    /// Lends the value as UTF-8, with three bytes for each lone surrogate. The text is held until `read` returns.
    pub(crate) fn with_exact_text<T>(self, value: &Value, read: impl FnOnce(&[u8]) -> T) -> JsResult<T> {
        let mut length = 0;
        // SAFETY: the result is null or `length` bytes, which live until they are freed here.
        unsafe {
            let pointer = qjs::JS_ToCStringLen2(self.context(), &mut length, value.raw, false);
            if pointer.is_null() {
                return Err(Thrown);
            }
            let result = read(std::slice::from_raw_parts(pointer.cast(), length as usize));
            qjs::JS_FreeCString(self.context(), pointer);
            Ok(result)
        }
    }

    pub(crate) fn text(self, value: &Value) -> JsResult<String> {
        self.with_text(value, |text| text.into_owned())
    }

    pub(crate) fn get(self, object: &Value, name: &str) -> JsResult<Value> {
        // SAFETY: the value and the atom are live.
        self.with_atom(name, |atom| unsafe {
            Value::from_result(self, qjs::JS_GetProperty(self.context(), object.raw, atom))
        })
    }

    pub(crate) fn get_index(self, object: &Value, index: u64) -> JsResult<Value> {
        // SAFETY: the value is live.
        unsafe { Value::from_result(self, qjs::JS_GetPropertyInt64(self.context(), object.raw, index as i64)) }
    }

    /// Makes an ordinary own property, whatever setters there are.
    pub(crate) fn define(self, object: &Value, name: &str, value: Value) -> JsResult<()> {
        let flags = (qjs::JS_PROP_C_W_E | qjs::JS_PROP_THROW) as i32;
        // SAFETY: the object and the atom are live, and the call takes the value's reference.
        let define =
            |atom| unsafe { qjs::JS_DefinePropertyValue(self.context(), object.raw, atom, value.into_raw(), flags) };
        if self.with_atom(name, define) < 0 { Err(Thrown) } else { Ok(()) }
    }

    pub(crate) fn call(self, function: &Value, arguments: &[Value]) -> JsResult<Value> {
        let (count, pointer) = (arguments.len() as i32, arguments.as_ptr().cast::<JSValue>().cast_mut());
        // SAFETY: `Value` is a transparent `JSValue`, and `JS_Call` copies its arguments before it changes any.
        unsafe {
            Value::from_result(self, qjs::JS_Call(self.context(), function.raw, qjs::JS_UNDEFINED, count, pointer))
        }
    }

    /// Calls one of the functions that `js/main.js` exports.
    pub(crate) fn call_entry_point(self, name: &str, arguments: &[Value]) -> JsResult<Value> {
        self.call(&self.get(&self.entry_points(), name)?, arguments)
    }

    pub(crate) fn throw(self, error: Value) -> Thrown {
        // SAFETY: the call takes the value's reference.
        unsafe { qjs::JS_Throw(self.context(), error.into_raw()) };
        Thrown
    }

    /// Throws an `InternalError`, which skips `catch` and `finally` as an interrupt does.
    pub(crate) fn throw_uncatchable(self) -> Thrown {
        // SAFETY: the format string has no conversions.
        unsafe { qjs::JS_ThrowInternalError(self.context(), c"interrupted".as_ptr()) };
        self.ask_to_interrupt_soon();
        Thrown
    }

    /// Takes the pending exception.
    pub(crate) fn catch(self, _: Thrown) -> Value {
        // SAFETY: the context is valid, and the call gives up its reference.
        let error = Value::owning(unsafe { qjs::JS_GetException(self.context()) });
        if error.tag() == qjs::JS_TAG_UNINITIALIZED { Value::UNDEFINED } else { error }
    }

    pub(crate) fn is_uncatchable(self, error: &Value) -> bool {
        // SAFETY: the value is live.
        unsafe { qjs::JS_IsUncatchableError(error.raw) }
    }

    /// The name of the engine's own class for an object, such as `Map`, which no script can fake.
    pub(crate) fn class_name(self, value: &Value) -> JsResult<Value> {
        if value.tag() != qjs::JS_TAG_OBJECT {
            return Ok(Value::UNDEFINED);
        }
        // SAFETY: every object has a registered class, and the atom is freed once.
        unsafe {
            let atom = qjs::JS_GetClassName(self.runtime(), qjs::JS_GetClassID(value.raw));
            let name = Value::from_result(self, qjs::JS_AtomToString(self.context(), atom));
            qjs::JS_FreeAtom(self.context(), atom);
            name
        }
    }

    /// The target of a proxy, or `undefined` for anything else. It throws for a revoked one.
    pub(crate) fn proxy_target(self, value: &Value) -> JsResult<Value> {
        // SAFETY: the value is live, and is a proxy where that is needed.
        unsafe {
            if !qjs::JS_IsProxy(value.raw) {
                return Ok(Value::UNDEFINED);
            }
            Value::from_result(self, qjs::JS_GetProxyTarget(self.context(), value.raw))
        }
    }

    pub(crate) fn promise_state(self, value: &Value) -> Option<PromiseState> {
        // SAFETY: the value is live, and is a promise where that is needed.
        unsafe {
            let result = || Value::owning(qjs::JS_PromiseResult(self.context(), value.raw));
            qjs::JS_IsPromise(value.raw).then(|| match qjs::JS_PromiseState(self.context(), value.raw) {
                qjs::JSPromiseStateEnum_JS_PROMISE_FULFILLED => PromiseState::Fulfilled(result()),
                qjs::JSPromiseStateEnum_JS_PROMISE_REJECTED => PromiseState::Rejected(result()),
                _ => PromiseState::Pending,
            })
        }
    }
}

/// QuickJS gives a lone surrogate three bytes that UTF-8 forbids, and U+FFFD has three too.
fn well_formed(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let piece = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.valid().to_owned() + if chunk.invalid().starts_with(&[0xED]) { "\u{fffd}" } else { "" }
    };
    Cow::Owned(bytes.utf8_chunks().map(piece).collect())
}
