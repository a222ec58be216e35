//! The plain data that ops take and give.

use std::borrow::Cow;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::OpError;

/// A copy of a JavaScript value. An op reads its arguments through `serde`, and builds its result
/// with `From` and [`record!`](crate::record).
#[derive(Debug, Clone, Default, PartialEq)]
pub enum OpValue {
    /// `undefined`, which reads as `None`.
    #[default]
    Undefined,
    /// `null`, which reads as `None`.
    Null,
    /// A boolean.
    Bool(bool),
    /// A number. A whole one also reads as any integer type that holds it.
    Number(f64),
    /// A string, with U+FFFD for each lone surrogate. A `bigint` arrives as its digits.
    Text(String),
    /// Any typed array or `ArrayBuffer` on the way in, and a `Uint8Array` on the way out.
    /// Read it as `serde_bytes::ByteBuf`, which takes a string's UTF-8 too.
    Bytes(Vec<u8>),
    /// An array.
    List(Vec<OpValue>),
    /// An object's own enumerable properties.
    Record(Vec<(Cow<'static, str>, OpValue)>),
}

impl OpValue {
    /// Reads the value as a Rust type, or fails with a `TypeError`.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, OpError> {
        T::deserialize(self)
    }
}

/// Builds an [`OpValue::Record`]: `record! { "size": 3u64, "name": name }`.
#[macro_export]
macro_rules! record {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::OpValue::Record(vec![$(($name.into(), $crate::OpValue::from($value))),*])
    };
}

macro_rules! conversions {
    ($($from:ty => |$value:pat_param| $converted:expr),* $(,)?) => {$(
        impl From<$from> for OpValue {
            fn from($value: $from) -> Self {
                $converted
            }
        }
    )*};
}

conversions! {
    () => |()| Self::Undefined,
    bool => |value| Self::Bool(value),
    f64 => |value| Self::Number(value),
    i32 => |value| Self::Number(value.into()),
    u32 => |value| Self::Number(value.into()),
    i64 => |value| Self::Number(value as f64),
    u64 => |value| Self::Number(value as f64),
    usize => |value| Self::Number(value as f64),
    String => |value| Self::Text(value),
    &str => |value| Self::Text(value.to_owned()),
    Vec<u8> => |value| Self::Bytes(value),
}

impl<T: Into<OpValue>> From<Option<T>> for OpValue {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<OpValue>> FromIterator<T> for OpValue {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl IntoDeserializer<'_, OpError> for OpValue {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for OpValue {
    type Error = OpError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, OpError> {
        match self {
            Self::Undefined | Self::Null => visitor.visit_unit(),
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Number(value)
                if (value as i64 as f64).to_bits() == value.to_bits() && value.abs() < 2f64.powi(63) =>
            {
                visitor.visit_i64(value as i64)
            }
            Self::Number(value) => visitor.visit_f64(value),
            Self::Text(text) => visitor.visit_string(text),
            Self::Bytes(bytes) => visitor.visit_byte_buf(bytes),
            Self::List(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Self::Record(fields) => visitor.visit_map(MapDeserializer::new(fields.into_iter())),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, OpError> {
        if matches!(self, Self::Undefined | Self::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// Missing arguments are `undefined`, as in JavaScript.
    fn deserialize_tuple<V: Visitor<'de>>(mut self, length: usize, visitor: V) -> Result<V::Value, OpError> {
        if let Self::List(items) = &mut self {
            items.resize(length, Self::Undefined);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, OpError> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, OpError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, OpError> {
        match self {
            Self::Text(variant) => visitor.visit_enum(variant.into_deserializer()),
            other => other.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit_struct seq tuple_struct map struct identifier ignored_any
    }
}
