#![doc = include_str!("../README.md")]

mod envelope;
mod messages;
pub mod paging;
mod transport;

pub use crate::envelope::{Decoder, MAX_MESSAGE_BYTES, Nonce, ProtocolError, VERSION, encode};
pub use crate::messages::{
    Caller, CellError, CellNumber, Control, Ending, FromGuest, GuestRequest, HostRequest, Image, Pages, Run, Start,
    StopReason, Stream, ToGuest,
};
pub use crate::transport::{StreamTransport, Transport};

/// The guest's descriptor for [`ToGuest`] and [`FromGuest`] envelopes.
pub const MESSAGE_DESCRIPTOR: i32 = 3;

/// The guest's descriptor for [`paging`].
pub const PAGING_DESCRIPTOR: i32 = 4;

/// The guest's descriptor for [`Control`] envelopes, which it reads even while a cell spins.
pub const CONTROL_DESCRIPTOR: i32 = 5;
