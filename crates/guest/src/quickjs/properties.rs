//! Reading or copying all of an object's own properties at once, without running any of its code.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use rquickjs::qjs;

use super::{JsResult, Realm, Thrown, Value};

const KEYS: u32 = qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_SYMBOL_MASK;

/// A counted reference to a property's name or symbol, which compares as a number does.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(qjs::JSAtom, PhantomData<*const ()>);

impl Realm {
    /// # Safety
    /// The atom is live.
    unsafe fn share(self, atom: qjs::JSAtom) -> Key {
        // SAFETY: the caller's promise.
        Key(unsafe { qjs::JS_DupAtom(self.context(), atom) }, PhantomData)
    }
}

impl Clone for Key {
    fn clone(&self) -> Self {
        // SAFETY: a key can only have come from the realm, on this thread, and keeps its atom alive.
        unsafe { Realm(PhantomData).share(self.0) }
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: a key can only have come from the realm, on this thread, and this reference is its own.
        unsafe { qjs::JS_FreeAtom(Realm(PhantomData).context(), self.0) };
    }
}

/// An own property.
#[derive(Debug)]
pub(crate) struct Property {
    pub(crate) key: Key,
    /// 1 if it is configurable, plus 2 if it is writable, plus 4 if it is enumerable, plus 8 if it is an accessor.
    pub(crate) attributes: u8,
    pub(crate) content: Content,
}

impl Property {
    /// The attributes of a built-in's method.
    pub(crate) const HIDDEN: u8 = (qjs::JS_PROP_CONFIGURABLE | qjs::JS_PROP_WRITABLE) as u8;
    const ACCESSOR: u8 = 8;

    /// Whether it is as an assignment would make it.
    pub(crate) fn is_plain(&self) -> bool {
        u32::from(self.attributes) == qjs::JS_PROP_C_W_E
    }
}

#[derive(Debug)]
pub(crate) enum Content {
    Data(Value),
    Accessor { get: Value, set: Value },
}

impl Content {
    pub(crate) fn data(&self) -> Option<&Value> {
        if let Self::Data(value) = self { Some(value) } else { None }
    }
}

impl Realm {
    /// The own properties after the first `skipped`, in the order of `Reflect.ownKeys`.
    pub(crate) fn own_properties(self, object: &Value, skipped: usize) -> JsResult<Vec<Property>> {
        self.with_keys(object, KEYS, |keys| {
            let keys = keys.get(skipped..).unwrap_or_default();
            let mut properties = Vec::with_capacity(keys.len());
            keys.iter().try_for_each(|key| self.property(object, key).map(|property| properties.push(property)))?;
            Ok(properties)
        })
    }

    /// That many objects with the sample's prototype and data. A property whose column is given takes its values from that.
    pub(crate) fn copies(self, sample: &Value, count: u64, columns: &[Value]) -> JsResult<Value> {
        let (prototype, properties) = (self.prototype(sample)?, self.own_properties(sample, 0)?);
        let copy = |row| {
            // SAFETY: the prototype is live.
            let copy = unsafe { Value::from_result(self, qjs::JS_NewObjectProto(self.context(), prototype.raw)) }?;
            for (index, Property { key, content, .. }) in properties.iter().enumerate() {
                let value = match columns.get(index).filter(|column| !column.is_undefined()) {
                    Some(column) => self.get_index(column, row)?,
                    None => content.data().cloned().unwrap_or(Value::UNDEFINED),
                };
                let (raw, flags) = (value.into_raw(), qjs::JS_PROP_C_W_E as i32);
                // SAFETY: the object and the atom are live, and the call takes the value's reference.
                if unsafe { qjs::JS_DefinePropertyValue(self.context(), copy.raw, key.0, raw, flags) } < 0 {
                    return Err(Thrown);
                }
            }
            Ok(copy)
        };
        self.array((0..count).map(copy).collect::<JsResult<_>>()?)
    }

    pub(crate) fn key(self, name: &str) -> Key {
        // SAFETY: the atom is live while it is lent.
        self.with_atom(name, |atom| unsafe { self.share(atom) })
    }

    /// The string or symbol.
    pub(crate) fn key_value(self, key: &Key) -> JsResult<Value> {
        // SAFETY: the key keeps its atom alive.
        unsafe { Value::from_result(self, qjs::JS_AtomToValue(self.context(), key.0)) }
    }

    /// The string, or the symbol's description.
    pub(crate) fn key_name(self, key: &Key) -> JsResult<String> {
        // SAFETY: the key keeps its atom alive.
        self.text(&unsafe { Value::from_result(self, qjs::JS_AtomToString(self.context(), key.0)) }?)
    }

    pub(crate) fn prototype(self, object: &Value) -> JsResult<Value> {
        // SAFETY: the value is live, and the call gives a reference of its own.
        unsafe { Value::from_result(self, qjs::JS_GetPrototype(self.context(), object.raw)) }
    }

    pub(crate) fn is_extensible(self, object: &Value) -> JsResult<bool> {
        // SAFETY: the value is live.
        match unsafe { qjs::JS_IsExtensible(self.context(), object.raw) } {
            ..0 => Err(Thrown),
            answer => Ok(answer > 0),
        }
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
                key: self.share(key.atom),
                attributes: (flags as u32 & qjs::JS_PROP_C_W_E) as u8
                    | if is_accessor { Property::ACCESSOR } else { 0 },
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
