//! How clients find a keeper, and how exactly one of them starts it.
//!
//! A keeper *is* the holder of a lock, so no stale socket or reused pid can pass for one. The client
//! that wins the lock makes the socket and hands both to the keeper, so nobody waits for it to listen.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cellkeep_disk::{RealDisk, ensure_folder};
use cellkeep_process::{KEEPER_NAME, Launch, TREE_VARIABLE, inherited};
use twox_hash::XxHash3_128;

use crate::{HOME_VARIABLE, Home};

/// How long a client waits for a keeper that holds the lock and does not listen, as one does while it exits.
const PATIENCE: Duration = Duration::from_secs(60);

/// The place of one keeper in a store.
#[derive(Debug)]
pub(crate) struct Seat {
    /// Sockets are named through this descriptor, since their paths are limited to 108 bytes.
    folder: File,
    folder_path: PathBuf,
    stem: String,
}

/// The right to be a seat's keeper, or to change its files while it has none.
#[derive(Debug)]
pub(crate) struct Claim(File);

pub(crate) enum Found {
    Keeper(UnixStream),
    Vacancy(Claim),
}

impl Seat {
    /// `kind` and `name` say what the keeper keeps.
    pub(crate) fn new(home: &Home, kind: &str, name: &str) -> io::Result<Self> {
        let folder_path = home.run();
        let folder = File::open(&folder_path)
            .or_else(|_| ensure_folder(&RealDisk, &folder_path).and_then(|()| File::open(&folder_path)))?;
        Ok(Self { folder, folder_path, stem: format!("{kind}-{:032x}", XxHash3_128::oneshot(name.as_bytes())) })
    }

    /// A connection to the keeper, if one is listening.
    pub(crate) fn connect(&self) -> io::Result<Option<UnixStream>> {
        match UnixStream::connect(self.socket_path()) {
            Ok(stream) => check_peer(&stream).map(|_| Some(stream)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A connection to the keeper, or else the right to start one.
    pub(crate) fn find(&self) -> io::Result<Found> {
        let (start, mut pause) = (Instant::now(), Duration::from_micros(100));
        loop {
            if let Some(stream) = self.connect()? {
                return Ok(Found::Keeper(stream));
            }
            if let Some(claim) = self.try_claim()? {
                return Ok(Found::Vacancy(claim));
            }
            if start.elapsed() > PATIENCE {
                return Err(io::Error::other("another process holds its lock and does not answer"));
            }
            std::thread::sleep(pause);
            pause = (2 * pause).min(Duration::from_millis(20));
        }
    }

    /// Starts the keeper with those arguments and that input, and returns the first connection to it.
    pub(crate) fn start_keeper(
        &self,
        Claim(lock): Claim,
        home: &Home,
        arguments: &[&OsStr],
        stdin: Option<OwnedFd>,
    ) -> io::Result<UnixStream> {
        self.close_socket();
        let listener = UnixListener::bind(self.socket_path())?;
        let stream = UnixStream::connect(self.socket_path())?;
        let inherited = std::env::vars_os().filter(|(name, _)| name != HOME_VARIABLE && name != TREE_VARIABLE);
        let launch = Launch {
            program: home.executables.keeper.clone(),
            arguments: [KEEPER_NAME.as_ref()].iter().chain(arguments).map(OsString::from).collect(),
            environment: inherited.chain([(HOME_VARIABLE.into(), home.root().into())]).collect(),
            stdin,
            stderr: None,
            passed: vec![listener.into(), lock.into()],
        };
        launch
            .start()
            .map_err(|error| io::Error::other(format!("{}: {error}", home.executables.keeper.display())))?
            .leave_running();
        Ok(stream)
    }

    /// What [`Seat::start_keeper`] handed to this process.
    pub(crate) fn inherit() -> io::Result<(UnixListener, Claim)> {
        Ok((inherited(3)?.into(), Claim(inherited(4)?.into())))
    }

    /// Turns new clients away. Only the holder of the claim may call this.
    pub(crate) fn close_socket(&self) {
        // A socket that stays is only a stale one.
        let _ = fs::remove_file(self.socket_path());
    }

    /// Leaves nothing of the seat behind.
    pub(crate) fn vacate(&self, _: Claim) {
        self.close_socket();
        let _ = fs::remove_file(self.lock_path());
    }

    /// The claim, unless another process holds it.
    pub(crate) fn try_claim(&self) -> io::Result<Option<Claim>> {
        let lock = OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(self.lock_path())?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
            // The last holder may have removed the file since it was opened.
            Ok(()) => Ok((lock.metadata()?.nlink() > 0).then_some(Claim(lock))),
        }
    }

    fn socket_path(&self) -> String {
        format!("/proc/self/fd/{}/{}.socket", self.folder.as_raw_fd(), self.stem)
    }

    fn lock_path(&self) -> PathBuf {
        self.folder_path.join(format!("{}.lock", self.stem))
    }
}

/// The boundary is the user id.
pub(crate) fn check_peer(stream: &UnixStream) -> io::Result<()> {
    if rustix::net::sockopt::socket_peercred(stream)?.uid == rustix::process::geteuid() {
        Ok(())
    } else {
        Err(io::Error::new(ErrorKind::PermissionDenied, "the other end of the socket belongs to another user"))
    }
}
