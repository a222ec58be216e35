//! `cellkeep mcp`: a pad as tools of the Model Context Protocol, on standard input and output.

mod advice;
mod catalog;
mod cells;
mod input;
mod reply;
mod reservations;
mod tools;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cellkeep_engine::{Caller, Limits};
use clap::Args;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::reservations::Reservations;
use crate::clients::Clients;
use crate::failure::{CommandResult, Failure};
use crate::mounts::MountOptions;
use crate::options::{LimitOptions, PadChoice, no_directory, parse_time};

/// How long calls have to answer once the input has ended. Their cells go on without this process.
const FAREWELL: Duration = Duration::from_millis(500);

/// Serve a pad to an agent, as an MCP server on standard input and output
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  claude mcp add cellkeep -- cellkeep mcp")]
pub(crate) struct Mcp {
    #[command(flatten)]
    pad: PadChoice,
    #[command(flatten)]
    mounts: MountOptions,
    #[command(flatten)]
    limits: LimitOptions,
    /// How long a call waits for its cell, before it answers with the output so far
    #[arg(long, value_name = "TIME", value_parser = parse_time, default_value = "30s")]
    answer_after: Duration,
}

impl Mcp {
    pub(crate) fn run(self) -> CommandResult {
        let (clients, mounts) = (Clients::new(self.pad)?, self.mounts.mount()?);
        if let Some(tools) = mounts.as_ref().map(|mounts| mounts.tools.clone()) {
            clients.lend(move |_| tools.clone());
        }
        let mounted: Vec<_> = mounts.iter().flat_map(|mounts| mounts.tools.server_names()).collect();
        let server = Server(Arc::new(Shared {
            catalog: catalog::tools(self.answer_after, self.limits.limits().timeout, &mounted),
            clients,
            caller: Caller::current().map_err(no_directory)?,
            limits: self.limits.limits(),
            answer_after: self.answer_after,
            reservations: Reservations::default(),
            arrivals: Arc::default(),
            has_input_ended: AtomicBool::new(false),
        }));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(server.serve_until_input_ends());
        // Some of its threads may be waiting for cells.
        runtime.shutdown_background();
        served.map(|()| ExitCode::SUCCESS)
    }
}

struct Shared {
    catalog: Vec<Tool>,
    clients: Clients,
    caller: Caller,
    limits: Limits,
    answer_after: Duration,
    reservations: Reservations,
    /// Held until a cell has its number, so that cells run in the order of their calls.
    arrivals: Arc<tokio::sync::Mutex<tools::Introduced>>,
    has_input_ended: AtomicBool,
}

#[derive(Clone)]
struct Server(Arc<Shared>);

impl std::ops::Deref for Server {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Server {
    /// `rmcp` alone would wait for open calls, and then cancel them, so the end of input is watched here.
    async fn serve_until_input_ends(self) -> Result<(), Failure> {
        let (mut pipe, relayed) = tokio::io::duplex(64 << 10);
        let read = async {
            let _ = input::relay(&mut pipe).await;
            self.has_input_ended.store(true, Ordering::Relaxed);
            drop(pipe);
            tokio::time::sleep(FAREWELL).await;
        };
        let serve = async {
            match self.clone().serve((relayed, tokio::io::stdout())).await {
                Ok(service) => service.waiting().await.map(drop).map_err(|error| std::io::Error::from(error).into()),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(Failure::Usage(format!("the client does not speak MCP: {error}"))),
            }
        };
        tokio::select! { () = read => Ok(()), served = serve => served }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("cellkeep", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.catalog.clone()))
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        Err(input::refusal(request))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.catalog.iter().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool named {}", request.name), None));
        }
        Ok(self.answer(&request.name, request.arguments.unwrap_or_default(), &context).await.into_result().into())
    }
}
