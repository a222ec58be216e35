//! Open files. JavaScript holds handles, so no number that a cell makes up reaches a descriptor of ours.
//!
//! Nothing here blocks on another process. An op that would gives `undefined`, and JavaScript then
//! calls the op that waits.

use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileExt, FileTypeExt, PermissionsExt, fchown};
use std::sync::Arc;
use std::time::Duration;

use cellkeep_guest::{Access, HandleId, OpContext, OpError, OpResult, OpTable, OpValue};
use rustix::fs::{Mode, OFlags, fcntl_getfl, fcntl_setfl};
use rustix::io::Errno;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;
use tokio::net::unix::pipe::Receiver;
use tokio::sync::watch;

use super::entries::syscall_of;
use super::errno::system_error;
use super::metadata::{owner, stats, timestamps};
use super::pipes::{read_some, register_waiting, write_all};
use super::place::{Directory, Place};
use super::text_or_bytes;

/// The largest file that is read whole, as in Node.
const MOST_BYTES: u64 = (1 << 31) - 1;

/// The system does not say when a FIFO gets a reader, so a writer tries again this often.
const FIFO_RETRY: Duration = Duration::from_millis(5);

/// The flags with which every file is opened.
const ALWAYS: OFlags = OFlags::CLOEXEC.union(OFlags::NONBLOCK).union(OFlags::NOCTTY);

#[derive(Debug)]
pub(super) struct OpenFile {
    file: Arc<File>,
    /// Whether reading and writing wait for another process.
    is_pipe: bool,
    /// Dropped as the file is closed, which ends what waits on it.
    open: watch::Sender<()>,
}

impl AsFd for OpenFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl OpenFile {
    /// The descriptor must not block.
    pub(super) fn pipe(descriptor: OwnedFd) -> Self {
        Self::new(descriptor.into(), true)
    }

    fn new(file: File, is_pipe: bool) -> Self {
        Self { file: Arc::new(file), is_pipe, open: watch::Sender::new(()) }
    }

    /// A descriptor for a child, which expects it to block.
    pub(super) fn share(&self) -> io::Result<OwnedFd> {
        let flags = fcntl_getfl(&*self.file)?;
        let shared = if self.is_pipe {
            // A duplicate would share its flags with ours.
            rustix::fs::open(
                format!("/proc/self/fd/{}", self.file.as_raw_fd()),
                flags | OFlags::CLOEXEC,
                Mode::empty(),
            )?
        } else {
            self.file.try_clone()?.into()
        };
        fcntl_setfl(&shared, flags - OFlags::NONBLOCK)?;
        Ok(shared)
    }

