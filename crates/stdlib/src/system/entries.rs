//! System calls on paths. Each op takes the cell's directory, the path, and at most one value more.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{self as unix, DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use cellkeep_guest::Access::{self, Effect, Read};
use cellkeep_guest::{OpTable, OpValue, record};
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, RawDir, statat, utimensat};
use rustix::io::Errno;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use super::errno::system_error;
use super::metadata::{owner, stats, timestamps, type_bits};
use super::place::{Directory, Place};
use super::text_or_bytes;

/// How much of a folder's listing one system call may give.
const LISTING_BYTES: usize = 32 << 10;

pub(super) fn register(table: &mut OpTable) {
    on_path(table, "fs.stat", Read, |path, exact| Ok(stats(&fs::metadata(path)?, exact)));
    on_path(table, "fs.lstat", Read, |path, exact| Ok(stats(&fs::symlink_metadata(path)?, exact)));
    on_path(table, "fs.statfs", Read, |path, ()| statfs(path));
    on_path(table, "fs.access", Read, |path, mode| {
        Ok(rustix::fs::access(path, rustix::fs::Access::from_bits_truncate(mode))?)
    });
    on_path(table, "fs.scandir", Read, scandir);
    on_path(table, "fs.readlink", Read, |path, as_text| Ok(name(fs::read_link(path)?, as_text)));
    on_path(table, "fs.realpath", Read, |path, as_text| Ok(name(fs::canonicalize(path)?, as_text)));
    on_path(table, "fs.mkdir", Effect, |path, mode| fs::DirBuilder::new().mode(mode).create(path));
    on_path(table, "fs.rmdir", Effect, |path, ()| fs::remove_dir(path));
    on_path(table, "fs.unlink", Effect, |path, ()| fs::remove_file(path));
    on_path(table, "fs.chmod", Effect, |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)));
    on_path(table, "fs.chown", Effect, |path, (user, group)| unix::chown(path, owner(user), owner(group)));
    on_path(table, "fs.lchown", Effect, |path, (user, group)| unix::lchown(path, owner(user), owner(group)));
    on_path(table, "fs.utime", Effect, |path, times| Ok(utimensat(CWD, path, &timestamps(times), AtFlags::empty())?));
    on_path(table, "fs.lutime", Effect, |path, times| {
        Ok(utimensat(CWD, path, &timestamps(times), AtFlags::SYMLINK_NOFOLLOW)?)
    });
    on_two_paths(table, "fs.rename", |from, to, ()| fs::rename(from, to));
    on_two_paths(table, "fs.link", |from, to, ()| fs::hard_link(from, to));
    on_two_paths(table, "fs.copyfile", copy_file);

    // A link's target is text, which is not resolved.
    table.call("fs.symlink", Effect, |context, (directory, path, target): (Directory, ByteBuf, ByteBuf)| {
        let place = Place::new(context, &directory, path);
        unix::symlink(OsStr::from_bytes(&target), &place.full)
            .map_err(|error| system_error(error, "symlink", &[&String::from_utf8_lossy(&target), &place.shown()]))
    });
    // For the questions to which "it is not there" is a common answer, since an error costs far more.
    table.call("fs.typeOf", Read, |context, (directory, path, follow): (Directory, ByteBuf, bool)| {
        let path = Place::new(context, &directory, path).full;
        let found = if follow { fs::metadata(path) } else { fs::symlink_metadata(path) };
        Ok(found.map_or(0, |file| u32::from(type_bits(file.mode()))))
    });
    on_path(table, "fs.exists", Read, |path, ()| Ok(rustix::fs::access(path, rustix::fs::Access::EXISTS).is_ok()));
}

/// The system call that errors name is the last part of the op's name.
pub(super) fn syscall_of(op: &str) -> &str {
    op.trim_start_matches("fs.")
}

fn on_path<A: DeserializeOwned + 'static, R: Into<OpValue> + 'static>(
    table: &mut OpTable,
    op: &'static str,
    access: Access,
    call: fn(&Path, A) -> io::Result<R>,
) {
    table.call(op, access, move |context, (directory, path, argument): (Directory, ByteBuf, A)| {
        Place::new(context, &directory, path).attempt(syscall_of(op), |path| call(path, argument))
    });
}

fn on_two_paths<A: DeserializeOwned + 'static>(
    table: &mut OpTable,
    op: &'static str,
    call: fn(&Path, &Path, A) -> io::Result<()>,
) {
    table.call(op, Effect, move |context, (directory, from, to, argument): (Directory, ByteBuf, ByteBuf, A)| {
        let [from, to] = [from, to].map(|path| Place::new(context, &directory, path));
        call(&from.full, &to.full, argument)
            .map_err(|error| system_error(error, syscall_of(op), &[&from.shown(), &to.shown()]))
    });
}

fn name(path: PathBuf, as_text: bool) -> OpValue {
    text_or_bytes(path.into_os_string().into_vec(), as_text)
}

/// The names in byte order, and the type of each.
fn scandir(path: &Path, as_text: bool) -> io::Result<OpValue> {
    let folder = rustix::fs::open(path, OFlags::DIRECTORY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    let mut buffer = [MaybeUninit::uninit(); LISTING_BYTES];
    let (mut listing, mut entries) = (RawDir::new(&folder, &mut buffer), Vec::new());
    while let Some(entry) = listing.next().transpose()? {
        let name = entry.file_name().to_bytes();
        let mode = match entry.file_type() {
            _ if name == b"." || name == b".." => continue,
            // Not every file system lists types.
            FileType::Unknown => statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).map_or(0, |file| file.st_mode),
            known => known.as_raw_mode(),
        };
        // Most names differ in their first bytes, which compare faster as a number.
        let start = u128::from_be_bytes(std::array::from_fn(|index| name.get(index).copied().unwrap_or(0)));
        entries.push((start, name.to_vec(), type_bits(mode)));
    }
    entries.sort_unstable();
    let (names, types): (Vec<_>, Vec<u8>) =
        entries.into_iter().map(|(_, name, bits)| (text_or_bytes(name, as_text), bits)).unzip();
    Ok(record! { "names": OpValue::List(names), "types": types })
}

fn statfs(path: &Path) -> io::Result<OpValue> {
    let system = rustix::fs::statfs(path)?;
    Ok(record! {
        "type": system.f_type, "bsize": system.f_bsize, "blocks": system.f_blocks, "bfree": system.f_bfree,
        "bavail": system.f_bavail, "files": system.f_files, "ffree": system.f_ffree,
    })
}

/// Unlike [`fs::copy`], it never waits on a FIFO, and does not empty a file that is copied onto itself.
fn copy_file(from: &Path, to: &Path, exclusive: bool) -> io::Result<()> {
    let mut options = File::options();
    options.custom_flags(OFlags::NONBLOCK.bits() as i32);
    let mut source = options.clone().read(true).open(from)?;
    let original = source.metadata()?;
    if !original.is_file() && original.rdev() != fs::metadata("/dev/null")?.rdev() {
        return Err(if original.is_dir() { Errno::ISDIR } else { Errno::INVAL }.into());
    }
    let mut target = options.write(true).create(true).create_new(exclusive).mode(original.mode()).open(to)?;
    let existing = target.metadata()?;
    if (existing.dev(), existing.ino()) == (original.dev(), original.ino()) {
        return Ok(());
    }
    if existing.is_file() {
        target.set_len(0)?;
        target.set_permissions(original.permissions())?;
    }
    io::copy(&mut source, &mut target).map(drop)
}
