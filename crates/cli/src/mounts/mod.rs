//! Other MCP servers, mounted as `tools.server.name()`.

mod config;
mod server;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cellkeep_engine::{HostTools, Reply, ToolCall, ToolDescription, no_such_tool};
use cellkeep_lifecycle::PadClient;
use clap::Args;
use serde_json::Value;
use tokio::runtime::{Handle, Runtime};
use tokio::task::JoinSet;

use self::server::Server;
use crate::failure::Failure;

/// How long the servers have to exit by themselves, before they are killed.
const FAREWELL: Duration = Duration::from_millis(500);

#[derive(Debug, Args)]
pub(crate) struct MountOptions {
    /// Offer the MCP servers in this `mcpServers` file to cells, as `tools.server.name()`
    #[arg(long, value_name = "FILE")]
    mcp_config: Option<PathBuf>,
}

impl MountOptions {
    /// Lends the servers to one client's cells, for as long as the result is kept.
    pub(crate) fn mount_for(&self, client: &mut PadClient) -> Result<Option<Mounts>, Failure> {
        Ok(self.mount()?.inspect(|mounts| client.lend(mounts.tools.clone())))
    }

    /// Reads the file, if there is one. No server starts yet.
    pub(crate) fn mount(&self) -> Result<Option<Mounts>, Failure> {
        let Some(path) = &self.mcp_config else { return Ok(None) };
        let entries = config::read(path)
            .map_err(|reason| Failure::Usage(format!("cannot read the servers in {}: {reason}", path.display())))?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let servers = entries.into_iter().map(|(name, entry)| Arc::new(Server::new(name, entry))).collect();
        Ok(Some(Mounts { tools: Arc::new(MountedTools { servers, runtime: runtime.handle().clone() }), runtime }))
    }
}

/// Dropping this ends the servers.
#[derive(Debug)]
pub(crate) struct Mounts {
    pub(crate) tools: Arc<MountedTools>,
    runtime: Runtime,
}

impl Drop for Mounts {
    fn drop(&mut self) {
        let closing = self.tools.with_each(|server| async move { server.close().await });
        let _ = self.runtime.block_on(async { tokio::time::timeout(FAREWELL, closing).await });
    }
}

#[derive(Debug)]
pub(crate) struct MountedTools {
    servers: Vec<Arc<Server>>,
    runtime: Handle,
}

impl MountedTools {
    pub(crate) fn server_names(&self) -> impl Iterator<Item = &str> {
        self.servers.iter().map(|server| server.name.as_str())
    }

    /// The server that a name starts with, and the rest. A server's own name may hold dots.
    fn find<'a>(&self, name: &'a str) -> Option<(Arc<Server>, &'a str)> {
        let tool_of = |server: &Server| name.strip_prefix(&server.name)?.strip_prefix('.');
        self.servers.iter().rev().find_map(|server| Some((server.clone(), tool_of(server)?)))
    }

    pub(crate) fn has_server_for(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The names that a call without a known server may have meant. It starts no server to find them.
    pub(crate) fn guesses(&self, name: &str) -> impl Iterator<Item = String> {
        let tool = name.split_once('.').map_or(name, |(_, tool)| tool);
        self.servers.iter().map(move |server| server.path(tool))
    }

    /// Does the work on all servers at once.
    fn with_each<T: Send + 'static, F: Future<Output = T> + Send + 'static, W: Fn(Arc<Server>) -> F>(
        &self,
        work: W,
    ) -> impl Future<Output = Vec<T>> + use<T, F, W> {
        let mut tasks = JoinSet::new();
        self.servers.iter().for_each(|server| _ = tasks.spawn_on(work(server.clone()), &self.runtime));
        tasks.join_all()
    }

    /// Replies with `others` and then every server's tools.
    pub(crate) fn describe_after(&self, mut others: Vec<ToolDescription>, reply: Reply<Vec<ToolDescription>>) {
        let lists = self.with_each(|server| async move { descriptions(&server).await });
        self.runtime.spawn(async move {
            let mut mounted = lists.await.concat();
            mounted.sort_by(|a, b| a.name.cmp(&b.name));
            others.extend(mounted);
            reply.send(Ok(others));
        });
    }
}

async fn descriptions(server: &Server) -> Vec<ToolDescription> {
    let describe = |tool: &rmcp::model::Tool| ToolDescription {
        name: server.path(&tool.name),
        description: tool.description.as_deref().unwrap_or_default().to_owned(),
        input_schema: Some(tool.schema_as_json_value()),
        output_schema: tool.output_schema.as_deref().cloned().map(Value::Object),
        problem: None,
    };
    match server.tools().await {
        Ok(tools) => tools.iter().map(describe).collect(),
        Err(problem) => {
            vec![ToolDescription { name: server.name.clone(), problem: Some(problem), ..Default::default() }]
        }
    }
}

impl HostTools for MountedTools {
    fn describe(&self, reply: Reply<Vec<ToolDescription>>) {
        self.describe_after(Vec::new(), reply);
    }

    fn call(&self, ToolCall { name, input, .. }: ToolCall, reply: Reply<Value>) {
        let Some((server, tool)) = self.find(&name) else {
            let guesses: Vec<_> = self.guesses(&name).collect();
            return reply.send(Err(no_such_tool(&name, guesses.iter().map(String::as_str))));
        };
        let (tool, (cancel, cancelled)) = (tool.to_owned(), tokio::sync::oneshot::channel());
        reply.on_cancel(move || _ = cancel.send(()));
        self.runtime.spawn(async move {
            if let Some(outcome) = server.call(&tool, input, cancelled).await.transpose() {
                reply.send(outcome);
            }
        });
    }
}
