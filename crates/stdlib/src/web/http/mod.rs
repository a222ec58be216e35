//! One HTTP request and its response. Redirects, and all else that `fetch` adds, are in JavaScript.

mod clients;
mod exchange;
mod failure;

use std::collections::HashMap;
use std::path::PathBuf;

use cellkeep_guest::{Access, HandleId, OpContext, OpError, OpResult, OpTable, Operation};
use reqwest::Method;
use reqwest::header::{HeaderName, HeaderValue};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use url::{Position, Url};

use self::clients::{Clients, Route};
use self::exchange::{Bodies, Exchange};
use self::failure::Peer;

/// A wait has no name of its own in `status`, because its exchange has one.
const UNNAMED: &str = "";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    url: String,
    method: String,
    headers: Vec<(String, String)>,
    body: Option<ByteBuf>,
    /// Whether the body follows, through `http.upload`.
    is_streamed: bool,
    /// See [`Route`].
    #[serde(default)]
    is_verbatim: bool,
    /// The variables that the pad's cells have set or deleted.
    settings: HashMap<String, Option<String>>,
    /// Where the pad's cells have moved to.
    directory: Option<PathBuf>,
}

fn open(context: &OpContext<'_>, clients: &Clients, request: Request) -> OpResult<HandleId> {
    let url = Url::parse(&request.url).map_err(OpError::new)?;
    let caller = context.caller();
    let variable = |name: &str| match request.settings.get(name) {
        Some(setting) => setting.clone(),
        None => caller.variable(name).map(|value| String::from_utf8_lossy(value).into_owned()),
    };
    let directory = request.directory.unwrap_or_else(|| caller.directory.clone().into());
    let route = Route::to(&url, variable, &directory, request.is_verbatim);
    let peer = Peer { url: url.clone(), has_proxy: route.has_proxy() };
    let client = clients.get(route)?;

    // The query is left out, since it often holds a key.
    let description = format!("fetch {} {}", request.method, &url[..Position::AfterPath]);
    let mut outgoing = reqwest::Request::new(Method::try_from(request.method.as_str()).map_err(OpError::new)?, url);
    for (name, value) in request.headers {
        let invalid = || OpError::new(format_args!("invalid {name} header")).with("code", "UND_ERR_INVALID_ARG");
        let latin1: Result<Vec<_>, _> = value.chars().map(u8::try_from).collect();
        let value = latin1.ok().and_then(|bytes| HeaderValue::try_from(bytes).ok()).ok_or_else(invalid)?;
        let name = HeaderName::try_from(&name).map_err(|_| invalid())?;
        outgoing.headers_mut().try_append(name, value).map_err(OpError::new)?;
    }
    *outgoing.body_mut() = request.body.map(|body| body.into_vec().into());
    let bodies = Bodies { streams_request: request.is_streamed, decodes_response: !request.is_verbatim };
    Ok(context.open(description, Exchange::start(context.runtime()?, client, peer, outgoing, bodies)))
}

pub(crate) fn register(table: &mut OpTable) {
    let clients = Clients::default();
    table.call("http.open", Access::Effect, move |context, (request,): (Request,)| open(context, &clients, request));
    table.spawn("http.upload", Access::Effect, |context, (id, chunk): (HandleId, Option<ByteBuf>)| {
        Ok(Operation::new(UNNAMED, context.resource::<Exchange>(id)?.upload(chunk.map(ByteBuf::into_vec))))
    });
    table.spawn("http.head", Access::Read, |context, (id,): (HandleId,)| {
        Ok(Operation::new(UNNAMED, context.resource::<Exchange>(id)?.head()))
    });
    table.spawn("http.arrival", Access::Read, |context, (id,): (HandleId,)| {
        Ok(Operation::new(UNNAMED, context.resource::<Exchange>(id)?.arrival()))
    });
    table.call("http.take", Access::Read, |context, (id,): (HandleId,)| context.resource::<Exchange>(id)?.take());
}
