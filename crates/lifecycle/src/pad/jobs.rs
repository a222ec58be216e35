//! `jobs` in a cell. The pad's keeper is the job's client, so it works whoever sent the cell.

use std::ffi::OsString;
use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use cellkeep_engine::{Caller, HostTools, Reply, ToolCall, ToolDescription};
use cellkeep_spool::{DEFAULT_QUOTA_BYTES, OutputCursor};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Home, JobClient, JobId, JobRequest, Paging};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    Start {
        id: Option<JobId>,
        command: Vec<String>,
        quota: Option<u64>,
        directory: OsString,
        variables: Vec<(OsString, OsString)>,
    },
    Status {
        id: JobId,
    },
    Wait {
        id: JobId,
    },
    Cancel {
        id: JobId,
    },
    Output {
        id: JobId,
        after: Option<OutputCursor>,
        limit: Option<u64>,
    },
    Send {
        id: JobId,
        input: Input,
        close: bool,
    },
    List {},
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Input {
    Text(String),
    Bytes(Vec<u8>),
}

impl Input {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// How much output one call brings into the pad.
const PAGE_BYTES: usize = 16 << 20;

pub(super) struct CellJobs(pub(super) Home);

impl HostTools for CellJobs {
    fn describe(&self, reply: Reply<Vec<ToolDescription>>) {
        reply.send(Ok(Vec::new()));
    }

    fn call(&self, ToolCall { name, input, .. }: ToolCall, reply: Reply<Value>) {
        let home = self.0.clone();
        let work = move || {
            let order = serde_json::from_value(json!({ name: input })).map_err(Into::into);
            let outcome = order.and_then(|order| obey(&home, order, &reply));
            reply.send(outcome.map_err(|error| error.to_string()));
        };
        // Any of them can wait long. If the thread cannot start, its reply is dropped, which fails the call.
        let _ = std::thread::Builder::new().name("job".into()).spawn(work);
    }
}

/// Ends a wait or a send along with its cell, since a job may never end, or never read.
fn hang_up_on_cancel(keeper: &UnixStream, reply: &Reply<Value>) -> io::Result<()> {
    if reply.is_cancelled() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let keeper = keeper.try_clone()?;
    reply.on_cancel(move || drop(keeper.shutdown(Shutdown::Both)));
    Ok(())
}

fn obey(home: &Home, order: Order, reply: &Reply<Value>) -> Result<Value, Box<dyn std::error::Error>> {
    let job = |id| JobClient::new(home.clone(), id);
    Ok(match order {
        Order::Start { id, command, quota, directory, variables } => {
            let request = JobRequest {
                command: command.into_iter().map(OsString::from).collect(),
                caller: Caller::new(directory, variables),
                quota_bytes: quota.unwrap_or(DEFAULT_QUOTA_BYTES),
                takes_input: true,
            };
            json!(job(id.unwrap_or_else(JobId::random)).start(request)?)
        }
        Order::Status { id } => json!(job(id).status()?),
        Order::Wait { id } => json!(job(id).wait_with(|keeper| hang_up_on_cancel(keeper, reply))?),
        Order::Cancel { id } => json!(job(id).cancel(None)?),
        Order::Send { id, input, close } => {
            json!(job(id).send_with(None, input.bytes(), close, |keeper| hang_up_on_cancel(keeper, reply))?.1)
        }
        Order::List {} => json!(home.list_jobs()?),
        Order::Output { id, after, limit } => {
            let paging = Paging { after: after.unwrap_or_default(), limit: limit.unwrap_or(u64::MAX), follow: false };
            let (mut streams, mut cursor, mut more) = ([Vec::new(), Vec::new()], paging.after, false);
            let read = job(id).output(paging, &mut |piece| {
                streams[piece.stream as usize].extend(piece.bytes);
                (cursor, more) = (piece.cursor, piece.more);
                let is_full = streams.iter().map(Vec::len).sum::<usize>() >= PAGE_BYTES;
                if is_full { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
            });
            let more = match read {
                Err(crate::ClientError::Handler(_)) => more,
                end => end?.more,
            };
            let [stdout, stderr] = streams.each_ref().map(|bytes| String::from_utf8_lossy(bytes));
            json!({ "stdout": stdout, "stderr": stderr, "cursor": cursor, "more": more })
        }
    })
}
