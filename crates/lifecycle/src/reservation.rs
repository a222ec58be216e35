//! Keeping two agents off one pad.

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;

use crate::{Home, PadName};

/// A pad that this process has spoken for, until this is dropped or the process dies.
/// It binds only those who ask for one too.
#[derive(Debug)]
pub struct Reservation {
    _lock: File,
}

impl Home {
    /// Reserves a pad, whether or not it exists yet. `None` means that another holds it.
    pub fn reserve(&self, pad: &PadName) -> io::Result<Option<Reservation>> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.run())?;
        let lock = File::create(self.run().join(format!("reserved-{pad}")))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Reservation { _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
