//! Telling values apart, for code that walks through many.

use rquickjs::qjs;

use super::{JsResult, Realm, Value};

/// As `typeof`, but functions are objects and `null` is not.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    BigInt,
    String,
    Symbol,
    Object,
}

impl Value {
    pub(crate) fn to_type(&self) -> Type {
        match self.tag() {
            qjs::JS_TAG_NULL => Type::Null,
            qjs::JS_TAG_BIG_INT | qjs::JS_TAG_SHORT_BIG_INT => Type::BigInt,
            qjs::JS_TAG_STRING | qjs::JS_TAG_STRING_ROPE => Type::String,
            qjs::JS_TAG_SYMBOL => Type::Symbol,
            qjs::JS_TAG_OBJECT => Type::Object,
            _ => self.as_number().map(Type::Number).or(self.as_boolean().map(Type::Boolean)).unwrap_or(Type::Undefined),
        }
    }

    pub(crate) fn is_object(&self) -> bool {
        self.tag() == qjs::JS_TAG_OBJECT
    }

    /// The number of the engine's own class for an object.
    pub(crate) fn class(&self) -> u32 {
        // SAFETY: the value is live, and one that is no object gives 0.
        unsafe { qjs::JS_GetClassID(self.raw) }
    }
}

impl Realm {
    /// The elements of an array, or none for `undefined`.
    pub(crate) fn items(self, array: &Value) -> JsResult<Vec<Value>> {
        if array.is_undefined() {
            return Ok(Vec::new());
        }
        let length = self.get(array, "length")?.as_number().unwrap_or(0.0) as u64;
        (0..length).map(|index| self.get_index(array, index)).collect()
    }
}
