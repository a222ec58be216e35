//! What each tool does.

use std::collections::HashSet;
use std::io;
use std::time::Duration;

use cellkeep_engine::{CellNumber, CellRequest, CellStatus, EngineError, Limits};
use cellkeep_lifecycle::{ClientError, Delivery, OutputQuery, PadClient, PadName};
use cellkeep_spool::OutputCursor;
use rmcp::RoleServer;
use rmcp::model::JsonObject;
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::OwnedMutexGuard;

use super::Server;
use super::advice::Advice;
use super::reply::{BODY_CHARACTERS, GREETING_CHARACTERS, Reply, ending, fit, head, length, lines};
use crate::failure::Failure;
use crate::render;

/// The pads whose variables the agent has been told of.
pub(super) type Introduced = HashSet<PadName>;

/// A tool with its arguments, but for `pad`. An unknown one is refused: a misspelt `pad` must not reach the default pad.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
enum Call {
    #[serde(rename = "scratchpad")]
    Run { code: String, timeout_ms: Option<u64> },
    #[serde(rename = "scratchpad_wait")]
    Wait { cell: CellNumber, after: Option<OutputCursor> },
    #[serde(rename = "scratchpad_output")]
    Output { cell: CellNumber, after: Option<OutputCursor>, result_from: Option<usize> },
    #[serde(rename = "scratchpad_cancel")]
    Cancel { cell: Option<CellNumber> },
    #[serde(rename = "scratchpad_vars")]
    Vars {},
    #[serde(rename = "scratchpad_history")]
    History { cell: Option<CellNumber> },
    #[serde(rename = "scratchpad_rewind")]
    Rewind { cell: CellNumber },
    #[serde(rename = "scratchpad_fork")]
    Fork { new: PadName, cell: Option<CellNumber> },
}

fn parse(tool: &str, mut arguments: JsonObject) -> serde_json::Result<(Option<PadName>, Call)> {
    // Models that must fill in every field send an empty one.
    let pad = arguments.remove("pad").filter(|pad| pad != "").unwrap_or_default();
    Ok((serde_json::from_value(pad)?, serde_json::from_value(json!({ tool: arguments }))?))
}

impl Server {
    /// Whatever goes wrong is a tool error, which the model can read and act on.
    pub(super) async fn answer(
        &self,
        tool: &str,
        arguments: JsonObject,
        context: &RequestContext<RoleServer>,
    ) -> Reply {
        let (pad, call) = match parse(tool, arguments) {
            Ok((pad, call)) => (pad.unwrap_or_else(|| self.clients.default_pad().clone()), call),
            Err(error) => return Reply::failure(format!("the arguments are not valid: {error}")),
        };
        let mut turn = self.arrivals.clone().lock_owned().await;
        let greeting = if turn.contains(&pad) { Ok(String::new()) } else { self.greet(&pad).await };
        let greeting = match greeting {
            Ok(greeting) => greeting,
            Err(failure) => return Reply::failure(failure),
        };
        turn.insert(pad.clone());
        let failure = |failure: Failure| Reply::failure(self.advice(&pad).translate(&failure.to_string()));
        let mut reply = self.perform(&pad, call, turn, context).await.unwrap_or_else(failure);
        if !greeting.is_empty() {
            reply.text = lines([&greeting, &reply.text]);
        }
        reply
    }

    /// Takes a pad, and says what it already holds.
    async fn greet(&self, pad: &PadName) -> Result<String, Failure> {
        self.reserve(pad).await?;
        // A pad that is new has none, and one that cannot be read says so in the call's own reply.
        let variables = self.on(pad, PadClient::variables).await.unwrap_or_default();
        if variables.is_empty() {
            return Ok(String::new());
        }
        let names: Vec<_> = variables.iter().map(|variable| variable.name.as_str()).collect();
        let greeting = format!("[scratchpad] the pad already holds these variables: {}", names.join(", "));
        let list = self.advice(pad).call("scratchpad_vars", &[]);
        Ok(fit(&greeting, GREETING_CHARACTERS, |_| format!("; {list} lists them")))
    }

    pub(super) fn advice(&self, pad: &PadName) -> Advice {
        Advice { pad: (pad != self.clients.default_pad()).then(|| pad.clone()) }
    }