    /// Work on the file as a pipe, which fails if the file is closed meanwhile.
    fn wait<T, F, W>(&self, syscall: &'static str, work: W) -> impl Future<Output = OpResult<T>> + use<T, F, W>
    where
        F: Future<Output = io::Result<T>>,
        W: FnOnce(OwnedFd) -> F,
    {
        let (file, mut open) = (Arc::downgrade(&self.file), self.open.subscribe());
        let outcome = async move {
            // Tokio watches a descriptor only once, and several operations may wait on this one.
            let pipe = file.upgrade().ok_or(Errno::BADF)?.try_clone()?.into();
            tokio::select! {
                outcome = work(pipe) => outcome,
                _ = open.changed() => Err(Errno::BADF.into()),
            }
        };
        async move { outcome.await.map_err(|error: io::Error| system_error(error, syscall, &[])) }
    }
}

pub(super) fn register(table: &mut OpTable) {
    table.call("fs.openToRead", Access::Read, |context, (directory, path, flags): (Directory, ByteBuf, u32)| {
        let changing = OFlags::ACCMODE | OFlags::CREATE | OFlags::TRUNC;
        open(context, (directory, path, flags & !changing.bits(), 0))
    });
    table.call("fs.open", Access::Effect, open);
    // A regular file's contents, which need no handle, or else the handle from which to read them.
    table.call("fs.readWhole", Access::Read, |context, (directory, path, as_text): (Directory, ByteBuf, bool)| {
        let place = Place::new(context, &directory, path);
        let file = File::from(place.attempt("open", |path| Ok(rustix::fs::open(path, ALWAYS, Mode::empty())?))?);
        match read_to_end(&file, as_text)? {
            OpValue::Undefined => place.attempt("open", |_| keep_open(context, &place, file, true)),
            contents => Ok(contents),
        }
    });
    table.call("fs.close", Access::Pure, |context, (id,)| find(context, id, "close").map(|_| _ = context.close(id)));

    on_file(table, "fs.fstat", Access::Read, |open, exact| Ok(stats(&open.file.metadata()?, exact)));
    on_file(table, "fs.read", Access::Read, read);
    on_file(table, "fs.write", Access::Effect, write);
    on_file(table, "fs.fsync", Access::Effect, |open, ()| open.file.sync_all());
    on_file(table, "fs.fdatasync", Access::Effect, |open, ()| open.file.sync_data());
    on_file(table, "fs.ftruncate", Access::Effect, |open, length| open.file.set_len(length));
    on_file(table, "fs.fchmod", Access::Effect, |open, mode| open.file.set_permissions(Permissions::from_mode(mode)));
    on_file(table, "fs.fchown", Access::Effect, |open, (user, group)| fchown(&*open.file, owner(user), owner(group)));
    on_file(table, "fs.futime", Access::Effect, |open, times| {
        Ok(rustix::fs::futimens(&*open.file, &timestamps(times))?)
    });
    on_file(table, "fs.isatty", Access::Read, |open, ()| Ok(open.file.is_terminal()));
    table.call("fs.readToEnd", Access::Read, |context, (id, as_text)| {
        read_to_end(&find(context, id, "read")?.file, as_text)
    });

    // These need no description, since their file has one.
    register_waiting(table, ["fs.readPipe", "fs.readPipeSync"], |context, (id, most): (HandleId, usize)| {
        let work = move |pipe| async move { read_some(&mut Receiver::from_owned_fd_unchecked(pipe)?, most).await };
        Ok((String::new(), find(context, id, "read")?.wait("read", work)))
    });
    register_waiting(table, ["fs.writePipe", "fs.writePipeSync"], |context, (id, bytes): (HandleId, ByteBuf)| {
        let work = |pipe| async move { write_all(pipe, &bytes).await };
        Ok((String::new(), find(context, id, "write")?.wait("write", work)))
    });
    register_waiting(table, ["fs.awaitReader", "fs.awaitReaderSync"], |_, (path,): (String,)| {
        let pause = async {
            tokio::time::sleep(FIFO_RETRY).await;
            Ok(())
        };
        Ok((format!("wait for a reader of {path}"), pause))
    });
}

pub(super) fn find(context: &OpContext<'_>, id: HandleId, syscall: &str) -> OpResult<Arc<OpenFile>> {
    context.resource(id).map_err(|lost| {
        OpError::new(format_args!("EBADF: bad file descriptor, {syscall}: {lost}"))
            .with("errno", -Errno::BADF.raw_os_error())
            .with("code", "EBADF")
            .with("syscall", syscall)
    })
}

fn on_file<A: DeserializeOwned + 'static, R: Into<OpValue> + 'static>(
    table: &mut OpTable,
    op: &'static str,
    access: Access,
    call: fn(&OpenFile, A) -> io::Result<R>,
) {
    let syscall = syscall_of(op);
    table.call(op, access, move |context, (id, argument): (HandleId, A)| {
        call(&*find(context, id, syscall)?, argument).map_err(|error| system_error(error, syscall, &[]))
    });
}

fn open(context: &OpContext<'_>, (directory, path, flags, mode): (Directory, ByteBuf, u32, u32)) -> OpResult<OpValue> {
    let (place, flags) = (Place::new(context, &directory, path), OFlags::from_bits_retain(flags));
    let may_wait = !flags.contains(OFlags::NONBLOCK);
    place.attempt("open", |path| {
        let file = match rustix::fs::open(path, flags | ALWAYS, Mode::from_raw_mode(mode)) {
            Err(Errno::NXIO) if may_wait && fs::metadata(path)?.file_type().is_fifo() => return Ok(OpValue::Undefined),
            opened => File::from(opened?),
        };
        keep_open(context, &place, file, may_wait)
    })
}

fn keep_open(context: &OpContext<'_>, place: &Place, file: File, may_wait: bool) -> io::Result<OpValue> {
    let kind = file.metadata()?.file_type();
    let is_pipe = may_wait && (kind.is_fifo() || kind.is_char_device() && file.is_terminal());
    Ok(context.open(format!("file {}", place.shown()), OpenFile::new(file, is_pipe)).into())
}

fn read(open: &OpenFile, (length, position): (usize, Option<u64>)) -> io::Result<OpValue> {
    if open.is_pipe && position.is_none() {
        return Ok(OpValue::Undefined);
    }
    let mut bytes = vec![0; length];
    let count = match position {
        Some(position) => open.file.read_at(&mut bytes, position)?,
        None => (&*open.file).read(&mut bytes)?,
    };
    bytes.truncate(count);
    Ok(bytes.into())
}

fn write(open: &OpenFile, (bytes, position): (ByteBuf, Option<u64>)) -> io::Result<OpValue> {
    match position {
        Some(position) => open.file.write_all_at(&bytes, position)?,
        None if open.is_pipe => return Ok(OpValue::Undefined),
        None => (&*open.file).write_all(&bytes)?,
    }
    Ok(bytes.len().into())
}

/// The rest of a regular file. Any other may have no end, so JavaScript reads it in parts, under its memory limit.
fn read_to_end(file: &File, as_text: bool) -> OpResult<OpValue> {
    let failed = |error| system_error(error, "read", &[]);
    let metadata = file.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Ok(OpValue::Undefined);
    }
    if metadata.len() > MOST_BYTES {
        let message = format!("File size ({}) is greater than 2 GiB", metadata.len());
        return Err(OpError::of_kind("RangeError", message).with("code", "ERR_FS_FILE_TOO_LARGE"));
    }
    // Stopping at the size saves a read that would give nothing. Files in `/proc` claim to be empty.
    let most = if metadata.len() == 0 { MOST_BYTES } else { metadata.len() };
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(most).read_to_end(&mut bytes).map_err(failed)?;
    Ok(text_or_bytes(bytes, as_text))
}
