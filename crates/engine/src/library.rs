//! The store's copies of guest executables, each with the booted heap that its pads start from.
//!
//! A checkpoint is valid only for the executable that wrote it, so a copy stays for as long as some
//! pad's folder holds a file named `guest-<build>`.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cellkeep_disk::{Disk, LogError, RealDisk, ensure_folder, make_folder_atomically};
use cellkeep_snapshot::StoreReader;
use twox_hash::XxHash3_128;

use crate::head_start::{EarlyGuest, HeadStart};
use crate::journal::state_folder;
use crate::{Engine, EngineError, GuestBuild, GuestConnection, GuestLauncher, launch_executable};

const EXECUTABLE: &str = "cellkeep-guest";
const BASE_IMAGE: &str = "base";
pub(crate) const MARKER_PREFIX: &str = "guest-";

/// Linux caches a file in pieces as large as its writes, and maps a whole piece into a process that
/// touches any of it. So small writes keep a guest from mapping megabytes that it never uses.
const COPY_BYTES: usize = 16 << 10;

/// Remembers each executable's hash under its inode and times, since hashing one takes longer than a wake.
const KNOWN_FILES: &str = ".known";

/// A folder of guests, which launches them.
#[derive(Debug, Clone)]
pub struct GuestLibrary {
    folder: PathBuf,
    /// This release's executable, outside the store.
    source: PathBuf,
    current: GuestBuild,
    environment: Vec<(String, String)>,
    early: EarlyGuest,
}

fn hash_file(file: &mut impl io::Read) -> io::Result<GuestBuild> {
    let (mut hasher, mut buffer) = (XxHash3_128::new(), vec![0; 64 << 10]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.write(&buffer[..count]);
    }
    Ok(GuestBuild(format!("{:032x}", hasher.finish_128())))
}

fn remove_if_there(path: &Path) -> Result<(), LogError> {
    match RealDisk.remove(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(LogError::at(path)(error)),
        _ => Ok(()),
    }
}

impl GuestLibrary {
    /// The library in `folder`, which gives new pads the guest at `executable`.
    pub fn new(folder: &Path, executable: &Path) -> Result<Self, EngineError> {
        let known = folder.join(KNOWN_FILES);
        if !known.exists() {
            ensure_folder(&RealDisk, &known).map_err(LogError::at(&known))?;
        }
        let mut library = Self {
            folder: folder.to_owned(),
            source: executable.to_owned(),
            current: GuestBuild::default(),
            environment: Vec::new(),
            early: EarlyGuest::default(),
        };
        library.current = library.identify(executable).map_err(LogError::at(executable))?;
        Ok(library)
    }

    /// The same library, whose guests have those variables in their environment.
    #[must_use]
    pub fn with_environment(self, environment: Vec<(String, String)>) -> Self {
        Self { environment, ..self }
    }

    /// Starts a guest now for the pad in `folder`, which is about to be made or opened to run a cell.
    /// It does nothing if the pad has another guest, or the library has yet to copy this one.
    pub fn give_head_start(&self, folder: &Path) -> Option<HeadStart> {
        let is_for_current = self.marker_in(folder).exists() || !folder.exists();
        let (executable, environment) = (self.executable(&self.current), self.environment.clone());
        (is_for_current && self.has_whole_copy(&self.current))
            .then(|| self.early.start(move || Ok(launch_executable(&executable, &environment)?)))
    }

    /// Keeps the current guest for as long as the pad in `folder` needs it, so that the pad may move to it.
    pub fn keep_for(&self, folder: &Path) -> Result<(), EngineError> {
        let _lock = lock(&self.folder, File::lock_shared)?;
        let marker = self.marker_in(folder);
        let made = if marker.exists() { Ok(()) } else { RealDisk.create(&marker).map(drop) };
        Ok(made.and_then(|()| RealDisk.sync_folder(folder)).map_err(LogError::at(&marker))?)
    }

    /// Makes an empty pad in `folder`, which shares the current guest's booted heap.
    pub fn create_pad(&self, folder: &Path) -> Result<(), EngineError> {
        let lock = lock(&self.folder, File::lock_shared)?;
        let base = self.base_image().or_else(|_| {
            lock.unlock().and_then(|()| lock.lock()).map_err(LogError::at(&self.folder))?;
            self.base_image().or_else(|_| self.install().and_then(|()| Ok(self.base_image()?)))
        })?;
        make_folder_atomically(&RealDisk, folder, |draft| {
            // Making the state's folder syncs this name too.
            let marker = self.marker_in(draft);
            RealDisk.create(&marker).map_err(LogError::at(&marker))?;
            Ok::<_, EngineError>(base.fork(&state_folder(draft))?)
        })?;
        drop(lock);
        Ok(())
    }

    /// Deletes each guest in the library at `folder` that no pad in `pads` needs.
    pub fn remove_unused(folder: &Path, pads: &Path) -> Result<(), EngineError> {
        let _lock = lock(folder, File::lock)?;
        let list = |folder: &Path| RealDisk.list(folder).map_err(LogError::at(folder));
        let mut needed = BTreeSet::from([KNOWN_FILES.to_owned()]);
        for pad in list(pads)?.into_iter().filter(|name| !name.starts_with('.')) {
            match list(&pads.join(pad)) {
                Ok(names) => {
                    needed.extend(names.iter().filter_map(|name| Some(name.strip_prefix(MARKER_PREFIX)?.to_owned())))
                }
                Err(LogError::Io { cause, .. })
                    if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                Err(error) => return Err(error.into()),
            }
        }
        for name in list(folder)?.into_iter().filter(|name| !needed.contains(name)) {
            remove_if_there(&folder.join(name))?;
        }
        Ok(())
    }

