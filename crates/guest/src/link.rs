//! The guest's end of its connection to the engine.

use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use cellkeep_process::{Alarm, wait_until_readable};
use cellkeep_protocol::{CellNumber, FromGuest, ProtocolError, Stream, StreamTransport, ToGuest, Transport};

use crate::startup::exit;

/// Output and pages are sent once this much waits.
const SEND_BYTES: usize = 64 << 10;

/// Output waits this long for more, or for its cell's end, so that a short cell's needs one sync.
const OUTPUT_DELAY: Duration = Duration::from_millis(2);

/// A guest is nothing without its engine, so any failure here ends the process.
#[derive(Debug)]
pub(crate) struct Link {
    transport: StreamTransport<UnixStream>,
    /// Messages that came while the guest was waiting for another.
    inbox: VecDeque<ToGuest>,
    /// The latest output, which later output of the same cell and stream joins.
    output: Option<(CellNumber, Stream, Vec<u8>)>,
    oldest_unsent_output: Option<Instant>,
}

fn or_exit<T>(outcome: Result<T, ProtocolError>) -> T {
    outcome.unwrap_or_else(|error| exit((!matches!(error, ProtocolError::Closed)).then_some(&error)))
}

impl Link {
    pub(crate) fn new(stream: UnixStream) -> Self {
        Self {
            transport: StreamTransport::accept(stream),
            inbox: VecDeque::new(),
            output: None,
            oldest_unsent_output: None,
        }
    }

    /// Queues a message behind all earlier output.
    pub(crate) fn queue(&mut self, message: &FromGuest) {
        self.queue_output();
        or_exit(self.transport.queue(message));
        if self.transport.queued_bytes() >= SEND_BYTES {
            self.flush();
        }
    }

    pub(crate) fn send(&mut self, message: &FromGuest) {
        self.queue(message);
        self.flush();
    }

    pub(crate) fn flush(&mut self) {
        self.queue_output();
        self.oldest_unsent_output = None;
        or_exit(self.transport.flush());
    }

    pub(crate) fn print(&mut self, cell: CellNumber, stream: Stream, bytes: &[u8]) {
        if self
            .output
            .as_ref()
            .is_some_and(|(other_cell, other_stream, _)| (*other_cell, *other_stream) != (cell, stream))
        {
            self.queue_output();
        }
        for part in bytes.chunks(SEND_BYTES) {
            let (_, _, buffer) = self.output.get_or_insert_with(|| (cell, stream, Vec::new()));
            buffer.extend_from_slice(part);
            self.oldest_unsent_output.get_or_insert_with(Instant::now);
            if buffer.len() + self.transport.queued_bytes() >= SEND_BYTES {
                self.flush();
            }
        }
    }

    /// For code that prints and then keeps busy.
    pub(crate) fn flush_overdue_output(&mut self) {
        if self.oldest_unsent_output.is_some_and(|since| since.elapsed() >= OUTPUT_DELAY) {
            self.flush();
        }
    }

    /// Flushes, and waits for the message that `pick` accepts. Others are kept for later.
    pub(crate) fn wait_for<T>(&mut self, pick: impl Fn(&ToGuest) -> Option<T>) -> T {
        self.flush();
        loop {
            let message = or_exit(self.transport.receive_after(|socket| wait_until_readable(socket)));
            match pick(&message) {
                Some(picked) => return picked,
                None => self.inbox.push_back(message),
            }
        }
    }

    /// The next message, waiting for it until the alarm rings or the time is up.
    pub(crate) fn next_message(&mut self, alarm: &Alarm, timeout: Option<Duration>) -> Option<ToGuest> {
        if let Some(message) = self.inbox.pop_front().or_else(|| or_exit(self.transport.received())) {
            return Some(message);
        }
        if timeout == Some(Duration::ZERO) {
            self.flush_overdue_output()
        } else {
            self.flush()
        }
        alarm.wait_or_read(self.transport.stream().as_fd(), timeout).then(|| or_exit(self.transport.receive()))
    }

    fn queue_output(&mut self) {
        if let Some((cell, stream, bytes)) = self.output.take() {
            or_exit(self.transport.queue(&FromGuest::Output(cell, stream, bytes)));
        }
    }
}
