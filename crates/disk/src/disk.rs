//! The boundary that all stored bytes cross.

use std::fmt::Debug;
use std::io;
use std::path::Path;
use std::sync::Arc;

/// A file system that promises two things only: [`DiskFile::sync`] makes a file's earlier writes
/// durable, and [`Disk::sync_folder`] does the same for the names in a folder.
pub trait Disk: Debug + Send + Sync {
    /// Makes a file that only its owner can read. Fails if the name is taken.
    fn create(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>>;
    /// Opens a file for reading.
    fn open(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>>;
    /// Opens a file for reading and writing.
    fn open_writable(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>>;
    /// Makes a folder that only its owner can enter. Fails if the name is taken.
    fn create_folder(&self, path: &Path) -> io::Result<()>;
    /// The names in a folder, in no set order.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;
    /// Makes the folder's names durable.
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;
    /// Gives a file a second name.
    fn link(&self, existing: &Path, new: &Path) -> io::Result<()>;
    /// Renames a file or folder inside one folder, atomically.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Removes a file, or a folder with all that it holds.
    fn remove(&self, path: &Path) -> io::Result<()>;
}

/// An open file on a [`Disk`].
pub trait DiskFile: Debug + Send + Sync {
    /// The length in bytes.
    fn size(&self) -> io::Result<u64>;
    /// Fills `buffer` from `offset`, and returns the count, which is short only at the file's end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
    /// Writes all of `bytes` at `offset`.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    /// Cuts the file to `size` bytes.
    fn truncate(&self, size: u64) -> io::Result<()>;
    /// Makes earlier writes durable. After a failure, they may never be.
    fn sync(&self) -> io::Result<()>;
}
