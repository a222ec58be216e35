//! What clients and keepers say to each other: a call, any number of events, and one last reply.
//!
//! A keeper may meet a client of a later release, so variants are only added at the end of an
//! enum, and the last reply is JSON.

use std::os::unix::net::UnixStream;
use std::time::Duration;

use cellkeep_engine::CellNumber;
use cellkeep_protocol::{ProtocolError, StreamTransport};
use cellkeep_spool::Piece;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ClientError;

pub(crate) type Connection = StreamTransport<UnixStream>;

/// How often a call that waits looks whether its client has gone. Such calls would otherwise pile up,
/// until the keeper had no descriptor left for the `cancel` that ends them.
pub(crate) const HANG_UP_CHECK: Duration = Duration::from_secs(1);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    /// Sent before the cell can have an effect or be saved, so a client that never got it may send the cell again.
    Accepted(CellNumber),
    Output(Piece),
    /// The call's value as JSON, or why it was refused.
    Done(Result<String, String>),
}

impl Reply {
    pub(crate) fn value(value: &impl Serialize) -> Self {
        Self::Done(serde_json::to_string(value).map_err(|error| error.to_string()))
    }
}

pub(crate) fn read_value<T: DeserializeOwned>(done: Result<String, String>) -> Result<T, ClientError> {
    serde_json::from_str(&done.map_err(ClientError::Refused)?)
        .map_err(|error| ProtocolError::Message(error.to_string()).into())
}
