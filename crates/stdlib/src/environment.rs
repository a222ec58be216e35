//! The environment of what a cell starts. It is put together here, so that the caller's never enters the heap.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use cellkeep_guest::OpContext;
use cellkeep_process::TREE_VARIABLE;

/// Changes to an environment, in order. Each sets a variable, or removes it.
pub(crate) type Settings = Vec<(String, Option<String>)>;

#[derive(Debug, Default)]
pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// That of the client that sent the cell.
    pub(crate) fn of_caller(context: &OpContext<'_>) -> Self {
        let owned = |bytes| OsStr::from_bytes(bytes).to_owned();
        Self(context.caller().variables().map(|(name, value)| (owned(name), owned(value))).collect())
    }

    pub(crate) fn with(mut self, settings: &Settings) -> Self {
        for (name, value) in settings {
            match value {
                Some(value) => self.0.insert(name.into(), value.into()),
                None => self.0.remove(OsStr::new(name)),
            };
        }
        self
    }

    pub(crate) fn into_variables(self) -> Vec<(OsString, OsString)> {
        self.0.into_iter().collect()
    }

    /// A command with only these variables, and the mark by which a dead pad's processes are found.
    pub(crate) fn command(self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.0).envs(std::env::var_os(TREE_VARIABLE).map(|mark| (TREE_VARIABLE, mark)));
        command
    }
}
