//! The codec. An envelope is a 30-byte header and a `bincode` payload.
//!
//! The header holds, little-endian: the payload's length (4 bytes), the version (2), the nonce (16),
//! the payload's CRC-32 (4), and the CRC-32 of those fields (4). The last lets a wrong length be
//! refused at once, and not after a wait for bytes that never come.

use std::{fmt, io};

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The version that this release writes. It reads every version up to this one.
pub const VERSION: u16 = 1;

/// The longest payload.
pub const MAX_MESSAGE_BYTES: usize = 512 << 20;

const HEADER_BYTES: usize = 30;
const READ_BYTES: usize = 256 << 10;

fn encoding() -> impl Config {
    config::standard().with_limit::<MAX_MESSAGE_BYTES>()
}

/// A secret that every envelope of one connection carries. The first envelope is the handshake
/// that tells it to the other side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Nonce(pub [u8; 16]);

impl Nonce {
    /// A nonce from the system's random source.
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self(bytes))
    }
}

impl fmt::Debug for Nonce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Nonce(..)")
    }
}

/// Why a connection cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ProtocolError {
    /// The header or the payload fails its CRC.
    #[error("an envelope fails its checksum")]
    Checksum,
    /// The envelope is from another connection.
    #[error("an envelope has the wrong nonce")]
    Nonce,
    /// The envelope is from a later release.
    #[error("an envelope has version {0}, and this release reads up to {VERSION}")]
    Version(u16),
    /// The payload is over [`MAX_MESSAGE_BYTES`].
    #[error("a message of {0} bytes is over the limit of {MAX_MESSAGE_BYTES}")]
    Length(usize),
    /// The payload is whole, but is not the expected kind of message.
    #[error("a message is not understood: {0}")]
    Message(String),
    /// The other side has gone.
    #[error("the connection is closed")]
    Closed,
    /// The stream failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Appends one envelope to `out`, which is unchanged on an error.
pub fn encode(message: &impl Serialize, nonce: Nonce, out: &mut Vec<u8>) -> Result<(), ProtocolError> {
    let start = out.len();
    out.extend([0; HEADER_BYTES]);
    let length = match bincode::serde::encode_into_std_write(message, out, encoding()) {
        Ok(length) if length <= MAX_MESSAGE_BYTES => length,
        refused => {
            out.truncate(start);
            return Err(refused.map_or_else(|error| ProtocolError::Message(error.to_string()), ProtocolError::Length));
        }
    };
    let (header, payload) = out[start..].split_at_mut(HEADER_BYTES);
    header[0..4].copy_from_slice(&(length as u32).to_le_bytes());
    header[4..6].copy_from_slice(&VERSION.to_le_bytes());
    header[6..22].copy_from_slice(&nonce.0);
    header[22..26].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    let checksum = crc32fast::hash(&header[..26]);
    header[26..].copy_from_slice(&checksum.to_le_bytes());
    Ok(())
}

/// Turns bytes, however they are split, back into messages. After an error it is of no more use.
#[derive(Debug, Default)]
pub struct Decoder {
    nonce: Option<Nonce>,
    buffer: Vec<u8>,
    /// The part of `buffer` that is received and not yet decoded.
    unread: std::ops::Range<usize>,
}

impl Decoder {
    /// A decoder that takes its nonce from the first envelope.
    pub fn new() -> Self {
        Self::default()
    }

    /// A decoder that refuses any other nonce.
    pub fn expecting(nonce: Nonce) -> Self {
        Self { nonce: Some(nonce), ..Self::default() }
    }

    /// The connection's nonce, once it is known.
    pub fn nonce(&self) -> Option<Nonce> {
        self.nonce
    }

    /// Takes in received bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        self.room(bytes.len())[..bytes.len()].copy_from_slice(bytes);
        self.unread.end += bytes.len();
    }

    /// Takes in the bytes that `read` puts in the given buffer, which saves a copy, and returns their count.
    pub fn fill<E>(&mut self, read: impl FnOnce(&mut [u8]) -> Result<usize, E>) -> Result<usize, E> {
        // The buffer grows with the traffic, so that a quiet connection stays small.
        let count = read(self.room((2 * self.unread.len()).clamp(4 << 10, READ_BYTES)))?;
        self.unread.end += count;
        Ok(count)
    }

    /// The next message, or `None` until all of it has come.
    pub fn next_message<T: DeserializeOwned>(&mut self) -> Result<Option<T>, ProtocolError> {
        let Some((header, rest)) = self.buffer[self.unread.clone()].split_first_chunk::<HEADER_BYTES>() else {
            return Ok(None);
        };
        if crc32fast::hash(&header[..26]).to_le_bytes() != header[26..] {
            return Err(ProtocolError::Checksum);
        }
        let length = u32::from_le_bytes([header[0], header[1], header[2], header[3]]) as usize;
        let version = u16::from_le_bytes([header[4], header[5]]);
        let nonce = Nonce(std::array::from_fn(|index| header[6 + index]));
        if version > VERSION {
            return Err(ProtocolError::Version(version));
        }
        if *self.nonce.get_or_insert(nonce) != nonce {
            return Err(ProtocolError::Nonce);
        }
        if length > MAX_MESSAGE_BYTES {
            return Err(ProtocolError::Length(length));
        }
        let Some(payload) = rest.get(..length) else { return Ok(None) };
        if crc32fast::hash(payload).to_le_bytes() != header[22..26] {
            return Err(ProtocolError::Checksum);
        }
        let (message, _) = bincode::serde::decode_from_slice(payload, encoding())
            .map_err(|error| ProtocolError::Message(error.to_string()))?;
        self.unread.start += HEADER_BYTES + length;
        if self.unread.is_empty() && self.buffer.len() > 8 * READ_BYTES {
            (self.buffer, self.unread) = (Vec::new(), 0..0);
        }
        Ok(Some(message))
    }

    /// At least `bytes` of free space after what is unread.
    fn room(&mut self, bytes: usize) -> &mut [u8] {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        self.buffer.resize(self.buffer.len().max(self.unread.end + bytes), 0);
        &mut self.buffer[self.unread.end..]
    }
}
