//! Ops that find and read modules, and install packages.

mod npm;
mod resolve;

use std::hash::{DefaultHasher, Hasher};
use std::net::IpAddr;

use cellkeep_guest::{Access, OpError, OpTable, OpValue, record};
use include_dir::{Dir, DirEntry};

pub(crate) fn register(table: &mut OpTable) {
    table.call("modules.builtIns", Access::Pure, |_, ()| {
        Ok(crate::SCRIPTS.get_dir("node").into_iter().flat_map(module_names).collect::<OpValue>())
    });
    table.call("modules.read", Access::Read, |_, (path,): (String,)| {
        let bytes = std::fs::read(&path).map_err(|error| OpError::new(format_args!("cannot read {path}: {error}")))?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(record! { "text": text.strip_prefix('\u{feff}').unwrap_or(&text), "digest": digest(&bytes) })
    });
    table.call("modules.digest", Access::Read, |_, (path,): (String,)| {
        Ok(std::fs::read(path).ok().map(|bytes| digest(&bytes)))
    });
    table.call("modules.ipVersion", Access::Pure, |_, (text,): (String,)| {
        Ok(text.parse::<IpAddr>().map_or(0, |address| if address.is_ipv4() { 4 } else { 6 }))
    });
    npm::register(table);
    resolve::register(table);
}

/// The names of the scripts below `node/`, such as `fs/promises`.
fn module_names(folder: &Dir<'static>) -> Vec<&'static str> {
    let names = |entry: &DirEntry<'static>| match entry {
        DirEntry::Dir(inner) => module_names(inner),
        DirEntry::File(file) => {
            Vec::from_iter(file.path().to_str().and_then(|path| path.strip_prefix("node/")?.strip_suffix(".js")))
        }
    };
    folder.entries().iter().flat_map(names).collect()
}

/// Only the heap keeps it, so only this executable has to agree on it.
fn digest(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    format!("{:x}", hasher.finish())
}
