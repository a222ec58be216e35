//! `jobs`.

use std::path::{Path, PathBuf};

use cellkeep_guest::{HandleId, HostRequest, OpContext, OpError, OpResult};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use serde_json::json;

use crate::environment::{Environment, Settings};

#[derive(Debug, Deserialize)]
pub(super) struct Start {
    id: Option<String>,
    command: Vec<String>,
    quota: Option<u64>,
    /// Each is taken from the one before, and the first from the caller's directory.
    directories: Vec<PathBuf>,
    settings: Settings,
}

fn ask(context: &OpContext<'_>, name: &str, input: String) -> HandleId {
    context.ask_host(format!("{name} of a job"), HostRequest::Job { name: name.to_owned(), input })
}

pub(super) fn start(context: &OpContext<'_>, (start,): (Start,)) -> OpResult<HandleId> {
    let (Start { id, command, quota, directories, settings }, caller) = (start, context.caller());
    let directory = directories.iter().fold(Path::new(&caller.directory).to_owned(), |from, to| from.join(to));
    for (name, value) in &settings {
        if name.is_empty() || name.contains(['=', '\0']) || value.iter().any(|value| value.contains('\0')) {
            return Err(OpError::of_kind(
                "TypeError",
                format_args!("{name:?} has a name or value that no variable can"),
            ));
        }
    }
    let (directory, variables) =
        (directory.as_os_str(), Environment::of_caller(context).with(&settings).into_variables());
    let input = json!({ "id": id, "command": command, "quota": quota, "directory": directory, "variables": variables });
    Ok(ask(context, "start", input.to_string()))
}

pub(super) fn send(context: &OpContext<'_>, (id, bytes, close): (String, ByteBuf, bool)) -> OpResult<HandleId> {
    let input = str::from_utf8(&bytes).map_or_else(|_| json!({ "bytes": &bytes[..] }), |text| json!({ "text": text }));
    Ok(ask(context, "send", super::bounded(json!({ "id": id, "input": input, "close": close }).to_string())?))
}

pub(super) fn read_or_cancel(context: &OpContext<'_>, (name, input): (String, String)) -> OpResult<HandleId> {
    Ok(ask(context, &name, input))
}
