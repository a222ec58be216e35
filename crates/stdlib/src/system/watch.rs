//! Watching files. A watcher is an open file, from which JavaScript reads the kernel's events.

use cellkeep_guest::{Access, HandleId, OpTable};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use serde_bytes::ByteBuf;

use super::errno::system_error;
use super::files::{OpenFile, find};
use super::place::{Directory, Place};

pub(super) fn register(table: &mut OpTable) {
    table.call("fs.openWatcher", Access::Read, |context, (path,): (String,)| {
        let watcher = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK);
        let watcher = watcher.map_err(|error| system_error(error, "watch", &[&path]))?;
        Ok(context.open(format!("watcher of {path}"), OpenFile::pipe(watcher)))
    });
    table.call(
        "fs.watch",
        Access::Read,
        |context, (directory, path, id, mask): (Directory, ByteBuf, HandleId, u32)| {
            let (watcher, events) = (find(context, id, "watch")?, WatchFlags::from_bits_truncate(mask));
            Place::new(context, &directory, path)
                .attempt("watch", |path| Ok(inotify::add_watch(&watcher, path, events)?))
        },
    );
}
