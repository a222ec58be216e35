//! `jobs`. A job's environment is put together here, so that the caller's never enters the heap.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cellkeep_guest::{HandleId, HostRequest, OpContext, OpError, OpResult};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use serde_json::json;

#[derive(Debug, Deserialize)]
pub(super) struct Start {
    id: Option<String>,
    command: Vec<String>,
    quota: Option<u64>,
    /// Each is taken from the one before, and the first from the caller's directory.
    directories: Vec<PathBuf>,
    /// Over the caller's variables, in order. One without a value is removed.
    settings: Vec<(String, Option<String>)>,
}

fn ask(context: &OpContext<'_>, name: &str, input: String) -> HandleId {
    context.ask_host(format!("{name} of a job"), HostRequest::Job { name: name.to_owned(), input })
}

pub(super) fn start(context: &OpContext<'_>, (start,): (Start,)) -> OpResult<HandleId> {
    let (Start { id, command, quota, directories, settings }, caller) = (start, context.caller());
    let directory = directories.iter().fold(Path::new(&caller.directory).to_owned(), |from, to| from.join(to));
    let mut variables: BTreeMap<_, _> =
        caller.variables().map(|(name, value)| (OsStr::from_bytes(name), OsStr::from_bytes(value))).collect();
    for (name, value) in &settings {
        if name.is_empty() || name.contains(['=', '\0']) || value.iter().any(|value| value.contains('\0')) {
            return Err(OpError::of_kind(
                "TypeError",
                format_args!("{name:?} has a name or value that no variable can"),
            ));
        }
        match value {
            Some(value) => variables.insert(name.as_ref(), value.as_ref()),
            None => variables.remove(OsStr::new(name)),
        };
    }
    let (directory, variables) = (directory.as_os_str(), Vec::from_iter(variables));
    let input = json!({ "id": id, "command": command, "quota": quota, "directory": directory, "variables": variables });
    Ok(ask(context, "start", input.to_string()))
}

pub(super) fn send(context: &OpContext<'_>, (id, bytes, close): (String, ByteBuf, bool)) -> OpResult<HandleId> {
    let input = str::from_utf8(&bytes).map_or_else(|_| json!({ "bytes": &bytes[..] }), |text| json!({ "text": text }));
    Ok(ask(context, "send", super::bounded(json!({ "id": id, "input": input, "close": close }).to_string())?))
}

/// What only reads or cancels.
pub(super) fn other(context: &OpContext<'_>, (name, input): (String, String)) -> OpResult<HandleId> {
    Ok(ask(context, &name, input))
}
