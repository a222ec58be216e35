//! Starting a keeper or a guest, which someone is always waiting for.
//!
//! [`Child::spawn`] runs code between `fork` and `exec`, so it copies this process's page tables.
//! These two need nothing that `posix_spawn` lacks, and that copies nothing.

use std::ffi::{CString, OsString, c_char, c_int, c_short};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::{fs, io, ptr};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, waitpid};

use crate::spawn::{Child, Reap, move_aside};

const FLAGS: c_short =
    libc::POSIX_SPAWN_SETSID | (libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF) as c_short;

/// A program to start in a session of its own, with no signal blocked or ignored, and no input or output but what is given here.
#[derive(Debug)]
pub struct Launch {
    /// The executable's path.
    pub program: PathBuf,
    /// Its name, and then its arguments.
    pub arguments: Vec<OsString>,
    /// Its whole environment.
    pub environment: Vec<(OsString, OsString)>,
    /// Its standard input, which is otherwise empty.
    pub stdin: Option<OwnedFd>,
    /// Its standard error, which is otherwise thrown away.
    pub stderr: Option<OwnedFd>,
    /// Its descriptors from 3 up.
    pub passed: Vec<OwnedFd>,
}

/// The process of a [`Launch`].
#[derive(Debug)]
pub struct Launched {
    pid: Pid,
    status: Option<ExitStatus>,
}

impl Launch {
    /// Returns once the program has replaced the new process, or could not.
    pub fn start(self) -> io::Result<Child<Launched>> {
        let null = OwnedFd::from(fs::OpenOptions::new().read(true).write(true).open("/dev/null")?);
        let given =
            [&self.stdin, &None, &self.stderr].map(|fd| fd.as_ref().unwrap_or(&null)).into_iter().chain(&self.passed);
        let first_free = given.clone().count() as RawFd;
        let moved = move_aside(given, first_free)?;
        let strays = inheritable_descriptors()?.filter(|&number| number >= first_free);

        let entry = |(mut name, value): (OsString, OsString)| {
            name.extend(["=".into(), value]);
            name
        };
        let program = CString::new(self.program.into_os_string().into_vec())?;
        let arguments = c_strings(self.arguments.into_iter())?;
        let environment = c_strings(self.environment.into_iter().map(entry))?;
        Child::adopt(|| {
            let (mut actions, mut attributes, mut pid) = (MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
            let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
            // SAFETY: both structures are initialised first, which cannot fail on Linux, and destroyed last.
            // The lists end in null, and their strings outlive the call.
            unsafe {
                libc::posix_spawn_file_actions_init(actions);
                libc::posix_spawnattr_init(attributes);
                let spawn = || {
                    check(libc::posix_spawnattr_setflags(attributes, FLAGS))?;
                    check(libc::posix_spawnattr_setsigmask(attributes, &signal_set(libc::sigemptyset)))?;
                    check(libc::posix_spawnattr_setsigdefault(attributes, &signal_set(libc::sigfillset)))?;
                    for (source, target) in moved.iter().zip(0..) {
                        check(libc::posix_spawn_file_actions_adddup2(actions, source.as_raw_fd(), target))?;
                    }
                    for stray in strays {
                        // It refuses a number above the limit on open files, which may have been lowered since.
                        if libc::posix_spawn_file_actions_addclose(actions, stray) != 0 {
                            libc::fcntl(stray, libc::F_SETFD, libc::FD_CLOEXEC);
                        }
                    }
                    let (argv, envp) = (pointers(&arguments), pointers(&environment));
                    check(libc::posix_spawn(
                        &mut pid,
                        program.as_ptr(),
                        actions,
                        attributes,
                        argv.as_ptr(),
                        envp.as_ptr(),
                    ))
                };
                let outcome = spawn();
                libc::posix_spawnattr_destroy(attributes);
                libc::posix_spawn_file_actions_destroy(actions);
                outcome?;
            }
            Ok(Launched { pid: Pid::from_raw(pid).ok_or(io::ErrorKind::InvalidData)?, status: None })
        })
    }
}

impl Reap for Launched {
    fn pid(&self) -> u32 {
        self.pid.as_raw_nonzero().get().cast_unsigned()
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        if self.status.is_none() {
            let exited = retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()))?;
            self.status = exited.map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
        }
        self.status.ok_or_else(|| io::ErrorKind::WouldBlock.into())
    }
}

/// Those that stay open across `exec`, such as a pipe that this process got from its own parent.
fn inheritable_descriptors() -> io::Result<impl Iterator<Item = RawFd>> {
    let open = fs::read_dir("/proc/self/fd")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    // SAFETY: this only asks the kernel for flags, which is harmless for any number.
    Ok(open.filter(|&number| unsafe { libc::fcntl(number, libc::F_GETFD) } == 0))
}

fn signal_set(initialise: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> libc::sigset_t {
    // SAFETY: all zeros is a valid set, and both functions that are passed here only write to it.
    unsafe {
        let mut set = std::mem::zeroed();
        initialise(&mut set);
        set
    }
}

fn c_strings(words: impl Iterator<Item = OsString>) -> io::Result<Vec<CString>> {
    words.map(|word| Ok(CString::new(word.into_vec())?)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*mut c_char> {
    strings.iter().map(|string| string.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
}

fn check(code: c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}
