//! The server's input. `rmcp` drops a line that it cannot parse, so a request that holds, say, half of
//! a surrogate pair would never be answered. Such a request is replaced by one that is refused.

use std::io;

use rmcp::ErrorData;
use rmcp::model::{CustomRequest, ErrorCode, RequestId};
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

const UNREADABLE: &str = "cellkeep/unreadable";

/// What it takes to answer a request. Parsing skips the rest without checking its values.
#[derive(Deserialize)]
struct Envelope {
    id: RequestId,
    #[serde(rename = "method")]
    _method: IgnoredAny,
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    /// A stateless client's request is refused for another reason without it.
    #[serde(rename = "_meta", default)]
    meta: serde_json::Map<String, Value>,
}

/// Passes standard input on until it ends.
pub(super) async fn relay(to: &mut DuplexStream) -> io::Result<()> {
    let mut input = BufReader::new(tokio::io::stdin());
    loop {
        let mut line = Vec::new();
        // A longer line goes in pieces, and `rmcp` refuses it.
        if (&mut input).take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        to.write_all(&stand_in(&line).map_or(line, String::into_bytes)).await?;
    }
}

fn stand_in(line: &[u8]) -> Option<String> {
    let reason = serde_json::from_slice::<Value>(line).err()?.to_string();
    let Envelope { id, params, .. } = serde_json::from_str(&String::from_utf8_lossy(line)).ok()?;
    let params = json!({ "_meta": params.meta, "reason": reason });
    Some(format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": UNREADABLE, "params": params })))
}

/// The answer to a request whose method is not MCP's.
pub(super) fn refusal(request: CustomRequest) -> ErrorData {
    match request.params.as_ref().and_then(|params| params["reason"].as_str()) {
        Some(reason) if request.method == UNREADABLE => ErrorData::parse_error(
            format!("the request has broken Unicode, a huge number or too much nesting, so nothing ran: {reason}"),
            None,
        ),
        _ => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method.clone(), None),
    }
}
