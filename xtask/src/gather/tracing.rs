//! Finding the functions that run, in a whole tree of processes, with a breakpoint on each.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};

use cellkeep_process::Child;
use nix::sys::ptrace::{self, Event, Options};
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::functions::Functions;

/// The instruction `int3`.
const BREAKPOINT: u8 = 0xCC;

/// Has `shell` run `script`, and notes each process's first call of each function in the named executables.
pub(super) fn trace(shell: &mut Command, script: &str, executables: &mut [(&str, Functions)]) {
    let mut shell = Child::spawn(shell.stdin(Stdio::piped()).stdout(Stdio::null()), Vec::new()).unwrap();
    let shell_pid = Pid::from_raw(shell.id().pid.cast_signed());
    let births = Options::PTRACE_O_TRACEFORK | Options::PTRACE_O_TRACEVFORK | Options::PTRACE_O_TRACECLONE;
    ptrace::seize(shell_pid, births | Options::PTRACE_O_TRACEEXEC).unwrap();
    shell.process().stdin.take().unwrap().write_all(script.as_bytes()).unwrap();

    // The bytes that breakpoints have replaced, by executable and address.
    let mut replaced = HashMap::new();
    while let Ok(status) = waitpid(None, Some(WaitPidFlag::__WALL)) {
        let Some(thread) = status.pid() else { continue };
        let path = fs::read_link(format!("/proc/{thread}/exe")).unwrap_or_default();
        let executable = executables.iter_mut().find(|(name, _)| path.ends_with(name));
        let memory = || File::options().read(true).write(true).open(format!("/proc/{thread}/mem"));
        let mut passed_on = None;
        match (status, executable) {
            (WaitStatus::PtraceEvent(.., event), Some((name, functions)))
                if event == Event::PTRACE_EVENT_EXEC as i32 =>
            {
                let memory = memory().unwrap();
                for address in functions.addresses() {
                    memory.read_exact_at(replaced.entry((*name, address)).or_insert([0]), address).unwrap();
                    memory.write_all_at(&[BREAKPOINT], address).unwrap();
                }
            }
            (WaitStatus::Stopped(_, Signal::SIGTRAP), Some((name, functions))) => {
                // These fail only for a thread whose process has just been ended.
                let Ok(mut registers) = ptrace::getregs(thread) else { continue };
                registers.rip -= 1;
                let _ =
                    memory().and_then(|memory| memory.write_all_at(&replaced[&(*name, registers.rip)], registers.rip));
                let _ = ptrace::setregs(thread, registers);
                functions.note_call(registers.rip);
            }
            (WaitStatus::Stopped(_, signal), _) => passed_on = Some(signal),
            (WaitStatus::Exited(_, code), _) => assert!(thread != shell_pid || code == 0, "the work has failed"),
            _ => {}
        }
        let _ = ptrace::cont(thread, passed_on);
    }
}
