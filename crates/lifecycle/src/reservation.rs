//! Keeping two agents off one pad.

use std::fs::{File, TryLockError};
use std::io;

use cellkeep_disk::{RealDisk, ensure_folder};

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
        // This may be what makes the store, whose name must then be durable.
        ensure_folder(&RealDisk, &self.run())?;
        let lock = File::create(self.run().join(format!("reserved-{pad}")))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Reservation { _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
