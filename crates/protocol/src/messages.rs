//! What an engine and its guest say to each other.
//!
//! A cell is `Run`, `Started`, any number of `Output` and `WantEffect`, `Finished`, and a save.
//! A save is `Released`, any number of `Pages`, `Saved` and `Confirm`, and no code runs during one.
//! A guest whose timers have changed its heap starts a save by itself.

use std::ffi::OsString;
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

/// A cell's number in its pad, from 1. Zero stands for no cell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CellNumber(pub u64);

impl fmt::Display for CellNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// From the engine to the guest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToGuest {
    /// The handshake.
    Hello(Start),
    /// Run a cell, then save.
    Run(Run),
    /// Answers [`FromGuest::WantEffect`], with the reason if effects are refused.
    Proceed(Result<(), String>),
    /// Answers [`FromGuest::Saved`]. The guest's baseline moves only if the save was committed.
    Confirm {
        /// Whether the pages are on disk.
        committed: bool,
    },
    /// Do something that is not a cell, with every effect refused, and answer.
    Request(GuestRequest),
    /// Answers a [`FromGuest::Call`].
    Return {
        /// The call's handle.
        handle: u64,
        /// JSON, or the reason why not.
        outcome: Result<String, String>,
    },
}

/// Where a guest's heap comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Start {
    /// It is made new.
    Boot,
    /// It is fetched from a checkpoint, chunk by chunk.
    Wake,
}

/// A cell to run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Its number.
    pub cell: CellNumber,
    /// Its source, as typed.
    pub code: String,
    /// Who sent it.
    pub caller: Caller,
    /// The most that the pad's live values may take.
    pub memory_bytes: u64,
}

/// The surroundings of the client that sent a cell. They are never stored.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    /// Its working directory.
    pub directory: OsString,
    /// Its environment, as `NAME=value` entries that each end in a NUL byte.
    #[serde(with = "serde_bytes")]
    environment: Vec<u8>,
}

impl Caller {
    /// A caller with that directory and those variables.
    pub fn new(directory: OsString, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut environment = Vec::new();
        for (name, value) in variables {
            for part in [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"] {
                environment.extend_from_slice(part);
            }
        }
        Self { directory, environment }
    }

    /// This process.
    pub fn current() -> io::Result<Self> {
        Ok(Self::new(std::env::current_dir()?.into(), std::env::vars_os()))
    }

    /// The names and values in its environment.
    pub fn variables(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.environment.split(|&byte| byte == 0).filter_map(|entry| {
            let equals = entry.iter().position(|&byte| byte == b'=')?;
            Some((&entry[..equals], &entry[equals + 1..]))
        })
    }

    /// The value of one variable.
    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        self.variables().find(|&(known, _)| known == name.as_bytes()).map(|(_, value)| value)
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").field("directory", &self.directory).finish_non_exhaustive()
    }
}

/// A named piece of work for the guest, such as `vars` or `forget`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuestRequest {
    /// What to do. A guest that does not know the name answers with an error.
    pub name: String,
    /// The argument, as JSON.
    pub input: String,
    /// The most that the pad's live values may take.
    pub memory_bytes: u64,
    /// Whether a save follows the answer.
    pub save: bool,
    /// Who asks, if the request may run code that looks at its surroundings.
    pub caller: Option<Caller>,
}

/// From the engine to the thread of the guest that is always listening.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Control {
    /// End that cell's code and operations for good.
    Stop(CellNumber, StopReason),
    /// Something waits: stop the cell whose code is running now, if any is.
    MakeWay,
}

/// Why a cell is stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopReason {
    /// Someone asked.
    Cancelled,
    /// Its time ran out.
    TimedOut,
    /// Its output cannot be stored.
    Output,
}

/// From the guest to the engine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum FromGuest {
    /// The guest has taken up the cell or request. Until this, none of it has run.
    Started,
    /// A cell has printed.
    Output(CellNumber, Stream, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Code is about to have an effect, and waits until the running cell's start is durable.
    WantEffect,
    /// The running cell has ended, after running for that long.
    Finished(Ending, Duration),
    /// Answers a request, with JSON or the reason why not.
    Answer(Result<String, String>),
    /// Starts a save: these chunks are free, and read as zeros.
    Released(Vec<u32>),
    /// Pages that differ from the last confirmed save.
    Pages(Pages),
    /// Ends a save.
    Saved {
        /// The live handles, which a guest woken from this checkpoint will lack.
        handles: Vec<String>,
    },
    /// The live handles, sent when they have changed and the guest is about to wait.
    Handles(Vec<String>),
    /// Something that the next cell's caller should be told.
    Notice(String),
    /// Code has asked the host for something, and goes on meanwhile.
    Call {
        /// What waits for the answer.
        handle: u64,
        /// Whose code it is.
        cell: CellNumber,
        /// What it asks.
        request: HostRequest,
    },
    /// That cell has been stopped, and nothing waits for its calls any more.
    Abandoned(CellNumber),
    /// An image for the running cell's report.
    Image(Image),
}

/// What a cell can ask of its host. Inputs are JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum HostRequest {
    /// Call one of the tools of the client that sent the cell.
    Tool {
        /// The tool.
        name: String,
        /// Its argument.
        input: String,
    },
    /// List those tools.
    Descriptions,
    /// Read the recorded tool calls of one cell, or of all.
    Records(Option<CellNumber>),
    /// Do something with a job. This is not recorded, since it may hold the environment.
    Job {
        /// What to do.
        name: String,
        /// Its argument.
        input: String,
    },
}

/// An image that a cell has displayed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Such as `image/png`.
    pub mime_type: String,
    /// Its bytes, in Base64.
    pub data: String,
}

/// Which stream a cell has printed to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// The changed pages of one chunk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pages {
    /// The chunk's number.
    pub chunk: u32,
    /// A bit for each page that is here.
    pub mask: u64,
    /// Those pages, lowest first.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// How a cell's code ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// It ran to its end, with its last expression as text unless that was `undefined`.
    Value(Option<String>),
    /// It threw, or broke a limit of the guest's.
    Error(CellError),
    /// A [`Control::Stop`] ended it, with the place if it was running.
    Stopped(Option<CellError>),
}

/// A script's exception, as data.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellError {
    /// Such as `TypeError`.
    pub name: String,
    /// What went wrong.
    pub message: String,
    /// The line, from 1, in the source as typed, of the innermost frame that is in a cell.
    pub line: Option<u32>,
    /// The column in that line, from 1, in UTF-16 units as in JavaScript.
    pub column: Option<u32>,
    /// The frames, innermost first, such as `parse (cell 3:6:9)`.
    pub stack: Vec<String>,
    /// That line as typed, and a second line with a caret under the column.
    pub excerpt: Option<String>,
}

impl CellError {
    /// An error with no place in any source.
    pub fn new(name: &str, message: impl Into<String>) -> Self {
        Self { name: name.to_owned(), message: message.into(), ..Self::default() }
    }
}
