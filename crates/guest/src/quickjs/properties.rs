//! Looking at all of an object's own properties at once, without running any of its code.

use std::mem::MaybeUninit;

use rquickjs::qjs;

use super::{JsResult, Realm, Thrown, Value};

const KEYS: u32 = qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_SYMBOL_MASK;

/// An own property.
#[derive(Debug)]
pub(crate) struct Property {
    pub(crate) key: Value,
    /// 1 if it is configurable, plus 2 if it is writable, plus 4 if it is enumerable.
    pub(crate) attributes: u8,
    pub(crate) content: Content,
}

#[derive(Debug)]
pub(crate) enum Content {
    Data(Value),
    Accessor { get: Value, set: Value },
}

impl Realm {
    /// The own properties after the first `skipped`, in the order of `Reflect.ownKeys`.
    pub(crate) fn own_properties(self, object: &Value, skipped: usize) -> JsResult<Vec<Property>> {
        self.with_keys(object, KEYS, |keys| keys.iter().skip(skipped).map(|key| self.property(object, key)).collect())
    }

    /// Whether the first `length` keys are the indices below it, each with data that is writable and so on.
    pub(crate) fn has_plain_elements(self, array: &Value, length: usize) -> JsResult<bool> {
        self.with_keys(array, KEYS, |keys| {
            let Some(elements) = keys.get(..length) else { return Ok(false) };
            for (index, key) in elements.iter().enumerate() {
                let Property { key, attributes, .. } = self.property(array, key)?;
                // Indices come first and in order, so if the last is in its place then all are.
                let is_misplaced = index + 1 == length && self.text(&key)? != index.to_string();
                if u32::from(attributes) != qjs::JS_PROP_C_W_E || is_misplaced {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// Whether some class has given the object a private field or method.
    pub(crate) fn has_private_members(self, object: &Value) -> JsResult<bool> {
        self.with_keys(object, qjs::JS_GPN_PRIVATE_MASK, |keys| Ok(!keys.is_empty()))
    }

    fn property(self, object: &Value, key: &qjs::JSPropertyEnum) -> JsResult<Property> {
        let mut descriptor = MaybeUninit::uninit();
        // SAFETY: the object and the atom are live. A positive result fills the descriptor, and gives up its three references.
        unsafe {
            match qjs::JS_GetOwnProperty(self.context(), descriptor.as_mut_ptr(), object.raw, key.atom) {
                ..0 => return Err(Thrown),
                0 => return Err(self.throw(self.string("a property has gone")?)),
                _ => {}
            }
            let qjs::JSPropertyDescriptor { flags, value, getter, setter } = descriptor.assume_init();
            let [value, get, set] = [value, getter, setter].map(|raw| Value::from_result(self, raw));
            let is_accessor = flags as u32 & qjs::JS_PROP_GETSET != 0;
            Ok(Property {
                key: Value::from_result(self, qjs::JS_AtomToValue(self.context(), key.atom))?,
                attributes: (flags as u32 & qjs::JS_PROP_C_W_E) as u8,
                content: if is_accessor { Content::Accessor { get: get?, set: set? } } else { Content::Data(value?) },
            })
        }
    }

    pub(super) fn with_keys<T>(
        self,
        object: &Value,
        flags: u32,
        read: impl FnOnce(&[qjs::JSPropertyEnum]) -> JsResult<T>,
    ) -> JsResult<T> {
        let (mut table, mut count) = (std::ptr::null_mut(), 0);
        // SAFETY: on success the table is not null and has `count` entries, and it is freed once.
        unsafe {
            if qjs::JS_GetOwnPropertyNames(self.context(), &mut table, &mut count, object.raw, flags as i32) < 0 {
                return Err(Thrown);
            }
            let result = read(std::slice::from_raw_parts(table, count as usize));
            qjs::JS_FreePropertyEnum(self.context(), table, count);
            result
        }
    }
}
