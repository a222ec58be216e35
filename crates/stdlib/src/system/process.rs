//! The guest process, and its caller's environment and directory. Those stay in Rust, so only what a
//! cell reads reaches the heap.

use std::os::unix::ffi::OsStringExt;

use cellkeep_guest::{Access, OpTable, OpValue, record};
use rustix::fs::Mode;
use rustix::io::Errno;
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use serde_bytes::ByteBuf;

use super::errno::system_error;
use super::place::{Directory, Place};
use super::text;

pub(super) fn register(table: &mut OpTable) {
    table.call("process.variable", Access::Pure, |context, (name,): (String,)| {
        Ok(context.caller().variable(&name).map(text))
    });
    table.call("process.hasVariable", Access::Pure, |context, (name,): (String,)| {
        Ok(context.caller().variable(&name).is_some())
    });
    table.call("process.variableNames", Access::Pure, |context, ()| {
        Ok(context.caller().variables().map(|(name, _)| text(name)).collect::<OpValue>())
    });
    table
        .call("process.directory", Access::Pure, |context, ()| Ok(text(context.caller().directory.as_encoded_bytes())));
    table.call("process.findDirectory", Access::Read, |context, (directory, to): (Directory, ByteBuf)| {
        let to = Place::new(context, &directory, to);
        let found = to.full.canonicalize().and_then(|found| found.join(".").metadata().and(Ok(found)));
        found.map(|found| text(found.into_os_string().into_vec())).map_err(|error| {
            let from = directory.unwrap_or_else(|| text(context.caller().directory.as_encoded_bytes()));
            system_error(error, "chdir", &[&from, &to.shown()])
        })
    });
    table.call("process.identity", Access::Pure, |_, ()| {
        let groups = process::getgroups().unwrap_or_default().into_iter().map(|group| group.as_raw());
        Ok(record! {
            "pid": std::process::id(), "ppid": Pid::as_raw(process::getppid()),
            "uid": process::getuid().as_raw(), "euid": process::geteuid().as_raw(),
            "gid": process::getgid().as_raw(), "egid": process::getegid().as_raw(),
            "groups": groups.collect::<OpValue>(),
        })
    });
    table.call("process.version", Access::Pure, |_, ()| Ok(env!("CARGO_PKG_VERSION")));
    table.call("process.umask", Access::Pure, |_, (mask,)| Ok(process::umask(Mode::from_raw_mode(mask)).as_raw_mode()));
    table.call("process.kill", Access::Effect, |_, (target, signal)| {
        kill(target, signal).map_err(|error| system_error(error, "kill", &[]))
    });
}

/// As Node does, since the usual 1,024 would not do for 400 children at once.
pub(super) fn raise_file_limit() {
    let maximum = process::getrlimit(Resource::Nofile).maximum;
    let _ = process::setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Signals a process, or the group `-target`. Signal 0 only asks whether it could.
fn kill(target: i32, signal: i32) -> Result<(), Errno> {
    let pid = target.checked_abs().and_then(Pid::from_raw).ok_or(Errno::INVAL)?;
    match (target, Signal::from_named_raw(signal)) {
        // To the system that means every process, the pad's keeper among them.
        (-1, _) => Err(Errno::PERM),
        (1.., Some(signal)) => process::kill_process(pid, signal),
        (_, Some(signal)) => process::kill_process_group(pid, signal),
        (1.., None) if signal == 0 => process::test_kill_process(pid),
        (_, None) if signal == 0 => process::test_kill_process_group(pid),
        (_, None) => Err(Errno::INVAL),
    }
}
