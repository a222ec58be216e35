//! Lending a client's tools to its keeper. A loan has a connection of its own, which outlives any
//! one cell, so a cell's background work can still call them. It does not keep the keeper awake.

use std::collections::HashMap;
use std::io;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use cellkeep_engine::{Cancellation, HostTools, Reply, ToolCall, ToolDescription, ToolError};
use cellkeep_process::Alarm;
use cellkeep_protocol::{Nonce, ProtocolError, Transport};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Call;
use crate::wire::Connection;

/// Names a loan. It is random, so that no keeper mistakes another's for one of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct LoanId([u8; 16]);

/// From the keeper.
#[derive(Debug, Serialize, Deserialize)]
enum Question {
    Describe,
    /// A [`ToolCall`] as JSON.
    Call(String),
    Cancel,
}

/// From the client. The value is JSON.
type Answer = Result<String, ToolError>;

/// A message, with the number of the question that it is about.
type Numbered<M> = (u64, M);

/// Queues messages for a [`pump`], from any thread.
#[derive(Debug)]
struct Post<M> {
    sender: Sender<Numbered<M>>,
    alarm: Alarm,
}

impl<M> Post<M> {
    fn new() -> io::Result<(Arc<Self>, Receiver<Numbered<M>>)> {
        let (sender, receiver) = mpsc::channel();
        Ok((Arc::new(Self { sender, alarm: Alarm::new()? }), receiver))
    }

    fn send(&self, number: u64, message: M) {
        let _ = self.sender.send((number, message));
        self.alarm.ring();
    }
}

/// Carries messages both ways until the connection ends. Neither end ever waits for the other to read.
fn pump<In: DeserializeOwned>(
    mut connection: Connection,
    outgoing: &Receiver<impl Serialize>,
    alarm: &Alarm,
    mut hear: impl FnMut(u64, In),
) -> Result<(), ProtocolError> {
    connection.stream().set_nonblocking(true)?;
    loop {
        while let Some((number, message)) = connection.received()? {
            hear(number, message);
        }
        outgoing.try_iter().try_for_each(|message| connection.queue(&message))?;
        connection.flush()?;
        if connection.read()? {
            continue;
        }
        if connection.queued_bytes() > 0 {
            alarm.wait_or_transfer(connection.stream().as_fd(), None);
        } else {
            alarm.wait_or_read(connection.stream().as_fd(), None);
        }
    }
}

/// The client's end. Dropping it ends the loan, and cancels the calls that are open.
#[derive(Debug)]
pub(super) struct Loan {
    pub(super) id: LoanId,
    stream: UnixStream,
}

impl Loan {
    pub(super) fn start(stream: UnixStream, tools: Arc<dyn HostTools>) -> Result<Self, ProtocolError> {
        let loan = Self { id: LoanId(Nonce::random()?.0), stream: stream.try_clone()? };
        let mut connection = Connection::initiate(stream)?;
        connection.send(&Call::Lend(loan.id))?;
        connection.receive::<crate::wire::Reply>()?;
        let (post, answers) = Post::new()?;
        let lender = Lender { tools, post, open: Arc::default() };
        std::thread::Builder::new().name("tools".into()).spawn(move || {
            let _ = pump(connection, &answers, &lender.post.alarm, |number, question| lender.hear(number, question));
            let open = std::mem::take(&mut *lender.open.lock());
            open.values().for_each(Cancellation::cancel);
        })?;
        Ok(loan)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}

struct Lender {
    tools: Arc<dyn HostTools>,
    post: Arc<Post<Answer>>,
    open: Arc<Mutex<HashMap<u64, Cancellation>>>,
}

impl Lender {
    fn hear(&self, number: u64, question: Question) {
        match question {
            Question::Describe => self.tools.describe(self.reply(number)),
            Question::Call(call) => match (serde_json::from_str(&call), self.reply(number)) {
                (Ok(call), reply) => self.tools.call(call, reply),
                (Err(error), reply) => reply.send(Err(error.to_string())),
            },
            Question::Cancel => {
                let cancellation = self.open.lock().remove(&number);
                cancellation.iter().for_each(Cancellation::cancel);
            }
        }
    }

    fn reply<T: Serialize>(&self, number: u64) -> Reply<T> {
        let (post, open) = (self.post.clone(), self.open.clone());
        let (reply, cancellation) = Reply::new(move |outcome: Result<T, _>| {
            open.lock().remove(&number);
            let encode = |value| serde_json::to_string(&value).map_err(|error| ToolError::Failed(error.to_string()));
            post.send(number, outcome.and_then(encode));
        });
        self.open.lock().insert(number, cancellation);
        reply
    }
}

/// The loans that a keeper holds.
#[derive(Default)]
pub(super) struct Loans(Mutex<HashMap<LoanId, Arc<Borrowed>>>);

impl Loans {
    pub(super) fn get(&self, id: LoanId) -> Option<Arc<dyn HostTools>> {
        Some(self.0.lock().get(&id)?.clone())
    }

    /// Holds a loan for as long as its client does. Then its open calls fail, as do any later ones.
    pub(super) fn hold(&self, id: LoanId, mut connection: Connection) -> Result<(), ProtocolError> {
        let (post, questions) = Post::new()?;
        let borrowed = Arc::new(Borrowed(Mutex::new(Some(Waiting {
            post: post.clone(),
            last_number: 0,
            replies: HashMap::new(),
        }))));
        self.0.lock().insert(id, borrowed.clone());
        let ended = connection.send(&crate::wire::Reply::value(&())).and_then(|()| {
            pump(connection, &questions, &post.alarm, |number, answer: Answer| {
                let settle = borrowed.0.lock().as_mut().and_then(|waiting| waiting.replies.remove(&number));
                if let Some(settle) = settle {
                    settle(answer);
                }
            })
        });
        self.0.lock().remove(&id);
        *borrowed.0.lock() = None;
        ended
    }
}

/// A client's tools, as the keeper's engine sees them. That keeps them for its cells' sake, so they hold nothing once the client has gone.
struct Borrowed(Mutex<Option<Waiting>>);

struct Waiting {
    post: Arc<Post<Question>>,
    last_number: u64,
    replies: HashMap<u64, Box<dyn FnOnce(Answer) + Send>>,
}

impl Borrowed {
    fn ask<T: DeserializeOwned + 'static>(&self, question: Question, reply: Reply<T>) {
        let mut waiting = self.0.lock();
        let Some(Waiting { post, last_number, replies }) = &mut *waiting else {
            return reply.send(Err("the client that sent this cell has gone, and its tools with it".to_owned()));
        };
        *last_number += 1;
        let (number, post) = (*last_number, post.clone());
        post.send(number, question);
        reply.on_cancel(move || post.send(number, Question::Cancel));
        let settle = move |answer: Answer| match answer {
            Ok(json) => reply.send(serde_json::from_str(&json).map_err(|error| error.to_string())),
            Err(ToolError::Failed(reason)) => reply.send(Err(reason)),
            Err(ToolError::Unanswered) => drop(reply),
        };
        replies.insert(number, Box::new(settle));
    }
}

impl HostTools for Borrowed {
    fn describe(&self, reply: Reply<Vec<ToolDescription>>) {
        self.ask(Question::Describe, reply);
    }

    fn call(&self, call: ToolCall, reply: Reply<Value>) {
        match serde_json::to_string(&call) {
            Ok(call) => self.ask(Question::Call(call), reply),
            Err(error) => reply.send(Err(error.to_string())),
        }
    }
}
