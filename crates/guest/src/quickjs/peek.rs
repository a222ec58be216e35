//! What `inspect` shows of objects that JavaScript cannot look into without changing them.

use std::ffi::c_int;
use std::ptr::NonNull;

use rquickjs::qjs::{self, JSValue};

use super::{JsResult, Realm, Value};

/// QuickJS's `JSMapIteratorData`, for which it has no API. The `inspect` scenarios fail if it changes.
#[repr(C)]
struct CollectionIterator {
    /// `undefined` once the iterator has ended.
    collection: JSValue,
    yields: c_int,
    /// The entry that it gave last. That starts with the count of the references that keep it after a deletion.
    last_entry: Option<NonNull<u32>>,
}

impl Realm {
    /// The handler of a proxy, or `undefined` for anything else. It throws for a revoked one.
    pub(crate) fn proxy_handler(self, value: &Value) -> JsResult<Value> {
        if self.proxy_target(value)?.is_undefined() {
            return Ok(Value::UNDEFINED);
        }
        // SAFETY: the value is a live proxy.
        unsafe { Value::from_result(self, qjs::JS_GetProxyHandler(self.context(), value.raw)) }
    }

    /// Has `open` make a new iterator over the same `Map` or `Set`, and moves that to where `iterator` is.
    pub(crate) fn copy_iterator(self, iterator: &Value, open: &Value) -> JsResult<Value> {
        let Some(original) = self.collection_iterator(iterator)? else { return Ok(Value::UNDEFINED) };
        // SAFETY: the data lives as long as its iterator, and holds a live value.
        let (collection, yields) =
            unsafe { (Value::from_borrowed(self, original.as_ref().collection), original.as_ref().yields) };
        let copy = self.call(open, &[collection, Value::number(yields.into())])?;
        if let Some(mut fresh) = self.collection_iterator(&copy)? {
            // SAFETY: both iterators are live, and no JavaScript runs here. The copy gets an entry of its
            // own collection, with a reference that its next step or its finalizer gives back.
            unsafe {
                let CollectionIterator { collection, last_entry, .. } = original.read();
                let fresh = fresh.as_mut();
                let is_same = qjs::JS_IsStrictEqual(self.context(), fresh.collection, collection);
                if let Some(mut references) = last_entry.filter(|_| is_same && fresh.last_entry.is_none()) {
                    *references.as_mut() += 1;
                    fresh.last_entry = last_entry;
                }
            }
        }
        Ok(copy)
    }

    fn collection_iterator(self, value: &Value) -> JsResult<Option<NonNull<CollectionIterator>>> {
        if !matches!(self.text(&self.class_name(value)?)?.as_str(), "Map Iterator" | "Set Iterator") {
            return Ok(None);
        }
        // SAFETY: the value is live.
        Ok(NonNull::new(unsafe { qjs::JS_GetAnyOpaque(value.raw, &mut 0) }.cast()))
    }
}
