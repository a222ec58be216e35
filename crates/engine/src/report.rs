//! What a caller gets back.

use std::fmt;

use cellkeep_protocol::{CellError, CellNumber, Image};
use serde::{Deserialize, Serialize};

use crate::excerpt::Excerpt;

/// The most characters in a report's `stdout` or `stderr`, and in its `result` once that is clipped.
pub const FIELD_CHARACTERS: usize = 65_536;

/// How a cell stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellStatus {
    /// It ran to its end.
    Ok,
    /// It threw, or broke a limit.
    Error,
    /// Someone stopped it.
    Cancelled,
    /// Its time ran out.
    Timeout,
    /// Its guest or keeper died. It is never run again.
    Crashed,
    /// It is running or queued.
    Running,
}

impl fmt::Display for CellStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A cell's result, in the shape of `cellkeep exec --json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CellReport {
    /// Its number.
    pub cell: CellNumber,
    /// How it stands.
    pub status: CellStatus,
    /// Its last expression as Node prints it, unless that was `undefined`.
    pub result: Option<String>,
    /// What it printed before it ended: all of it, or the head and the tail.
    pub stdout: String,
    /// The same for its standard error.
    pub stderr: String,
    /// Whether the middle of one of those three is left out.
    pub truncated: bool,
    /// Why it did not end well.
    pub error: Option<CellError>,
    /// Whether the state that it left is on disk.
    pub saved: bool,
    /// What the caller could not otherwise know, starting with `[scratchpad]`.
    pub notice: Option<String>,
    /// How long it ran, without the save.
    pub duration_ms: f64,
    /// What it passed to `display`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl CellReport {
    /// Whether it ended well and is on disk.
    pub fn succeeded(&self) -> bool {
        self.status == CellStatus::Ok && self.saved
    }

    /// Holds `result` to [`FIELD_CHARACTERS`], as the output already is.
    pub fn clip_result(&mut self) {
        if let Some(result) = &mut self.result {
            let mut excerpt = Excerpt::default();
            excerpt.push(result.as_bytes());
            let (text, is_cut) = excerpt.finish(&format!("cellkeep wait {}", self.cell));
            (*result, self.truncated) = (text, self.truncated || is_cut);
        }
    }
}
