//! Starting a process.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus};
use std::sync::atomic::{AtomicU64, Ordering};

use cellkeep_faults::Point;
use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_getfd, fcntl_setfd};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process};

use crate::{ProcessId, descendants, end_descendants, orphans};

const FIRST_PASSED: RawFd = 3;

/// A child in a session of its own. Dropping it kills and reaps it, with its descendants.
#[derive(Debug)]
pub struct Child<P: Reap = process::Child> {
    process: P,
    id: ProcessId,
    left_running: bool,
}

/// A process that this one has started, and must reap.
pub trait Reap: Send + 'static {
    /// Its process id.
    fn pid(&self) -> u32;

    /// Waits for its exit. Later calls give the same status.
    fn reap(&mut self) -> io::Result<ExitStatus>;
}

impl Reap for process::Child {
    fn pid(&self) -> u32 {
        self.id()
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        self.wait()
    }
}

impl Child {
    /// Starts `command` with its standard streams, `passed` as descriptors 3 and up, and no others.
    pub fn spawn(command: &mut Command, passed: Vec<OwnedFd>) -> io::Result<Self> {
        let moved = move_aside(&passed, FIRST_PASSED + passed.len() as RawFd)?;
        // The standard library reports a failed exec on a pipe, which must not get a number that is about to be reused.
        let _placeholders: Vec<_> = moved.iter().map(|fd| fcntl_dupfd_cloexec(fd, FIRST_PASSED)).collect();
        let sources: Vec<RawFd> = moved.iter().map(AsRawFd::as_raw_fd).collect();
        let prepare = move || {
            rustix::process::setsid()?;
            // SAFETY: this only sets a flag on descriptors. Kernels before 5.11 refuse it, and the child
            // then also gets those that this process itself inherited.
            unsafe { libc::syscall(libc::SYS_close_range, FIRST_PASSED, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
            for (&source, target) in sources.iter().zip(FIRST_PASSED..) {
                // SAFETY: `source` is open until `spawn` returns, and the child has no other use for `target`.
                if unsafe { libc::dup2(source, target) } < 0 {
                    return Err(io::Error::last_os_error());
                }
            }
            Ok(())
        };
        // SAFETY: `prepare` makes system calls only: it neither allocates nor takes a lock.
        unsafe { command.pre_exec(prepare) };
        #[expect(clippy::disallowed_methods, reason = "this is the one place that starts commands")]
        Self::adopt(|| command.spawn())
    }

    /// The standard library's handle, for its pipes and to wait.
    pub fn process(&mut self) -> &mut process::Child {
        &mut self.process
    }
}

impl<P: Reap> Child<P> {
    /// Takes charge of the process that `start` makes, before anything can take it for an orphan.
    pub(crate) fn adopt(start: impl FnOnce() -> io::Result<P>) -> io::Result<Self> {
        let mut owned = orphans::owned();
        let mut process = start()?;
        match ProcessId::of(process.pid()) {
            Ok(id) => {
                owned.add(id.pid);
                Ok(Self { process, id, left_running: false })
            }
            Err(error) => {
                Pid::from_raw(process.pid().cast_signed()).map_or(Ok(()), |pid| kill_process(pid, Signal::KILL))?;
                process.reap().and(Err(error))
            }
        }
    }

    /// Which process this is.
    pub fn id(&self) -> ProcessId {
        self.id
    }

    /// Kills the child and its descendants, unless it has exited, and says how it ended.
    ///
    /// A child with descendants is stopped meanwhile, so that it starts no more and cannot act on their deaths.
    /// Should this process die just then, only a child that has called [`hold_own_tree`](crate::hold_own_tree) goes on.
    pub fn end(&mut self) -> io::Result<ExitStatus> {
        if self.id.is_alive() {
            // One without any may be too young to have made that call.
            if !descendants(self.id).is_empty() && self.id.signal(Signal::STOP) {
                Point::ChildStopped.reach();
                end_descendants(self.id);
            }
            self.id.signal(Signal::KILL);
        }
        self.process.reap()
    }

    /// Lets the child outlive this process. Until then, a thread reaps it.
    pub fn leave_running(mut self) {
        self.left_running = true;
        // Without a thread, the child is a zombie from its exit until this process's.
        let _ = std::thread::Builder::new().name("reaper".into()).spawn(move || {
            let mut child = self;
            child.process.reap()
        });
    }
}

impl<P: Reap> Drop for Child<P> {
    fn drop(&mut self) {
        if !self.left_running {
            let _ = self.end();
        }
        orphans::owned().remove(self.id.pid);
    }
}

/// Copies of descriptors from `first_free` up, so that putting one in its place below that cannot close another.
pub(crate) fn move_aside<'a>(
    descriptors: impl IntoIterator<Item = &'a OwnedFd>,
    first_free: RawFd,
) -> io::Result<Vec<OwnedFd>> {
    descriptors.into_iter().map(|descriptor| Ok(fcntl_dupfd_cloexec(descriptor, first_free)?)).collect()
}

/// Gives the command's process that limit.
pub(crate) fn set_limit(command: &mut Command, resource: Resource, limit: Rlimit) {
    // SAFETY: it makes one system call, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(move || Ok(rustix::process::setrlimit(resource, limit)?)) };
}

/// Waits until some child has exited, and gives its pid without reaping it. It fails if there is no child.
pub(crate) fn peek_exited() -> io::Result<u32> {
    // SAFETY: all zeroes is a valid `siginfo_t`, and a successful `waitid` fills in the pid.
    unsafe {
        let mut exited: libc::siginfo_t = std::mem::zeroed();
        match libc::waitid(libc::P_ALL, 0, &mut exited, libc::WEXITED | libc::WNOWAIT) {
            0 => Ok(exited.si_pid().cast_unsigned()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// Takes over a descriptor that [`Child::spawn`] passed to this process, and closes it on exec.
pub fn inherited(number: RawFd) -> io::Result<OwnedFd> {
    static TAKEN: AtomicU64 = AtomicU64::new(0);
    let missing = || io::Error::other(format!("descriptor {number} was not passed to this process"));
    if !(FIRST_PASSED..64).contains(&number) || TAKEN.fetch_or(1 << number, Ordering::Relaxed) >> number & 1 == 1 {
        return Err(missing());
    }
    // SAFETY: the borrow only asks the kernel for flags, which is harmless for any number.
    let flags = fcntl_getfd(unsafe { BorrowedFd::borrow_raw(number) }).map_err(|_| missing())?;
    if flags.contains(FdFlags::CLOEXEC) {
        return Err(missing());
    }
    // SAFETY: it is open, and nothing else owns it: Rust opens descriptors with `CLOEXEC`, and `TAKEN` allows one taker.
    let descriptor = unsafe { OwnedFd::from_raw_fd(number) };
    fcntl_setfd(&descriptor, FdFlags::CLOEXEC)?;
    Ok(descriptor)
}
