//! Tools that an embedder lends to cells.

use std::fmt;
use std::sync::Arc;

use cellkeep_protocol::CellNumber;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{CellReport, CellRequest, Engine, EngineError};

/// What `tools.name(input)` reaches.
///
/// Its methods are called on one thread, in order, so calls overlap only if they return early.
/// Move the [`Reply`] to wherever the work is done.
pub trait HostTools: Send + Sync + 'static {
    /// Lists the tools, for `tools.search`.
    fn describe(&self, reply: Reply<Vec<ToolDescription>>);

    /// Starts a call. [`no_such_tool`] words the failure for a name that is not known.
    fn call(&self, call: ToolCall, reply: Reply<Value>);
}

/// A tool, as `tools.search` shows it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolDescription {
    /// What follows `tools.` in a cell. It may hold dots.
    pub name: String,
    /// What it does.
    #[serde(default)]
    pub description: String,
    /// The JSON Schema of its argument.
    #[serde(alias = "inputSchema")]
    pub input_schema: Option<Value>,
    /// The JSON Schema of its result.
    #[serde(alias = "outputSchema")]
    pub output_schema: Option<Value>,
    /// Why it cannot be called now.
    pub problem: Option<String>,
}

/// One call. Its record is on disk before a tool sees it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Its number in the pad, from 1.
    pub call: u64,
    /// The cell whose code made it.
    pub cell: CellNumber,
    /// The tool.
    pub name: String,
    /// The argument.
    pub input: Value,
}

/// How a call stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallStatus {
    /// Its cell is waiting for it.
    Running,
    /// It gave a result.
    Ok,
    /// It failed.
    Error,
    /// It was cancelled or cut off, and may or may not have had its effect.
    Unanswered,
}

/// What a pad remembers of a call, in the shape of `cellkeep calls --json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallRecord {
    /// Its number in the pad.
    pub call: u64,
    /// The cell whose code made it.
    pub cell: CellNumber,
    /// The tool.
    pub name: String,
    /// The argument.
    pub input: Box<RawValue>,
    /// How it stands.
    pub status: CallStatus,
    /// What it gave.
    pub result: Option<Box<RawValue>>,
    /// Why it failed.
    pub error: Option<String>,
}

/// Why a call has no result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ToolError {
    /// The tool says so.
    #[error("{0}")]
    Failed(String),
    /// Its [`Reply`] was dropped.
    #[error("the client that serves this tool has gone or gave up without an answer; the call may have had its effect")]
    Unanswered,
}

/// The failure for an unknown name, with the nearest of those that are known.
pub fn no_such_tool<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let wanted: String = name.chars().take(200).flat_map(char::to_lowercase).collect();
    let distance = |known: &&str| {
        let known = known.to_lowercase();
        let whole = strsim::damerau_levenshtein(&wanted, &known);
        // The right name without its server is one mistake.
        known.rsplit('.').next().map_or(whole, |last| whole.min(strsim::damerau_levenshtein(&wanted, last) + 1))
    };
    match known.into_iter().min_by_key(distance) {
        Some(nearest) => format!("there is no tool named {name}; did you mean {nearest}? `tools.search()` lists them"),
        None => format!("there is no tool named {name}: the client that sent this cell offers none"),
    }
}

type Deliver<T> = Box<dyn FnOnce(Result<T, ToolError>) + Send>;

/// The way back to a waiting cell, from any thread. Dropping it fails the call.
pub struct Reply<T> {
    deliver: Option<Deliver<T>>,
    cancellation: Cancellation,
}

impl<T> Reply<T> {
    /// A reply that calls `deliver` exactly once, and the means to cancel its call.
    pub fn new(deliver: impl FnOnce(Result<T, ToolError>) + Send + 'static) -> (Self, Cancellation) {
        let cancellation = Cancellation::default();
        (Self { deliver: Some(Box::new(deliver)), cancellation: cancellation.clone() }, cancellation)
    }

    /// Answers. An error's text is thrown in the cell. An answer that comes after a cancellation is still recorded.
    pub fn send(mut self, outcome: Result<T, String>) {
        if let Some(deliver) = self.deliver.take() {
            deliver(outcome.map_err(ToolError::Failed));
        }
    }

    /// Whether the cell has stopped waiting.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.0.lock().is_cancelled
    }

    /// Calls `hook` when the cell stops waiting, or now if it already has. It must not block.
    pub fn on_cancel(&self, hook: impl FnOnce() + Send + 'static) {
        let mut state = self.cancellation.0.lock();
        if state.is_cancelled {
            drop(state);
            hook();
        } else {
            state.hooks.push(Box::new(hook));
        }
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        if let Some(deliver) = self.deliver.take() {
            deliver(Err(ToolError::Unanswered));
        }
    }
}

impl<T> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").finish_non_exhaustive()
    }
}

/// The caller's end of a [`Reply`].
#[derive(Clone, Default)]
pub struct Cancellation(Arc<Mutex<CancellationState>>);

#[derive(Default)]
struct CancellationState {
    is_cancelled: bool,
    hooks: Vec<Box<dyn FnOnce() + Send>>,
}

impl Cancellation {
    /// Tells the tool that no one waits for it.
    pub fn cancel(&self) {
        let before =
            std::mem::replace(&mut *self.0.lock(), CancellationState { is_cancelled: true, hooks: Vec::new() });
        before.hooks.into_iter().for_each(|hook| hook());
    }
}

impl fmt::Debug for Cancellation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cancellation").finish_non_exhaustive()
    }
}

impl fmt::Debug for dyn HostTools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostTools").finish_non_exhaustive()
    }
}

impl Engine {
    /// [`Engine::run`], with `tools` for the cell and for its background work.
    pub fn run_with_tools(&self, request: CellRequest, tools: Arc<dyn HostTools>) -> Result<CellReport, EngineError> {
        let cell = self.submit_with_tools(request, Some(tools), |_| ())?;
        self.report(self.watch(cell, None, None)?)
    }

    /// [`Engine::submit`], with tools. A request that is sent again under its id takes over its cell's later calls.
    pub fn submit_with_tools(
        &self,
        request: CellRequest,
        tools: Option<Arc<dyn HostTools>>,
        accepted: impl FnOnce(CellNumber),
    ) -> Result<CellNumber, EngineError> {
        self.change(|pad| {
            let cell = pad.submit(request)?;
            pad.calls.lent.extend(tools.map(|tools| (cell, tools)));
            accepted(cell);
            Ok(cell)
        })
    }

    /// Sets what answers `jobs` in every cell. Its calls are not recorded.
    pub fn serve_jobs(&self, jobs: Arc<dyn HostTools>) {
        self.change(|pad| pad.calls.jobs = Some(jobs));
    }

    /// The tool calls of that cell, or of all that are kept, oldest first.
    pub fn calls(&self, cell: Option<CellNumber>) -> Result<Vec<CallRecord>, EngineError> {
        self.change(|pad| pad.call_records(cell))
    }
}
