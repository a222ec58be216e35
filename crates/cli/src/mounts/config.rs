//! The `mcpServers` JSON that MCP clients share.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// One server's entry. Fields that only other clients know are ignored.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    r#type: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    env: HashMap<String, String>,
    cwd: Option<PathBuf>,
    url: Option<String>,
    headers: HashMap<String, String>,
    disabled: bool,
}

/// How to reach a server.
#[derive(Debug)]
pub(super) enum Endpoint {
    Command(Box<tokio::process::Command>),
    Http { url: String, headers: HashMap<String, String> },
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers")]
    servers: BTreeMap<String, Entry>,
}

pub(super) fn read(path: &Path) -> Result<BTreeMap<String, Entry>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let File { mut servers } =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())?;
    servers.retain(|_, entry| !entry.disabled);
    match servers.iter().find(|(_, entry)| entry.command.is_some() == entry.url.is_some()) {
        Some((name, _)) => Err(format!("give the server {name:?} either a `command` or a `url`")),
        None => Ok(servers),
    }
}

impl Entry {
    /// Takes the variables in our address back out of an error that quotes it, since they may be secrets.
    pub(super) fn conceal(&self, error: String) -> String {
        let names =
            self.url.iter().flat_map(|url| url.split("${").skip(1)).filter_map(|rest| rest.split([':', '}']).next());
        names.fold(error, |error, name| match std::env::var(name) {
            Ok(value) if !value.is_empty() => error.replace(&value, &format!("${{{name}}}")),
            _ => error,
        })
    }

    /// Variables are read now, so that one server's missing secret does not stop the others.
    pub(super) fn endpoint(&self) -> Result<Endpoint, String> {
        let expand_values = |map: &HashMap<String, String>| {
            map.iter()
                .map(|(name, value)| Ok((name.clone(), expand(value)?)))
                .collect::<Result<HashMap<_, _>, String>>()
        };
        if let Some(url) = &self.url {
            if self.r#type.as_deref() == Some("sse") {
                return Err("the old `sse` transport is not supported; use the server's Streamable HTTP address".into());
            }
            return Ok(Endpoint::Http { url: expand(url)?, headers: expand_values(&self.headers)? });
        }
        let mut command = tokio::process::Command::new(expand(self.command.as_deref().unwrap_or_default())?);
        command.args(self.args.iter().map(|argument| expand(argument)).collect::<Result<Vec<_>, _>>()?);
        command.envs(expand_values(&self.env)?).kill_on_drop(true);
        if let Some(directory) = &self.cwd {
            command.current_dir(directory);
        }
        Ok(Endpoint::Command(Box::new(command)))
    }
}

/// Replaces `${NAME}` and `${NAME:-default}` with variables of our environment.
fn expand(mut text: &str) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, (inside, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let value = std::env::var(name).ok().filter(|value| !value.is_empty() || default.is_none());
        expanded += before;
        expanded += value.as_deref().or(default).ok_or_else(|| format!("the variable {name} is not set"))?;
        text = after;
    }
    Ok(expanded + text)
}
