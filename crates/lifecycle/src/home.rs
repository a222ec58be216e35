//! Where things are: the store's folders, and the two executables.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;

use crate::PadName;

/// The environment variable that names the store.
pub const HOME_VARIABLE: &str = "CELLKEEP_HOME";

/// The programs that clients start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Executables {
    /// One whose `main` starts with [`run_keeper_if_asked`](crate::run_keeper_if_asked).
    pub keeper: PathBuf,
    /// The guest that new pads get.
    pub guest: PathBuf,
}

impl Executables {
    /// `cellkeep` and `cellkeep-guest` in that folder.
    pub fn in_folder(folder: &Path) -> Self {
        Self { keeper: folder.join("cellkeep"), guest: folder.join("cellkeep-guest") }
    }

    /// A number that changes when either file is replaced.
    pub(crate) fn release(&self) -> u64 {
        let identity = |path: &PathBuf| {
            path.metadata()
                .map_or([0; 4], |stat| [stat.dev(), stat.ino(), stat.mtime() as u64, stat.mtime_nsec() as u64])
        };
        let numbers = [&self.keeper, &self.guest].map(identity);
        XxHash3_64::oneshot(&numbers.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>())
    }
}

/// A store, and the executables that serve it. Its folders are made on first use.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    root: PathBuf,
    pub(crate) executables: Executables,
}

impl Home {
    /// The store at `root`.
    pub fn new(root: &Path, executables: Executables) -> io::Result<Self> {
        // A keeper does not share its client's working directory.
        let (keeper, guest) = (std::path::absolute(executables.keeper)?, std::path::absolute(executables.guest)?);
        Ok(Self { root: std::path::absolute(root)?, executables: Executables { keeper, guest } })
    }

    /// The store that the environment names, with the executables beside the running one.
    pub fn from_environment() -> io::Result<Self> {
        let executable = std::env::current_exe()?;
        Self::new(&Self::default_root()?, Executables::in_folder(executable.parent().unwrap_or(Path::new("/"))))
    }

    /// `$CELLKEEP_HOME`, or else `cellkeep` in the user's XDG state folder.
    pub fn default_root() -> io::Result<PathBuf> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let state = || {
            variable("XDG_STATE_HOME")
                .filter(|path| path.is_absolute())
                .or_else(|| Some(std::env::home_dir()?.join(".local/state")))
        };
        let root = variable(HOME_VARIABLE).or_else(|| Some(state()?.join("cellkeep")));
        root.ok_or_else(|| io::Error::other(format!("there is no home folder for the store; set {HOME_VARIABLE}")))
    }

    /// The store's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn pads(&self) -> PathBuf {
        self.root.join("pads")
    }

    pub(crate) fn pad(&self, name: &PadName) -> PathBuf {
        self.pads().join(name.as_str())
    }

    pub(crate) fn guests(&self) -> PathBuf {
        self.root.join("guests")
    }

    /// Sockets and locks, which mean nothing once their processes have gone.
    pub(crate) fn run(&self) -> PathBuf {
        self.root.join("run")
    }
}
