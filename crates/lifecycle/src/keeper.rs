//! The entry point of a keeper process.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use cellkeep_process::{KEEPER_NAME, use_one_malloc_arena};

use crate::{Executables, Home, job, pad};

/// Becomes a keeper, or a job's reaper, if this process was started as one, and then gives its exit code.
pub fn run_keeper_if_asked() -> Option<ExitCode> {
    let ran = match std::env::args_os().next()?.to_str()? {
        KEEPER_NAME => run(),
        job::REAPER_NAME => job::reap(),
        _ => return None,
    };
    // A keeper has no stderr. Its clients see the connection close, and say so.
    Some(if ran.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run() -> io::Result<()> {
    // Its client's directory may be on a disk that someone wants to unmount.
    std::env::set_current_dir("/")?;
    // A limit on file size must be an error like a full disk, and not a death. Unlike ignoring it, this is not inherited.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match &arguments[..] {
        [kind, name, keeper, guest] if kind == pad::KIND => {
            use_one_malloc_arena();
            let executables = Executables { keeper: PathBuf::from(keeper), guest: PathBuf::from(guest) };
            let name = name.to_string_lossy().parse().map_err(io::Error::other)?;
            pad::keep(Home::new(&Home::default_root()?, executables)?, name)
        }
        [kind, id] if kind == job::KIND => {
            job::keep(&Home::from_environment()?, &id.to_string_lossy().parse().map_err(io::Error::other)?)
        }
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}