    async fn perform(
        &self,
        pad: &PadName,
        call: Call,
        turn: OwnedMutexGuard<Introduced>,
        context: &RequestContext<RoleServer>,
    ) -> Result<Reply, Failure> {
        if let Call::Run { code, timeout_ms } = call {
            let limits =
                Limits { timeout: timeout_ms.map_or(self.limits.timeout, Duration::from_millis), ..self.limits };
            let request = CellRequest { code, id: None, caller: self.caller.clone(), limits };
            return self.run_cell(pad, request, turn, context).await;
        }
        drop(turn);
        if let Call::Wait { cell, after } = call {
            return self.wait_for_cell(pad, cell, after.unwrap_or_default(), context).await;
        }
        if let Call::Fork { new, .. } = &call {
            self.reserve(new).await?;
        }
        let advice = self.advice(pad);
        self.on(pad, move |client| ask(client, call, &advice)).await.map(Reply::text)
    }

    async fn reserve(&self, pad: &PadName) -> Result<(), Failure> {
        let (server, pad) = (self.clone(), pad.clone());
        off_thread(move || server.reservations.take(&server.clients, &pad)).await
    }

    pub(super) async fn on<T: Send + 'static>(
        &self,
        pad: &PadName,
        work: impl FnOnce(&mut PadClient) -> Result<T, ClientError> + Send + 'static,
    ) -> Result<T, Failure> {
        let (server, pad) = (self.clone(), pad.clone());
        off_thread(move || server.clients.with(&pad, work)).await
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::from)?
}

/// The calls that wait for no cell.
fn ask(client: &mut PadClient, call: Call, advice: &Advice) -> Result<String, ClientError> {
    let listing = |text: String, if_empty: &str| {
        if text.is_empty() { if_empty.to_owned() } else { fit(&text, BODY_CHARACTERS, |_| String::new()) }
    };
    Ok(match call {
        Call::Output { cell, result_from: Some(from), .. } => result_page(client, cell, from, advice)?,
        Call::Output { cell, after, .. } => output_page(client, cell, after.unwrap_or_default(), advice)?,
        Call::Cancel { cell } => render::cancelled(client.cancel(cell)?, cell),
        Call::Vars {} => listing(render::variables(&or_empty(client.variables())?), "the pad has no variables"),
        Call::History { cell: None } => listing(render::history(&or_empty(client.history())?), "the pad has no cells"),
        Call::History { cell: Some(cell) } => {
            let entry = client.history()?.into_iter().find(|entry| entry.cell == cell);
            listing(entry.ok_or(EngineError::NoSuchCell(cell))?.code, "the cell is empty")
        }
        Call::Rewind { cell } => listing(render::rewound(&client.rewind(cell)?), ""),
        Call::Fork { new, cell } => render::forked(&client.fork(new, cell)?),
        Call::Run { .. } | Call::Wait { .. } => unreachable!("these are followed, not asked"),
    })
}

/// To an agent, a pad that has not been made yet is an empty one.
fn or_empty<T>(list: Result<Vec<T>, ClientError>) -> Result<Vec<T>, ClientError> {
    if let Err(ClientError::NoSuchPad(_)) = list { Ok(Vec::new()) } else { list }
}

fn output_page(
    client: &mut PadClient,
    cell: CellNumber,
    mut after: OutputCursor,
    advice: &Advice,
) -> Result<String, ClientError> {
    /// Few enough that long lines are not fetched in vain.
    const ENTRIES_A_READ: u64 = 128;
    let (mut text, mut room) = (String::new(), BODY_CHARACTERS);
    loop {
        let mut entries = Vec::new();
        let query = OutputQuery { cell, after, limit: ENTRIES_A_READ, follow: false };
        let end = client.output(query, &mut |piece| {
            entries.extend(piece.entries());
            Ok(())
        })?;
        for entry in entries {
            let Some(left) = room.checked_sub(length(&entry.text)) else {
                return Ok(format!("{text}\n[more: {}]", advice.output(cell, after.0)));
            };
            (room, after) = (left, entry.cursor);
            text += &entry.text;
        }
        if !end.more {
            return Ok(format!("{text}\n[no more output, at cursor {after}]"));
        }
    }
}

fn result_page(client: &mut PadClient, cell: CellNumber, from: usize, advice: &Advice) -> Result<String, ClientError> {
    let report = client.wait(cell, Delivery::Detach, &mut |_| Ok(()))?;
    if report.status == CellStatus::Running {
        return Ok(format!("cell {cell} is still running, and has no result yet"));
    }
    let rest: String = ending(&report, advice).chars().skip(from).collect();
    let page = head(&rest, BODY_CHARACTERS);
    if page.len() == rest.len() {
        return Ok(format!("{page}\n[end of the result]"));
    }
    let next = from + page.chars().count();
    Ok(format!("{page}\n[more: {}]", advice.result(cell, next)))
}
