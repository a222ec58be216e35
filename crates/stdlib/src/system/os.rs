//! Facts about the machine. What `/proc` has as text, JavaScript reads there.

use cellkeep_guest::{Access, OpTable, OpValue, record};
use if_addrs::{IfAddr, Interface, MacAddr};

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
    table.call("os.addresses", Access::Read, |_, ()| {
        let interfaces = if_addrs::get_if_addrs().map_err(|error| system_error(error, "getifaddrs", &[]))?;
        Ok(interfaces.into_iter().filter(Interface::is_oper_up).map(address).collect::<OpValue>())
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

/// An item of `os.networkInterfaces`, with its interface's name.
fn address(interface: Interface) -> OpValue {
    let (family, netmask, prefix, scope) = match &interface.addr {
        IfAddr::V4(address) => ("IPv4", address.netmask.to_string(), address.prefixlen, None),
        IfAddr::V6(address) => {
            let scope = interface.index.filter(|_| address.is_link_local()).unwrap_or(0);
            ("IPv6", address.netmask.to_string(), address.prefixlen, Some(scope))
        }
    };
    record! {
        "address": interface.ip().to_string(), "netmask": netmask, "family": family,
        "mac": interface.mac_addr().unwrap_or(MacAddr([0; 6])).to_string(), "internal": interface.is_loopback(),
        "cidr": format!("{}/{prefix}", interface.ip()), "scopeid": scope, "name": interface.name,
    }
}
