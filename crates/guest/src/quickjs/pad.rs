//! The object that holds a pad's variables.
//!
//! It is an ordinary object, so a variable costs a property access. A name that it lacks falls to
//! its prototype, which is exotic: that looks among the globals, and throws as an unbound name does.
//!
//! The global object gets an exotic prototype too, which only hears of assignments to new globals.
//! A `Proxy` there would stop unbound names from throwing.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;

use rquickjs::qjs::{self, JSAtom, JSContext, JSValue};

use super::{JsResult, Realm, Thrown, Value};

static FALLBACK_METHODS: qjs::JSClassExoticMethods = qjs::JSClassExoticMethods {
    get_own_property: None,
    get_own_property_names: None,
    delete_property: None,
    define_own_property: None,
    has_property: Some(has),
    get_property: Some(get),
    set_property: Some(set),
};

static WATCHER_METHODS: qjs::JSClassExoticMethods = qjs::JSClassExoticMethods {
    has_property: None,
    get_property: None,
    set_property: Some(set_global),
    ..FALLBACK_METHODS
};

impl Realm {
    pub(crate) fn new_pad(self) -> JsResult<Value> {
        let context = self.context();
        // SAFETY: the context is valid, and each value is live while it is lent.
        unsafe {
            let global = Value::from_result(self, qjs::JS_GetGlobalObject(context))?;
            let inherited = Value::from_result(self, qjs::JS_GetPrototype(context, global.raw))?;
            let watcher = self.exotic(c"Object", &WATCHER_METHODS, &inherited)?;
            if qjs::JS_SetPrototype(context, global.raw, watcher.raw) < 0 {
                return Err(Thrown);
            }
            let fallback = self.exotic(c"Globals", &FALLBACK_METHODS, &Value::NULL)?;
            Value::from_result(self, qjs::JS_NewObjectProto(context, fallback.raw))
        }
    }

    /// The one object of a new class.
    fn exotic(self, name: &CStr, methods: &'static qjs::JSClassExoticMethods, prototype: &Value) -> JsResult<Value> {
        let definition = qjs::JSClassDef {
            class_name: name.as_ptr(),
            finalizer: None,
            gc_mark: None,
            call: None,
            exotic: std::ptr::from_ref(methods).cast_mut(),
        };
        let mut class = 0;
        // SAFETY: QuickJS copies the definition, and only reads the methods, which are in the executable.
        unsafe {
            qjs::JS_NewClassID(self.runtime(), &mut class);
            if qjs::JS_NewClass(self.runtime(), class, &definition) < 0 {
                return Err(Thrown);
            }
            Value::from_result(self, qjs::JS_NewObjectProtoClass(self.context(), prototype.raw, class))
        }
    }
}

unsafe extern "C" fn has(context: *mut JSContext, _: JSValue, name: JSAtom) -> c_int {
    // SAFETY: QuickJS passes its context and a live atom.
    unsafe {
        let global = qjs::JS_GetGlobalObject(context);
        let found = qjs::JS_HasProperty(context, global, name);
        qjs::JS_FreeValue(context, global);
        found
    }
}

unsafe extern "C" fn get(context: *mut JSContext, fallback: JSValue, name: JSAtom, _: JSValue) -> JSValue {
    // SAFETY: QuickJS passes its context and a live atom. The format string takes the one C string that it is given.
    unsafe {
        let global = qjs::JS_GetGlobalObject(context);
        let value = qjs::JS_GetProperty(context, global, name);
        qjs::JS_FreeValue(context, global);
        if !qjs::JS_IsUndefined(value) || has(context, fallback, name) != 0 {
            return value;
        }
        let text = qjs::JS_AtomToCStringLen(context, std::ptr::null_mut(), name);
        if !text.is_null() {
            qjs::JS_ThrowReferenceError(context, c"%s is not defined".as_ptr(), text);
            qjs::JS_FreeCString(context, text);
        }
        qjs::JS_EXCEPTION
    }
}

unsafe extern "C" fn set(
    _: *mut JSContext,
    _: JSValue,
    name: JSAtom,
    value: JSValue,
    receiver: JSValue,
    _: c_int,
) -> c_int {
    // SAFETY: QuickJS passes a live atom and live values, on the realm's thread.
    unsafe { assign("assignNewName", name, value, receiver) }
}

unsafe extern "C" fn set_global(
    _: *mut JSContext,
    _: JSValue,
    name: JSAtom,
    value: JSValue,
    receiver: JSValue,
    _: c_int,
) -> c_int {
    // SAFETY: QuickJS passes a live atom and live values, on the realm's thread.
    unsafe { assign("assignNewGlobal", name, value, receiver) }
}

/// Leaves an assignment to our JavaScript.
///
/// # Safety
/// The atom and the values are live, and this is the realm's thread.
unsafe fn assign(entry_point: &str, name: JSAtom, value: JSValue, receiver: JSValue) -> c_int {
    let realm = Realm(PhantomData);
    // SAFETY: the caller's promise.
    let (name, [value, receiver]) = unsafe {
        let name = Value::from_result(realm, qjs::JS_AtomToValue(realm.context(), name));
        (name, [value, receiver].map(|raw| Value::from_borrowed(realm, raw)))
    };
    name.and_then(|name| realm.call_entry_point(entry_point, &[name, value, receiver])).map_or(-1, |_| 1)
}
