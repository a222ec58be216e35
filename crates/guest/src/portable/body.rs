//! The body of a snapshot's part, and its JSON. `js/portable/format.d.ts` defines that.

use std::collections::BTreeSet;

use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

pub(super) const MASK: &str = "***";

/// Numbers an object or a symbol, across all parts.
pub(super) type Id = usize;

/// A value.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum Slot {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(Text),
    Reference([Id; 1]),
    /// A word such as `bigint` or `accessor`, and what it needs.
    Tagged(Box<[Slot]>),
}

impl Slot {
    pub(super) fn text(text: &str) -> Self {
        Self::Text(Text(text.as_bytes().into()))
    }

    pub(super) fn tagged(tag: &str, rest: impl IntoIterator<Item = Self>) -> Self {
        Self::Tagged([Self::text(tag)].into_iter().chain(rest).collect())
    }

    pub(super) fn number(number: f64) -> Self {
        const MOST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let word = match number {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            0.0 if number.is_sign_negative() => "-0",
            _ if number.is_nan() => "NaN",
            _ if number.fract() == 0.0 && number.abs() <= MOST_EXACT => return Self::Integer(number as i64),
            _ => return Self::Float(number),
        };
        Self::tagged("number", [Self::text(word)])
    }

    /// The objects that it refers to.
    pub(super) fn references(&self) -> impl Iterator<Item = Id> {
        let slots = if let Self::Tagged(slots) = self { slots } else { std::slice::from_ref(self) };
        slots.iter().filter_map(|slot| if let Self::Reference([id]) = slot { Some(*id) } else { None })
    }
}

/// A string as QuickJS lends it: UTF-8, with three bytes for each lone surrogate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Text(pub(super) Box<[u8]>);

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Ok(text) = str::from_utf8(&self.0) {
            return serializer.serialize_str(text);
        }
        let (mut json, mut rest) = (String::new(), &self.0[..]);
        while let Some(chunk) = rest.utf8_chunks().next() {
            let quoted = serde_json::to_string(chunk.valid()).map_err(S::Error::custom)?;
            json += &quoted[1..quoted.len() - 1];
            let [_, high, low, after @ ..] = &rest[chunk.valid().len()..] else { break };
            json += &format!(r"\u{:x}", 0xd000 | u16::from(high & 0x3f) << 6 | u16::from(low & 0x3f));
            rest = after;
        }
        RawValue::from_string(format!("\"{json}\"")).map_err(S::Error::custom)?.serialize(serializer)
    }
}

/// What becomes of an object under a secret name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Secrecy {
    /// It loses its strings.
    Strings,
    /// It is replaced.
    Whole,
    /// It is left alone.
    Code,
}

/// What the objects of one layout have in common.
#[derive(Debug, Serialize)]
pub(super) struct Shape {
    pub(super) kind: String,
    pub(super) prototype: Slot,
    pub(super) keys: Vec<Slot>,
    pub(super) attributes: String,
    pub(super) extensible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) detail: Option<Box<RawValue>>,
    #[serde(skip)]
    pub(super) secrecy: Secrecy,
}

/// An object.
#[derive(Debug)]
pub(super) struct Node {
    pub(super) shape: usize,
    /// A value for each of the shape's keys, and then its contents.
    pub(super) slots: Vec<Slot>,
    /// Whether a secret in it was replaced.
    pub(super) is_redacted: bool,
    /// Whether it is secret as a whole.
    pub(super) is_hidden: bool,
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_hidden {
            return serializer.serialize_str(MASK);
        }
        serializer.collect_seq([&Slot::Integer(self.shape as i64)].into_iter().chain(&self.slots))
    }
}

/// One variable. Its JSON is its body.
#[derive(Debug, Serialize)]
pub(super) struct Part {
    pub(super) value: Slot,
    pub(super) first: Id,
    pub(super) shapes: Vec<Shape>,
    pub(super) nodes: Vec<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) import: Option<Box<RawValue>>,
    #[serde(skip)]
    pub(super) name: String,
    /// The places of the earlier parts that hold objects which it refers to.
    #[serde(skip)]
    pub(super) needs: BTreeSet<usize>,
    #[serde(skip)]
    pub(super) is_redacted: bool,
}

/// Text that `JSON.stringify` has written.
pub(super) fn json(text: String) -> Option<Box<RawValue>> {
    RawValue::from_string(text).ok()
}

impl Part {
    pub(super) fn new(name: String, first: Id) -> Self {
        let (shapes, nodes, needs) = Default::default();
        Self { value: Slot::Null, first, shapes, nodes, import: None, name, needs, is_redacted: false }
    }
}

/// The place of the part that an object belongs to.
pub(super) fn owner(parts: &[Part], id: Id) -> usize {
    parts.partition_point(|part| part.first <= id) - 1
}
