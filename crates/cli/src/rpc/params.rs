//! A request's parameters.

use std::collections::BTreeMap;

use cellkeep_lifecycle::Paging;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::message::Refusal;
use crate::options::parse_size;

/// They are taken one by one so that a complaint can name the one at fault.
#[derive(Debug)]
pub(super) struct Params<'a> {
    /// The request's id, which its notifications repeat.
    pub(super) request: Option<&'a RawValue>,
    left: BTreeMap<String, &'a RawValue>,
    known: Vec<&'static str>,
}

impl<'a> Params<'a> {
    pub(super) fn new(request: Option<&'a RawValue>, params: Option<&'a RawValue>) -> Result<Self, Refusal> {
        let text = params.map(RawValue::get).filter(|&text| text != "[]").unwrap_or("{}");
        let left = serde_json::from_str(text).map_err(|_| Refusal::invalid_params("`params` must be an object"))?;
        Ok(Self { request, left, known: Vec::new() })
    }

    pub(super) fn optional<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<Option<T>, Refusal> {
        self.known.push(name);
        let value = self.left.remove(name).map_or(Ok(None), |value| serde_json::from_str(value.get()));
        value.map_err(|error| Refusal::invalid_params(format!("`{name}`: {error}")))
    }

    pub(super) fn required<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T, Refusal> {
        self.optional(name)?.ok_or_else(|| Refusal::invalid_params(format!("`{name}` is missing")))
    }

    pub(super) fn or_default<T: DeserializeOwned + Default>(&mut self, name: &'static str) -> Result<T, Refusal> {
        self.optional(name).map(Option::unwrap_or_default)
    }

    /// Bytes, as a number or like `8MiB`.
    pub(super) fn size(&mut self, name: &'static str) -> Result<Option<u64>, Refusal> {
        let parse = |size: Value| size.as_str().map_or_else(|| parse_size(&size.to_string()), parse_size);
        self.optional(name)?
            .map(parse)
            .transpose()
            .map_err(|advice| Refusal::invalid_params(format!("`{name}`: {advice}")))
    }

    /// Takes the last parameters of a method that reads.
    pub(super) fn paging<Cursor: DeserializeOwned + Default>(&mut self) -> Result<Paging<Cursor>, Refusal> {
        let (after, limit) = (self.or_default("after")?, self.optional("limit")?.unwrap_or(u64::MAX));
        let follow = self.or_default("follow")?;
        self.finish().map(|()| Paging { after, limit, follow })
    }

    /// Refuses what was not asked for: a misspelt `pad` must not send work to the default one.
    pub(super) fn finish(&self) -> Result<(), Refusal> {
        let Some(name) = self.left.keys().next() else { return Ok(()) };
        Err(Refusal::invalid_params(format!("`{name}` is not among the parameters ({})", self.known.join(", "))))
    }
}
