//! Facts about the machine. What `/proc` has as text, JavaScript reads there.

use cellkeep_guest::{Access, OpTable, record};

use super::errno::system_error;
use super::text;

pub(super) fn register(table: &mut OpTable) {
    table.call("os.uname", Access::Read, |_, ()| {
        let names = rustix::system::uname();
        let [kind, hostname, release, version, machine] =
            [names.sysname(), names.nodename(), names.release(), names.version(), names.machine()]
                .map(|name| text(name.to_bytes()));
        Ok(record! { "type": kind, "hostname": hostname, "release": release, "version": version, "machine": machine })
    });
    table.call("os.arch", Access::Pure, |_, ()| {
        Ok(match std::env::consts::ARCH {
            "x86_64" => "x64",
            "aarch64" => "arm64",
            other => other,
        })
    });
    table.call("os.parallelism", Access::Read, |_, ()| Ok(std::thread::available_parallelism().map_or(1, usize::from)));
    table.call("os.priority", Access::Read, |_, (pid,): (i32,)| {
        rustix::process::getpriority_process(rustix::process::Pid::from_raw(pid.max(0)))
            .map_err(|error| system_error(error, "getpriority", &[]))
    });
    table.call("os.setPriority", Access::Effect, |_, (pid, priority): (i32, i32)| {
        rustix::process::setpriority_process(rustix::process::Pid::from_raw(pid.max(0)), priority)
            .map_err(|error| system_error(error, "setpriority", &[]))
    });
}
