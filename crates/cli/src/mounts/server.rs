//! One mounted server: started on first use, and again if it has gone.

use std::sync::Arc;
use std::time::Duration;

use cellkeep_engine::no_such_tool;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, ProtocolVersion, ServerResult, Tool,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, Peer, PeerRequestOptions, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::{Mutex, oneshot};

use super::config::{Endpoint, Entry};

/// Time for `npx` or `uvx` to fetch a server first.
const START_PATIENCE: Duration = Duration::from_secs(60);

type Service = RunningService<RoleClient, ()>;

#[derive(Debug)]
pub(super) struct Server {
    pub(super) name: String,
    entry: Entry,
    session: Mutex<Option<Session>>,
}

#[derive(Debug)]
struct Session {
    service: Service,
    tools: Arc<[Tool]>,
}

impl Server {
    pub(super) fn new(name: String, entry: Entry) -> Self {
        Self { name, entry, session: Mutex::new(None) }
    }

    /// Its tools, asked for again, since they can change.
    pub(super) async fn tools(&self) -> Result<Arc<[Tool]>, String> {
        Ok(self.session(|_| false).await?.1)
    }

    /// `None` means that it was cancelled before its answer came.
    pub(super) async fn call(
        &self,
        tool: &str,
        input: Value,
        mut cancelled: oneshot::Receiver<()>,
    ) -> Result<Option<Value>, String> {
        let Value::Object(arguments) = input else {
            return Err(format!("tools.{}.{tool} takes one object, with its arguments by name", self.name));
        };
        let has_tool = |tools: &[Tool]| tools.iter().any(|known| known.name == tool);
        let (peer, tools) = tokio::select! {
            biased;
            _ = &mut cancelled => return Ok(None),
            session = self.session(has_tool) => session?,
        };
        if !has_tool(&tools) {
            let known: Vec<_> = tools.iter().map(|tool| self.path(&tool.name)).collect();
            return Err(no_such_tool(&self.path(tool), known.iter().map(String::as_str)));
        }
        let request = CallToolRequest::new(CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments));
        let sent =
            peer.send_cancellable_request(ClientRequest::CallToolRequest(request), PeerRequestOptions::no_options());
        let mut sent = sent.await.map_err(|error| self.failure(&error))?;
        let response = tokio::select! {
            biased;
            response = &mut sent.rx => response.unwrap_or(Err(ServiceError::TransportClosed)),
            _ = cancelled => {
                // A server that has gone needs no cancelling.
                let _ = sent.cancel(Some("the cell was stopped".to_owned())).await;
                return Ok(None);
            }
        };
        match response.map_err(|error| self.failure(&error))? {
            ServerResult::CallToolResult(result) => value_of(result).map(Some),
            _ => Err(format!("the server {} asks for an interaction that a cell cannot give", self.name)),
        }
    }

    /// What follows `tools.` for one of its tools.
    pub(super) fn path(&self, tool: &str) -> String {
        format!("{}.{tool}", self.name)
    }

    /// Closes its input, which is how a server is told to exit.
    pub(super) async fn close(&self) {
        if let Some(session) = self.session.lock().await.take() {
            let _ = session.service.cancel().await;
        }
    }

    /// A live connection and the list of tools, which is fetched again unless `will_do` accepts it.
    async fn session(&self, will_do: impl Fn(&[Tool]) -> bool) -> Result<(Peer<RoleClient>, Arc<[Tool]>), String> {
        let mut slot = self.session.lock().await;
        let open = async {
            let session = match slot.take().filter(|session| !session.service.is_transport_closed()) {
                Some(session) => session,
                None => Session { service: self.start().await?, tools: Arc::new([]) },
            };
            let Session { service, tools } = slot.insert(session);
            if !will_do(tools) {
                *tools = service.list_all_tools().await.map_err(|error| self.failure(&error))?.into();
            }
            Ok((service.peer().clone(), tools.clone()))
        };
        let silent = |_| format!("the server {} did not answer within {} s", self.name, START_PATIENCE.as_secs());
        tokio::time::timeout(START_PATIENCE, open).await.map_err(silent)?
    }

    /// The handshake of 2025 comes first, since some of its servers hang on any other opening.
    async fn start(&self) -> Result<Service, String> {
        let stateless = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        match self.connect(ClientLifecycleMode::Initialize).await {
            Err(Refusal::Handshake(reason)) => self.connect(stateless).await.map_err(|_| reason),
            Err(Refusal::Other(reason)) => Err(reason),
            Ok(service) => Ok(service),
        }
        .map_err(|reason| format!("the server {} could not be started: {reason}", self.name))
    }

    async fn connect(&self, lifecycle: ClientLifecycleMode) -> Result<Service, Refusal> {
        let connected = match self.entry.endpoint().map_err(Refusal::Other)? {
            Endpoint::Command(command) => {
                let program = command.as_std().get_program().display().to_string();
                let child =
                    TokioChildProcess::new(*command).map_err(|error| Refusal::Other(format!("{program}: {error}")))?;
                ().serve_with_lifecycle(child, lifecycle).await
            }
            Endpoint::Http { url, headers } => {
                let parse = |(name, value): (String, String)| {
                    let header = name.parse().ok().zip(value.parse().ok());
                    header.ok_or_else(|| Refusal::Other(format!("the header {name:?} is not valid")))
                };
                let headers = headers.into_iter().map(parse).collect::<Result<_, _>>()?;
                let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
                ().serve_with_lifecycle(StreamableHttpClientTransport::from_config(config), lifecycle).await
            }
        };
        connected.map_err(|error| Refusal::Handshake(self.entry.conceal(error.to_string())))
    }

    fn failure(&self, error: &ServiceError) -> String {
        match error {
            ServiceError::McpError(error) => error.message.to_string(),
            ServiceError::TransportClosed => {
                format!("the server {} went away before it answered; the next call starts it again", self.name)
            }
            error => format!("the server {} failed: {}", self.name, self.entry.conceal(error.to_string())),
        }
    }
}

enum Refusal {
    /// Another revision's opening may fare better.
    Handshake(String),
    Other(String),
}

/// What a cell gets: the structured result, or else the text, or else the blocks.
fn value_of(result: CallToolResult) -> Result<Value, String> {
    let texts: Vec<_> = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
    match (result.is_error, result.structured_content) {
        (Some(true), Some(value)) if texts.is_empty() => Err(value.to_string()),
        (Some(true), _) => Err(texts.join("\n")),
        (_, Some(value)) => Ok(value),
        _ if texts.len() == result.content.len() => Ok(texts.join("\n").into()),
        _ => serde_json::to_value(&result.content).map_err(|error| error.to_string()),
    }
}
