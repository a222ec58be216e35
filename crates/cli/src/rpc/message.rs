//! The shapes of JSON-RPC's messages.

use std::borrow::Cow;
use std::fmt::Display;

use cellkeep_lifecycle::ClientError;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::failure::Failure;

pub(super) const VERSION: &str = "2.0";

#[derive(Debug, Deserialize)]
#[serde(expecting = "a JSON-RPC message, which is an object")]
pub(super) struct Incoming<'a> {
    #[serde(borrow, default, deserialize_with = "present")]
    pub(super) id: Option<&'a RawValue>,
    pub(super) method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub(super) params: Option<&'a RawValue>,
    /// This and `error` are in a response to one of our own requests.
    #[serde(borrow, default, deserialize_with = "present")]
    pub(super) result: Option<&'a RawValue>,
    pub(super) error: Option<serde_json::Value>,
}

/// Tells a `null` from a field that is left out.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

pub(super) type Answer = Result<Box<RawValue>, Refusal>;

pub(super) fn answer(value: &impl Serialize) -> Answer {
    to_raw_value(value).map_err(Refusal::failed)
}

#[derive(Debug, Serialize)]
pub(super) struct Response<'a> {
    jsonrpc: &'static str,
    id: &'a RawValue,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Refusal>,
}

impl<'a> Response<'a> {
    pub(super) fn new(id: &'a RawValue, answer: Answer) -> Self {
        let (result, error) = answer.map_or_else(|refusal| (None, Some(refusal)), |result| (Some(result), None));
        Self { jsonrpc: VERSION, id, result, error }
    }
}

/// JSON-RPC's error object.
#[derive(Debug, Serialize)]
pub(super) struct Refusal {
    code: i32,
    message: String,
}

impl Refusal {
    pub(super) fn unreadable(error: &serde_json::Error) -> Self {
        if error.is_data() {
            return Self::invalid_request(error);
        }
        Self { code: -32700, message: format!("the line is not JSON: {error}") }
    }

    pub(super) fn invalid_request(message: impl Display) -> Self {
        Self { code: -32600, message: message.to_string() }
    }

    pub(super) fn no_method(method: &str) -> Self {
        Self { code: -32601, message: format!("there is no method named {method:?}") }
    }

    pub(super) fn invalid_params(message: impl Display) -> Self {
        Self { code: -32602, message: message.to_string() }
    }

    /// Where a command would exit with 2.
    pub(super) fn failed(message: impl Display) -> Self {
        Self { code: -32000, message: message.to_string() }
    }
}

impl From<ClientError> for Refusal {
    fn from(error: ClientError) -> Self {
        Self::failed(error)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::failed(failure)
    }
}
