//! Copying plain data out of the heap and into it.

use rquickjs::qjs;

use super::{JsResult, Realm, Thrown, Value};
use crate::{OpError, OpValue};

/// Deeper data is taken for a cycle.
const MOST_DEPTH: usize = 200;

impl Realm {
    pub(crate) fn copy_out(self, value: &Value) -> JsResult<OpValue> {
        self.copy_out_at(value, 0)
    }

    pub(crate) fn copy_in(self, data: OpValue) -> JsResult<Value> {
        match data {
            OpValue::Undefined => Ok(Value::UNDEFINED),
            OpValue::Null => Ok(Value::NULL),
            OpValue::Bool(value) => Ok(Value::boolean(value)),
            OpValue::Number(value) => Ok(Value::number(value)),
            OpValue::Text(text) => self.string(&text),
            // SAFETY: the pointer and length describe `bytes`.
            OpValue::Bytes(bytes) => unsafe {
                Value::from_result(self, qjs::JS_NewUint8ArrayCopy(self.context(), bytes.as_ptr(), bytes.len() as _))
            },
            OpValue::List(items) => {
                // Collecting results would not know their number, and would grow step by step.
                let mut values = Vec::with_capacity(items.len());
                for item in items {
                    // A call for each number would take longer than the rest of a short list.
                    match item {
                        OpValue::Number(number) => values.push(Value::number(number)),
                        item => values.push(self.copy_in(item)?),
                    }
                }
                self.array(values)
            }
            OpValue::Record(fields) => {
                let object = self.object()?;
                fields.into_iter().try_for_each(|(name, field)| self.define(&object, &name, self.copy_in(field)?))?;
                Ok(object)
            }
        }
    }

    /// The JavaScript error for an op's failure.
    pub(crate) fn error(self, error: OpError) -> JsResult<Value> {
        let arguments = [error.kind.into(), error.message.into(), OpValue::Record(error.fields)];
        let arguments: JsResult<Vec<_>> = arguments.into_iter().map(|data| self.copy_in(data)).collect();
        self.call_entry_point("makeError", &arguments?)
    }

    pub(crate) fn throw_error(self, error: OpError) -> Thrown {
        self.error(error).map_or_else(|thrown| thrown, |error| self.throw(error))
    }

    fn copy_out_at(self, value: &Value, depth: usize) -> JsResult<OpValue> {
        if let Some(data) = value.as_number().map(OpValue::Number).or(value.as_boolean().map(OpValue::Bool)) {
            return Ok(data);
        }
        match value.tag() {
            qjs::JS_TAG_UNDEFINED => return Ok(OpValue::Undefined),
            qjs::JS_TAG_NULL => return Ok(OpValue::Null),
            qjs::JS_TAG_OBJECT if depth < MOST_DEPTH => {}
            qjs::JS_TAG_OBJECT => {
                return Err(self.throw_error(OpError::of_kind("TypeError", "the value is nested too deeply")));
            }
            _ => return self.text(value).map(OpValue::Text),
        }
        if let Some(bytes) = self.with_bytes(value, <[u8]>::to_vec)? {
            return Ok(OpValue::Bytes(bytes));
        }
        // SAFETY: the value is live.
        if unsafe { qjs::JS_IsArray(value.raw) } {
            let length = self.get(value, "length")?.as_number().unwrap_or(0.0) as u64;
            let items = (0..length).map(|index| self.copy_out_at(&self.get_index(value, index)?, depth + 1));
            return items.collect::<JsResult<_>>().map(OpValue::List);
        }
        let field =
            |name: String| self.copy_out_at(&self.get(value, &name)?, depth + 1).map(|data| (name.into(), data));
        self.keys(value)?.into_iter().map(field).collect::<JsResult<_>>().map(OpValue::Record)
    }

    /// Lends the value's bytes, or else its text as UTF-8. `read` must not touch the realm.
    pub(crate) fn with_data<T>(self, value: &Value, read: impl Fn(&[u8]) -> T) -> JsResult<T> {
        self.with_bytes(value, &read)?.map_or_else(|| self.with_text(value, |text| read(text.as_bytes())), Ok)
    }

    /// Lends the bytes of a typed array or an `ArrayBuffer`. `read` must not touch the realm.
    pub(crate) fn with_bytes<T>(self, value: &Value, read: impl FnOnce(&[u8]) -> T) -> JsResult<Option<T>> {
        let (mut offset, mut length, mut size) = (0, qjs::size_t::MAX, 0);
        // SAFETY: the values are live, and the slice is the buffer's own memory, which no JavaScript can change during `read`.
        unsafe {
            let buffer = if qjs::JS_GetTypedArrayType(value.raw) >= 0 {
                let raw = qjs::JS_GetTypedArrayBuffer(self.context(), value.raw, &mut offset, &mut length, &mut size);
                Value::from_result(self, raw)?
            } else if qjs::JS_IsArrayBuffer(value.raw) {
                value.clone()
            } else {
                return Ok(None);
            };
            let pointer = qjs::JS_GetArrayBuffer(self.context(), &mut size, buffer.raw);
            if pointer.is_null() {
                return Err(Thrown);
            }
            let rest = std::slice::from_raw_parts(pointer, size as usize).get(offset as usize..).unwrap_or_default();
            Ok(Some(read(&rest[..rest.len().min(length as usize)])))
        }
    }

    /// As `Object.keys`.
    fn keys(self, object: &Value) -> JsResult<Vec<String>> {
        // SAFETY: the table's atoms are live while it is lent.
        let name = |key: &qjs::JSPropertyEnum| unsafe {
            Value::from_result(self, qjs::JS_AtomToString(self.context(), key.atom))
        };
        let flags = qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_ENUM_ONLY;
        self.with_keys(object, flags, |keys| keys.iter().map(|key| self.text(&name(key)?)).collect())
    }
}
