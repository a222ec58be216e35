//! The client's own tools. A cell's call goes out as a `tool` request, and the client answers it.

use std::collections::HashMap;
use std::sync::Arc;

use cellkeep_engine::{HostTools, Reply, ToolCall, ToolDescription, no_such_tool};
use cellkeep_lifecycle::PadName;
use parking_lot::Mutex;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::message::VERSION;
use super::outbox::Outbox;
use crate::mounts::MountedTools;

#[derive(Debug)]
pub(super) struct ClientTools {
    outbox: Arc<Outbox>,
    mounted: Option<Arc<MountedTools>>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    offered: Vec<ToolDescription>,
    last_request: u64,
    waiting: HashMap<String, Reply<Value>>,
    has_input_ended: bool,
}

impl ClientTools {
    pub(super) fn new(outbox: Arc<Outbox>, mounted: Option<Arc<MountedTools>>) -> Self {
        Self { outbox, mounted, state: Mutex::default() }
    }

    pub(super) fn offer(&self, tools: Vec<ToolDescription>) {
        self.state.lock().offered = tools;
    }

    pub(super) fn for_pad(self: &Arc<Self>, pad: &PadName) -> Arc<dyn HostTools> {
        Arc::new(PadTools { tools: self.clone(), pad: pad.clone() })
    }

    /// Takes the client's response to a `tool` request. One that nothing waits for is ignored.
    pub(super) fn settle(&self, id: &RawValue, result: Option<&RawValue>, error: Option<Value>) {
        let id = serde_json::from_str::<String>(id.get()).unwrap_or_default();
        let Some(reply) = self.state.lock().waiting.remove(&id) else { return };
        reply.send(match error {
            Some(error) => {
                Err(error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned))
            }
            None => serde_json::from_str(result.unwrap_or(RawValue::NULL).get())
                .map_err(|error| format!("the tool's result cannot be read: {error}")),
        });
    }

    /// No answer can come any more, so the calls that wait for one fail.
    pub(super) fn end_input(&self) {
        let mut state = self.state.lock();
        state.has_input_ended = true;
        state.waiting.clear();
    }

    fn request(&self, pad: &PadName, call: ToolCall, reply: Reply<Value>) {
        let mut state = self.state.lock();
        if state.has_input_ended {
            return reply
                .send(Err("the client that sent this cell has closed its input, and cannot answer".to_owned()));
        }
        state.last_request += 1;
        let (id, outbox) = (format!("tool-{}", state.last_request), self.outbox.clone());
        let cancellation = json!({ "id": id, "pad": pad, "cell": call.cell, "call": call.call });
        reply.on_cancel(move || outbox.notify("tool_cancelled", cancellation));
        state.waiting.insert(id.clone(), reply);
        drop(state);
        let params =
            json!({ "pad": pad, "cell": call.cell, "call": call.call, "name": call.name, "input": call.input });
        self.outbox.send(&json!({ "jsonrpc": VERSION, "id": id, "method": "tool", "params": params }));
    }
}

/// The same tools, for the cells of one pad.
struct PadTools {
    tools: Arc<ClientTools>,
    pad: PadName,
}

impl HostTools for PadTools {
    fn describe(&self, reply: Reply<Vec<ToolDescription>>) {
        let offered = self.tools.state.lock().offered.clone();
        match &self.tools.mounted {
            Some(mounted) => mounted.describe_after(offered, reply),
            None => reply.send(Ok(offered)),
        }
    }

    fn call(&self, call: ToolCall, reply: Reply<Value>) {
        let ClientTools { mounted, state, .. } = &*self.tools;
        if state.lock().offered.iter().any(|tool| tool.name == call.name) {
            return self.tools.request(&self.pad, call, reply);
        }
        if let Some(mounted) = mounted.as_ref().filter(|mounted| mounted.has_server_for(&call.name)) {
            return mounted.call(call, reply);
        }
        let mut known: Vec<_> = state.lock().offered.iter().map(|tool| tool.name.clone()).collect();
        known
            .extend(mounted.iter().filter(|_| call.name.contains('.')).flat_map(|mounted| mounted.guesses(&call.name)));
        reply.send(Err(no_such_tool(&call.name, known.iter().map(String::as_str))));
    }
}
