//! Making folders durably.

use std::io;
use std::path::Path;

use crate::{Disk, LogError};

fn parent_of(folder: &Path) -> Option<&Path> {
    folder.parent().map(|parent| if parent.as_os_str().is_empty() { Path::new(".") } else { parent })
}

/// Makes `folder` and its parents where they are missing, and makes the new names durable.
pub fn ensure_folder(disk: &dyn Disk, folder: &Path) -> io::Result<()> {
    let Some(parent) = parent_of(folder) else { return Ok(()) };
    match create_folder(disk, folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            ensure_folder(disk, parent)?;
            return ensure_folder(disk, folder);
        }
        // Whoever made it may have died before the sync.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        made => made?,
    }
    disk.sync_folder(parent)
}

/// First makes the parent's own name durable, since a failure or a death may have kept its maker from that.
/// So no folder is ever made inside one that a power cut could still take away.
fn create_folder(disk: &dyn Disk, folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem};
    match parent_of(folder).and_then(parent_of).map_or(Ok(()), |above| disk.sync_folder(above)) {
        // Nothing of ours was made in a folder that we cannot sync.
        Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | InvalidInput) => {}
        synced => synced?,
    }
    disk.create_folder(folder)
}

/// Starts the name of a folder that [`make_folder_atomically`] is filling, or that a crash left unfinished.
pub const DRAFT_PREFIX: &str = ".new-";

/// Fills a folder under a hidden name and then renames it, so that it is whole or absent after any
/// crash. `fill` must make what it writes durable. It fails if `folder` is there and not empty.
pub fn make_folder_atomically<E: From<LogError>>(
    disk: &dyn Disk,
    folder: &Path,
    fill: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<(), E> {
    let parent = parent_of(folder).unwrap_or(folder);
    let draft = parent.join(format!("{DRAFT_PREFIX}{:016x}", fastrand::u64(..)));
    let made = match create_folder(disk, &draft) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => ensure_folder(disk, &draft),
        made => made,
    };
    made.map_err(LogError::at(&draft))?;
    let filled = fill(&draft).and_then(|()| Ok(disk.rename(&draft, folder).map_err(LogError::at(folder))?));
    filled.inspect_err(|_| drop(disk.remove(&draft)))?;
    Ok(disk.sync_folder(parent).map_err(LogError::at(parent))?)
}
