//! Ops: the Rust functions that JavaScript calls for whatever it cannot do itself.
//!
//! An op keeps no state between calls, since a woken guest would lack it. What must survive lives
//! in JavaScript. What cannot, such as an open file, is a handle, and is named when it is lost.

mod context;
mod host;
mod value;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::pin::Pin;

use serde::de::DeserializeOwned;

pub use self::context::OpContext;
pub use self::value::OpValue;

/// What a guest offers to cells, beyond the language, timers and `console`.
pub trait Ops: Send + 'static {
    /// Adds the ops, in the same order in every run of one executable.
    fn register(&self, table: &mut OpTable);

    /// The source of one of its CommonJS scripts. `main.js` runs once, when the heap is made.
    ///
    /// Scripts `require` each other by relative path, and the guest's own as `cellkeep:ops`,
    /// `cellkeep:inspect` and so on. Their frames are hidden from stacks.
    fn script(&self, path: &str) -> Option<&'static str>;
}

/// How far an op reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It only computes.
    Pure,
    /// It looks at the world, but running it twice would be harmless.
    Read,
    /// It changes the world, or might. It waits until the running cell's start is durable, so that
    /// no recovery can run it again.
    Effect,
}

/// What an op gives.
pub type OpResult<T> = Result<T, OpError>;

/// An op's failure, which JavaScript gets as an error object.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct OpError {
    pub(crate) kind: &'static str,
    pub(crate) message: String,
    pub(crate) fields: Vec<(Cow<'static, str>, OpValue)>,
}

impl OpError {
    /// A plain `Error`.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of_kind("Error", message)
    }

    /// An error of a built-in class such as `TypeError`, or else an `Error` with that name.
    pub fn of_kind(kind: &'static str, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), fields: Vec::new() }
    }

    /// Adds a property, such as Node's `code`.
    #[must_use]
    pub fn with(mut self, name: &'static str, value: impl Into<OpValue>) -> Self {
        self.fields.push((name.into(), value.into()));
        self
    }
}

impl serde::de::Error for OpError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::of_kind("TypeError", message).with("code", "ERR_INVALID_ARG_TYPE")
    }
}

/// Work that goes on beside JavaScript, on Tokio. It is dropped if its cell is stopped.
pub struct Operation {
    pub(crate) description: String,
    pub(crate) future: Pin<Box<dyn Future<Output = OpResult<OpValue>> + Send>>,
}

impl Operation {
    /// `description` names it in `status`, and in the notice if it is lost.
    pub fn new<T: Into<OpValue>>(
        description: impl Into<String>,
        future: impl Future<Output = OpResult<T>> + Send + 'static,
    ) -> Self {
        Self { description: description.into(), future: Box::pin(async { future.await.map(Into::into) }) }
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Operation").field(&self.description).finish()
    }
}

type CopyingFunction = dyn Fn(&OpContext<'_>, OpValue) -> OpResult<OpValue>;
type LendingFunction = dyn Fn(&[u8]) -> OpValue;
type ComparingFunction = dyn Fn(u64, &str, &str) -> Option<Ordering>;

pub(crate) enum OpFunction {
    /// It takes a copy of all its arguments.
    Copying(Box<CopyingFunction>),
    /// It reads its one argument in the heap.
    Lending(Box<LendingFunction>),
    /// It reads a number and two strings there.
    Comparing(Box<ComparingFunction>),
}

pub(crate) struct Op {
    pub(crate) name: &'static str,
    pub(crate) access: Access,
    pub(crate) function: OpFunction,
}

/// A guest's ops, by name.
#[derive(Default)]
pub struct OpTable {
    pub(crate) ops: Vec<Op>,
}

impl OpTable {
    /// Adds an op that answers at once. It takes its arguments as a tuple, or `()`.
    /// JavaScript gets it from `op(name)` in `cellkeep:ops`.
    pub fn call<A: DeserializeOwned, R: Into<OpValue>>(
        &mut self,
        name: &'static str,
        access: Access,
        function: impl Fn(&OpContext<'_>, A) -> OpResult<R> + 'static,
    ) {
        let function = Box::new(move |context: &OpContext<'_>, arguments: OpValue| {
            function(context, arguments.read()?).map(Into::into)
        });
        self.ops.push(Op { name, access, function: OpFunction::Copying(function) });
    }

    /// Adds a pure op on the bytes of one typed array, or the UTF-8 of one string, which are not copied first.
    /// They must not be handed to a system call, since the kernel cannot read a page that has yet to be fetched.
    pub fn convert<R: Into<OpValue>>(&mut self, name: &'static str, function: impl Fn(&[u8]) -> R + 'static) {
        let function = OpFunction::Lending(Box::new(move |bytes| function(bytes).into()));
        self.ops.push(Op { name, access: Access::Pure, function });
    }

    /// Adds a pure op for a sort to call a million times. It takes a number that names an order, and two
    /// strings, which are not copied first. JavaScript gets -1, 0, 1 or `null`.
    pub fn compare(&mut self, name: &'static str, function: impl Fn(u64, &str, &str) -> Option<Ordering> + 'static) {
        self.ops.push(Op { name, access: Access::Pure, function: OpFunction::Comparing(Box::new(function)) });
    }

    /// Adds an op that answers later. JavaScript gets it from `asyncOp(name)` in `cellkeep:ops`.
    pub fn spawn<A: DeserializeOwned>(
        &mut self,
        name: &'static str,
        access: Access,
        start: impl Fn(&OpContext<'_>, A) -> OpResult<Operation> + 'static,
    ) {
        self.call(name, access, move |context, arguments| context.spawn(start(context, arguments)?));
    }
}

impl fmt::Debug for OpTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.ops.iter().map(|op| op.name)).finish()
    }
}
