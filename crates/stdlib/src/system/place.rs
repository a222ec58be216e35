//! Paths as a cell means them. The guest's own directory plays no part.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cellkeep_guest::{OpContext, OpError, OpResult};
use serde_bytes::ByteBuf;

use super::errno::system_error;

/// Where `process.chdir` has gone, if a cell has called it.
pub(super) type Directory = Option<String>;

/// A path as it was given, which errors show, and where it leads.
#[derive(Debug)]
pub(super) struct Place {
    given: ByteBuf,
    pub(super) full: PathBuf,
}

impl Place {
    pub(super) fn new(context: &OpContext<'_>, directory: &Directory, given: ByteBuf) -> Self {
        let full = match directory {
            // The empty path names nothing, but joining it would name the directory.
            _ if given.is_empty() => PathBuf::new(),
            Some(directory) => join(directory.as_ref(), &given),
            None => join(context.caller().directory.as_ref(), &given),
        };
        Self { given, full }
    }

    pub(super) fn shown(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.given)
    }

    pub(super) fn error(&self, error: impl Into<io::Error>, syscall: &str) -> OpError {
        system_error(error, syscall, &[&self.shown()])
    }

    /// Makes a system call on the path.
    pub(super) fn attempt<T>(&self, syscall: &str, call: impl FnOnce(&Path) -> io::Result<T>) -> OpResult<T> {
        call(&self.full).map_err(|error| self.error(error, syscall))
    }
}

/// As [`Path::join`], in one allocation.
fn join(directory: &Path, path: &[u8]) -> PathBuf {
    let mut full = PathBuf::with_capacity(directory.as_os_str().len() + 1 + path.len());
    full.extend([directory, Path::new(OsStr::from_bytes(path))]);
    full
}
