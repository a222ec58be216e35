//! Envelopes on a byte stream.

use std::io::{ErrorKind, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Decoder, Nonce, ProtocolError, encode};

/// One end of a connection that carries messages, whole and in order.
pub trait Transport {
    /// Queues a message for the next flush.
    fn queue(&mut self, message: &impl Serialize) -> Result<(), ProtocolError>;

    /// Sends what is queued. A stream that does not block may leave some for the next call.
    fn flush(&mut self) -> Result<(), ProtocolError>;

    /// The next message, if all of it has already been read.
    fn received<T: DeserializeOwned>(&mut self) -> Result<Option<T>, ProtocolError>;

    /// Reads once, and says whether anything came. On a stream that blocks, it waits.
    fn read(&mut self) -> Result<bool, ProtocolError>;

    /// Queues a message and flushes.
    fn send(&mut self, message: &impl Serialize) -> Result<(), ProtocolError> {
        self.queue(message)?;
        self.flush()
    }

    /// Waits for the next message, on a stream that blocks. The stream's own time-out is an error.
    fn receive<T: DeserializeOwned>(&mut self) -> Result<T, ProtocolError> {
        loop {
            if let Some(message) = self.received()? {
                return Ok(message);
            }
            if !self.read()? {
                return Err(ProtocolError::Io(ErrorKind::TimedOut.into()));
            }
        }
    }
}

/// [`Transport`] on anything that reads and writes bytes.
#[derive(Debug)]
pub struct StreamTransport<S> {
    stream: S,
    decoder: Decoder,
    outbox: Vec<u8>,
    sent_bytes: usize,
}

impl<S> StreamTransport<S> {
    /// The end that speaks first, and so chooses the nonce.
    pub fn initiate(stream: S) -> std::io::Result<Self> {
        Ok(Self { decoder: Decoder::expecting(Nonce::random()?), ..Self::accept(stream) })
    }

    /// The end that learns the nonce from the first envelope, and can send only after that.
    pub fn accept(stream: S) -> Self {
        Self { stream, decoder: Decoder::new(), outbox: Vec::new(), sent_bytes: 0 }
    }

    /// The stream, to wait on.
    pub fn stream(&self) -> &S {
        &self.stream
    }

    /// How many bytes are queued and not yet sent.
    pub fn queued_bytes(&self) -> usize {
        self.outbox.len() - self.sent_bytes
    }
}

impl<S: Read + Write> StreamTransport<S> {
    /// [`Transport::receive`], with the caller's own way to `wait` for the stream before it is read.
    pub fn receive_after<T: DeserializeOwned>(&mut self, wait: impl FnOnce(&S)) -> Result<T, ProtocolError> {
        self.received().transpose().unwrap_or_else(|| {
            wait(&self.stream);
            self.receive()
        })
    }
}

fn closed_or_failed(error: std::io::Error) -> ProtocolError {
    match error.kind() {
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => ProtocolError::Closed,
        _ => error.into(),
    }
}

impl<S: Read + Write> Transport for StreamTransport<S> {
    fn queue(&mut self, message: &impl Serialize) -> Result<(), ProtocolError> {
        encode(message, self.decoder.nonce().ok_or(ProtocolError::Nonce)?, &mut self.outbox)
    }

    fn flush(&mut self) -> Result<(), ProtocolError> {
        while self.queued_bytes() > 0 {
            match self.stream.write(&self.outbox[self.sent_bytes..]) {
                Ok(count) => self.sent_bytes += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(error) => return Err(closed_or_failed(error)),
            }
        }
        self.sent_bytes = 0;
        self.outbox.clear();
        self.outbox.shrink_to(1 << 20);
        Ok(())
    }

    fn received<T: DeserializeOwned>(&mut self) -> Result<Option<T>, ProtocolError> {
        self.decoder.next_message()
    }

    fn read(&mut self) -> Result<bool, ProtocolError> {
        loop {
            return match self.decoder.fill(|buffer| self.stream.read(buffer)) {
                Ok(0) => Err(ProtocolError::Closed),
                Ok(_) => Ok(true),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
                Err(error) => Err(closed_or_failed(error)),
            };
        }
    }
}