    /// Lets go of the guests that the pad in `folder` has been upgraded from, except those in `needed`.
    pub(crate) fn release_for(disk: &dyn Disk, folder: &Path, needed: &BTreeSet<GuestBuild>) -> io::Result<()> {
        let is_stale = |name: &String| {
            name.strip_prefix(MARKER_PREFIX).is_some_and(|build| !needed.contains(&GuestBuild(build.to_owned())))
        };
        disk.list(folder)?.into_iter().filter(is_stale).try_for_each(|name| disk.remove(&folder.join(name)))
    }

    /// Keeps every guest in the library at `folder` from being deleted until the result is dropped,
    /// for the sake of a new pad that is not yet under its name.
    pub fn hold(folder: &Path) -> Result<File, EngineError> {
        Ok(lock(folder, File::lock_shared)?)
    }

    /// Verifies the copy of a guest in the library at `folder`.
    pub fn check(folder: &Path, build: &GuestBuild) -> Result<(), EngineError> {
        let path = folder.join(&build.0).join(EXECUTABLE);
        let is_whole = File::open(&path).and_then(|mut file| hash_file(&mut file)).is_ok_and(|found| found == *build);
        if is_whole { Ok(()) } else { Err(EngineError::Damaged(format!("{} is damaged or missing", path.display()))) }
    }

    fn marker_in(&self, pad: &Path) -> PathBuf {
        pad.join(format!("{MARKER_PREFIX}{}", self.current))
    }

    fn executable(&self, build: &GuestBuild) -> PathBuf {
        self.folder.join(&build.0).join(EXECUTABLE)
    }

    fn base_image(&self) -> Result<StoreReader, LogError> {
        let folder = state_folder(&self.folder.join(&self.current.0).join(BASE_IMAGE));
        fs::metadata(&folder).map_err(LogError::at(&folder))?;
        let base = StoreReader::open(Arc::new(RealDisk), &folder)?;
        base.verify()?.current.map_or(Ok(base), Err)
    }

    fn install(&self) -> Result<(), EngineError> {
        if !self.has_whole_copy(&self.current) {
            self.copy_current()?;
        }
        let base = self.folder.join(&self.current.0).join(BASE_IMAGE);
        remove_if_there(&base)?;
        make_folder_atomically(&RealDisk, &base, |draft| Engine::create(Arc::new(RealDisk), draft, self))
    }

    fn copy_current(&self) -> Result<(), EngineError> {
        let bytes = fs::read(&self.source).map_err(LogError::at(&self.source))?;
        if hash_file(&mut &bytes[..])? != self.current {
            return Err(EngineError::Refused(format!("{} has just changed; try again", self.source.display())));
        }
        let (folder, target) = (self.folder.join(&self.current.0), self.executable(&self.current));
        let draft = folder.join(format!(".new-{}", std::process::id()));
        let copy = || {
            ensure_folder(&RealDisk, &folder)?;
            let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o700).open(&draft)?;
            bytes.chunks(COPY_BYTES).try_for_each(|piece| file.write_all(piece))?;
            file.sync_all()?;
            drop(file);
            RealDisk.rename(&draft, &target)?;
            RealDisk.sync_folder(&folder)
        };
        Ok(copy().inspect_err(|_| drop(remove_if_there(&draft))).map_err(LogError::at(&target))?)
    }

    fn has_whole_copy(&self, build: &GuestBuild) -> bool {
        self.identify(&self.executable(build)).is_ok_and(|found| found == *build)
    }

    fn identify(&self, executable: &Path) -> io::Result<GuestBuild> {
        let mut file = File::open(executable)?;
        let stat = file.metadata()?;
        let key =
            format!("{:x}-{:x}-{:x}-{:x}.{:x}", stat.dev(), stat.ino(), stat.size(), stat.ctime(), stat.ctime_nsec());
        let memo = self.folder.join(KNOWN_FILES).join(key);
        if let Ok(build) = fs::read_link(&memo) {
            return Ok(GuestBuild(build.to_string_lossy().into_owned()));
        }
        let build = hash_file(&mut file)?;
        // Without the memo, the next call only hashes again.
        let _ = std::os::unix::fs::symlink(&build.0, memo);
        Ok(build)
    }
}

/// Shared to use the library's guests, and exclusive to add or delete one.
fn lock(folder: &Path, how: fn(&File) -> io::Result<()>) -> Result<File, LogError> {
    File::open(folder).and_then(|file| how(&file).map(|()| file)).map_err(LogError::at(folder))
}

impl GuestLauncher for GuestLibrary {
    fn current(&self) -> GuestBuild {
        self.current.clone()
    }

    fn launch(&self, build: &GuestBuild) -> Result<GuestConnection, EngineError> {
        if *build == self.current
            && let Some(early) = self.early.take()
        {
            return Ok(early);
        }
        let executable = self.executable(build);
        if !self.has_whole_copy(build) {
            if *build != self.current {
                let message =
                    format!("{} is damaged or missing, and only that build can open this pad", executable.display());
                return Err(EngineError::Damaged(message));
            }
            self.copy_current()?;
        }
        Ok(launch_executable(&executable, &self.environment).map_err(LogError::at(&executable))?)
    }
}
