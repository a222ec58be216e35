//! The pads in a store.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use cellkeep_disk::{Disk, LogError, RealDisk};
use cellkeep_engine::{CellNumber, PadSummary, Retention};
use serde::{Deserialize, Serialize};

use super::{PadClient, PadState};
use crate::{ClientError, Home, PadName};

/// One line of `cellkeep ls`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PadListing {
    /// Its name.
    pub name: PadName,
    /// Whether it has processes.
    pub state: PadState,
    /// Its latest cell.
    pub cell: Option<CellNumber>,
    /// What its files take on disk, with each shared file counted by its share.
    pub bytes: u64,
    /// How many cells of history it keeps.
    pub history_cells: u64,
    /// What that history may take, beyond its latest state.
    pub budget_bytes: u64,
    /// When it was last written to, in milliseconds since 1970.
    pub modified_ms: u64,
    /// Why it cannot be read.
    pub problem: Option<String>,
}

/// The bytes below `path`, and the latest time at which one of its own files was written.
pub(super) fn measure(path: &Path) -> (u64, u64) {
    // A file that goes while it is being counted takes no room.
    let Ok(stat) = path.symlink_metadata() else { return (0, 0) };
    if !stat.is_dir() {
        let modified_ms = (stat.mtime() * 1000 + stat.mtime_nsec() / 1_000_000) as u64;
        return (stat.blocks() * 512 / stat.nlink().max(1), modified_ms);
    }
    let parts = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| measure(&entry.path()));
    parts.fold((0, 0), |(bytes, latest), (more, modified)| (bytes + more, latest.max(modified)))
}

impl Home {
    pub(crate) fn pad_names(&self) -> Result<Vec<PadName>, ClientError> {
        let mut names: Vec<PadName> = match RealDisk.list(&self.pads()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            names => {
                names.map_err(LogError::at(&self.pads()))?.into_iter().filter_map(|name| name.try_into().ok()).collect()
            }
        };
        names.sort();
        Ok(names)
    }

    /// Every pad, by name. This starts nothing.
    pub fn list_pads(&self) -> Result<Vec<PadListing>, ClientError> {
        let listing = |name: PadName| {
            let (bytes, modified_ms) = measure(&self.pad(&name));
            let (state, cell, problem) = match PadClient::new(self.clone(), name.clone()).status() {
                Ok(status) => (status.state, status.cell, None),
                Err(ClientError::NoSuchPad(_)) => return None,
                Err(error) => (PadState::Asleep, None, Some(error.to_string())),
            };
            let summary = PadSummary::read(Arc::new(RealDisk), &self.pad(&name));
            let Retention { cells: history_cells, budget_bytes } =
                summary.map(|summary| summary.retention).unwrap_or_default();
            Some(PadListing { history_cells, budget_bytes, name, state, cell, bytes, modified_ms, problem })
        };
        Ok(self.pad_names()?.into_iter().filter_map(listing).collect())
    }
}
