//! What a caller sends.

use std::io;
use std::time::Duration;

use cellkeep_protocol::Caller;
use cellkeep_spool::DEFAULT_QUOTA_BYTES;
use serde::{Deserialize, Serialize};

/// A longer cell ends as an error.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// What one cell may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Counted from when it starts to run, not from when it is queued.
    pub timeout: Duration,
    /// For all of the pad's live values.
    pub memory_bytes: u64,
    /// For its output, late output included.
    pub quota_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(120), memory_bytes: 2 << 30, quota_bytes: DEFAULT_QUOTA_BYTES }
    }
}

impl Limits {
    /// Those that are given, and the default for each other.
    pub fn or_default(timeout: Option<Duration>, memory_bytes: Option<u64>, quota_bytes: Option<u64>) -> Self {
        let default = Self::default();
        Self {
            timeout: timeout.unwrap_or(default.timeout),
            memory_bytes: memory_bytes.unwrap_or(default.memory_bytes),
            quota_bytes: quota_bytes.unwrap_or(default.quota_bytes),
        }
    }
}

/// A cell to run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellRequest {
    /// TypeScript or JavaScript.
    pub code: String,
    /// Makes the request safe to repeat: a second one with this id gets the first's result and runs nothing.
    pub id: Option<String>,
    /// The directory and environment that it sees.
    pub caller: Caller,
    /// What it may use.
    pub limits: Limits,
}

impl CellRequest {
    /// A cell with the default limits, and this process's directory and environment.
    pub fn new(code: impl Into<String>) -> io::Result<Self> {
        Ok(Self { code: code.into(), id: None, caller: Caller::current()?, limits: Limits::default() })
    }
}
