//! The object that holds a pad's variables.
//!
//! It is an ordinary object, so a variable costs a property access. A name that it lacks falls to
//! its prototype, which is exotic: that looks among the globals, and throws as an unbound name does.

use std::ffi::c_int;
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

impl Realm {
    pub(crate) fn new_pad(self) -> JsResult<Value> {
        let definition = qjs::JSClassDef {
            class_name: c"Globals".as_ptr(),
            finalizer: None,
            gc_mark: None,
            call: None,
            exotic: (&raw const FALLBACK_METHODS).cast_mut(),
        };
        let mut class = 0;
        // SAFETY: QuickJS copies the definition, and only reads the methods, which are in the executable.
        unsafe {
            qjs::JS_NewClassID(self.runtime(), &mut class);
            if qjs::JS_NewClass(self.runtime(), class, &definition) < 0 {
                return Err(Thrown);
            }
            let fallback = Value::from_result(self, qjs::JS_NewObjectProtoClass(self.context(), qjs::JS_NULL, class))?;
            Value::from_result(self, qjs::JS_NewObjectProto(self.context(), fallback.raw))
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
    context: *mut JSContext,
    _: JSValue,
    name: JSAtom,
    value: JSValue,
    _: JSValue,
    _: c_int,
) -> c_int {
    let realm = Realm(PhantomData);
    // SAFETY: QuickJS passes its context, a live atom and a live value, on the realm's thread.
    let (name, value) =
        unsafe { (Value::from_result(realm, qjs::JS_AtomToValue(context, name)), Value::from_borrowed(realm, value)) };
    name.and_then(|name| realm.call_entry_point("assignNewName", &[name, value])).map_or(-1, |_| 1)
}
