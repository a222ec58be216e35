//! Writing messages, whole and from any thread.

use parking_lot::Mutex;
use serde::Serialize;

use super::message::VERSION;

#[derive(Debug)]
pub(super) struct Outbox {
    /// Tells this server's notifications from those of any other.
    pub(super) instance: String,
    /// The last notification's number. It is held while one is written, so they go out in order.
    sequence: Mutex<u64>,
}

#[derive(Serialize)]
struct Notification<'a, T> {
    jsonrpc: &'static str,
    method: &'a str,
    params: Numbered<'a, T>,
}

#[derive(Serialize)]
struct Numbered<'a, T> {
    #[serde(flatten)]
    params: T,
    instance: &'a str,
    sequence: u64,
}

impl Outbox {
    pub(super) fn new() -> Self {
        Self { instance: format!("{:x}-{:016x}", std::process::id(), fastrand::u64(..)), sequence: Mutex::new(0) }
    }

    pub(super) fn sequence(&self) -> u64 {
        *self.sequence.lock()
    }

    /// The server exits once its output is closed, so a failure needs no handling here.
    pub(super) fn send(&self, message: &impl Serialize) {
        let _ = crate::terminal::print_json(message);
    }

    pub(super) fn notify(&self, method: &str, params: impl Serialize) {
        let mut sequence = self.sequence.lock();
        *sequence += 1;
        let params = Numbered { params, instance: &self.instance, sequence: *sequence };
        self.send(&Notification { jsonrpc: VERSION, method, params });
    }
}
