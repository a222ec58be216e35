//! `cellkeep rpc`: JSON-RPC 2.0 on standard input and output, one message a line.
//!
//! Threads take turns at reading. The one that reads a request also answers it, and lets the next
//! one read before it waits. So requests overlap, and none is handed from thread to thread.

mod jobs;
mod message;
mod outbox;
mod pads;
mod params;
mod tools;

use std::io::{self, BufRead, Read, StdinLock};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use cellkeep_engine::{Caller, ToolDescription};
use cellkeep_process::Alarm;
use clap::Args;
use rustix::event::{PollFd, PollFlags, poll};
use serde_json::json;
use serde_json::value::RawValue;

use self::message::{Answer, Incoming, Refusal, Response, answer};
use self::outbox::Outbox;
use self::params::Params;
use self::tools::ClientTools;
use crate::clients::Clients;
use crate::failure::CommandResult;
use crate::mounts::MountOptions;
use crate::options::{PadChoice, no_directory};

/// Room for the longest cell or tool result, however it is escaped.
const LONGEST_LINE: u64 = 256 << 20;

/// Serve JSON-RPC 2.0 on standard input and output, for programs that embed pads
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  echo '{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"exec\", \"params\": {\"code\": \"6 * 7\"}}' | cellkeep rpc"
)]
pub(crate) struct Rpc {
    #[command(flatten)]
    pad: PadChoice,
    #[command(flatten)]
    mounts: MountOptions,
}

impl Rpc {
    pub(crate) fn run(self) -> CommandResult {
        let (outbox, mounts) = (Arc::new(Outbox::new()), self.mounts.mount()?);
        let server = Arc::new(Server {
            clients: Clients::new(self.pad)?,
            caller: Caller::current().map_err(no_directory)?,
            tools: Arc::new(ClientTools::new(outbox.clone(), mounts.as_ref().map(|mounts| mounts.tools.clone()))),
            outbox,
            free_threads: AtomicUsize::new(0),
            threads: AtomicUsize::new(0),
            finished: Alarm::new()?,
        });
        if mounts.is_some() {
            server.lend_tools();
        }
        server.add_thread()?;
        // Either every request is answered and the input has ended, or no one is left to read an answer.
        let stdout = io::stdout();
        let mut ends = [PollFd::new(&server.finished, PollFlags::IN), PollFd::new(&stdout, PollFlags::empty())];
        rustix::io::retry_on_intr(|| poll(&mut ends, None)).map_err(io::Error::from)?;
        Ok(ExitCode::SUCCESS)
    }
}

struct Server {
    clients: Clients,
    caller: Caller,
    outbox: Arc<Outbox>,
    tools: Arc<ClientTools>,
    /// The threads that are not answering a request.
    free_threads: AtomicUsize,
    threads: AtomicUsize,
    finished: Alarm,
}

/// The right to read the next message. A cell holds it until it has its number, so cells keep their order.
struct Turn<'a> {
    server: &'a Arc<Server>,
    input: Option<StdinLock<'static>>,
}

impl Turn<'_> {
    fn pass(&mut self) {
        if self.input.take().is_some() && self.server.free_threads.load(SeqCst) == 0 {
            // Without another thread, the next message waits for this request.
            let _ = self.server.add_thread();
        }
    }
}

impl Server {
    /// A server without tools spares its keepers the second connection.
    fn lend_tools(&self) {
        let tools = self.tools.clone();
        self.clients.lend(move |pad| tools.for_pad(pad));
    }

    fn add_thread(self: &Arc<Self>) -> io::Result<()> {
        let server = self.clone();
        self.threads.fetch_add(1, SeqCst);
        let started = std::thread::Builder::new().name("request".into()).spawn(move || {
            while server.serve_line() {}
            if server.threads.fetch_sub(1, SeqCst) == 1 {
                server.finished.ring();
            }
        });
        started.map(drop).inspect_err(|_| _ = self.threads.fetch_sub(1, SeqCst))
    }

    /// Says whether there may be more.
    fn serve_line(self: &Arc<Self>) -> bool {
        self.free_threads.fetch_add(1, SeqCst);
        let (mut input, mut line) = (io::stdin().lock(), Vec::new());
        let length = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).unwrap_or(0);
        if length == 0 {
            self.tools.end_input();
            return false;
        }
        self.free_threads.fetch_sub(1, SeqCst);
        if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            let refusal = Refusal::invalid_request(format!("a message may take {} MiB", LONGEST_LINE >> 20));
            self.outbox.send(&Response::new(RawValue::NULL, Err(refusal)));
            return input.skip_until(b'\n').is_ok();
        }
        let mut turn = Turn { server: self, input: Some(input) };
        match line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii() {
            [] => {}
            batch @ [b'[', ..] => self.serve_batch(batch, &mut turn),
            message => self.serve(message, &mut turn).iter().for_each(|response| self.outbox.send(response)),
        }
        true
    }

    fn serve_batch(&self, batch: &[u8], turn: &mut Turn<'_>) {
        let refusal = match serde_json::from_slice::<Vec<&RawValue>>(batch) {
            Err(error) => Refusal::unreadable(&error),
            Ok(messages) if messages.is_empty() => Refusal::invalid_request("the batch is empty"),
            Ok(messages) => {
                let responses = messages.iter().filter_map(|message| self.serve(message.get().as_bytes(), turn));
                let responses = Some(responses.collect::<Vec<_>>()).filter(|responses| !responses.is_empty());
                return responses.iter().for_each(|responses| self.outbox.send(responses));
            }
        };
        self.outbox.send(&Response::new(RawValue::NULL, Err(refusal)));
    }

    fn serve<'a>(&self, message: &'a [u8], turn: &mut Turn<'_>) -> Option<Response<'a>> {
        let Incoming { id, method, params, result, error } = match serde_json::from_slice(message) {
            Ok(incoming) => incoming,
            Err(error) => return Some(Response::new(RawValue::NULL, Err(Refusal::unreadable(&error)))),
        };
        let Some(method) = method else {
            if let Some(id) = id.filter(|_| result.is_some() || error.is_some()) {
                self.tools.settle(id, result, error);
                return None;
            }
            let refusal = Refusal::invalid_request("the message has no `method`");
            return Some(Response::new(id.unwrap_or(RawValue::NULL), Err(refusal)));
        };
        let outcome = Params::new(id, params).and_then(|params| self.call(&method, params, turn));
        Some(Response::new(id?, outcome))
    }

    fn call(&self, method: &str, mut params: Params<'_>, turn: &mut Turn<'_>) -> Answer {
        match method {
            "exec" => self.exec(params, turn),
            "tools" => {
                let tools: Vec<ToolDescription> = params.required("tools")?;
                params.finish()?;
                let offered = json!({ "tools": tools.len() });
                self.tools.offer(tools);
                self.lend_tools();
                answer(&offered)
            }
            "hello" => {
                let known: Option<String> = params.optional("instance")?;
                params.optional::<u64>("sequence")?;
                params.finish()?;
                answer(&json!({
                    "version": env!("CARGO_PKG_VERSION"),
                    "pad": self.clients.default_pad(),
                    "instance": self.outbox.instance,
                    "sequence": self.outbox.sequence(),
                    "restarted": known.is_some_and(|known| known != self.outbox.instance),
                }))
            }
            _ => {
                turn.pass();
                if method.starts_with("job.") {
                    self.call_on_job(method, params)
                } else {
                    self.call_on_pad(method, params)
                }
            }
        }
    }
}
