//! Failed system calls, worded as Node words them.

use std::io;

use cellkeep_guest::{Access, OpError, OpTable, OpValue, record};
use rustix::io::Errno;

const KNOWN: &[(Errno, &str, &str)] = &[
    (Errno::TOOBIG, "E2BIG", "argument list too long"),
    (Errno::ACCESS, "EACCES", "permission denied"),
    (Errno::ADDRINUSE, "EADDRINUSE", "address already in use"),
    (Errno::ADDRNOTAVAIL, "EADDRNOTAVAIL", "address not available"),
    (Errno::AFNOSUPPORT, "EAFNOSUPPORT", "address family not supported"),
    (Errno::AGAIN, "EAGAIN", "resource temporarily unavailable"),
    (Errno::ALREADY, "EALREADY", "connection already in progress"),
    (Errno::BADF, "EBADF", "bad file descriptor"),
    (Errno::BUSY, "EBUSY", "resource busy or locked"),
    (Errno::CANCELED, "ECANCELED", "operation canceled"),
    (Errno::CONNABORTED, "ECONNABORTED", "software caused connection abort"),
    (Errno::CONNREFUSED, "ECONNREFUSED", "connection refused"),
    (Errno::CONNRESET, "ECONNRESET", "connection reset by peer"),
    (Errno::DESTADDRREQ, "EDESTADDRREQ", "destination address required"),
    (Errno::EXIST, "EEXIST", "file already exists"),
    (Errno::FAULT, "EFAULT", "bad address in system call argument"),
    (Errno::FBIG, "EFBIG", "file too large"),
    (Errno::HOSTUNREACH, "EHOSTUNREACH", "host is unreachable"),
    (Errno::INTR, "EINTR", "interrupted system call"),
    (Errno::INVAL, "EINVAL", "invalid argument"),
    (Errno::IO, "EIO", "i/o error"),
    (Errno::ISCONN, "EISCONN", "socket is already connected"),
    (Errno::ISDIR, "EISDIR", "illegal operation on a directory"),
    (Errno::LOOP, "ELOOP", "too many symbolic links encountered"),
    (Errno::MFILE, "EMFILE", "too many open files"),
    (Errno::MSGSIZE, "EMSGSIZE", "message too long"),
    (Errno::NAMETOOLONG, "ENAMETOOLONG", "name too long"),
    (Errno::NETDOWN, "ENETDOWN", "network is down"),
    (Errno::NETUNREACH, "ENETUNREACH", "network is unreachable"),
    (Errno::NFILE, "ENFILE", "file table overflow"),
    (Errno::NOBUFS, "ENOBUFS", "no buffer space available"),
    (Errno::NODEV, "ENODEV", "no such device"),
    (Errno::NOENT, "ENOENT", "no such file or directory"),
    (Errno::NOMEM, "ENOMEM", "not enough memory"),
    (Errno::NONET, "ENONET", "machine is not on the network"),
    (Errno::NOPROTOOPT, "ENOPROTOOPT", "protocol not available"),
    (Errno::NOSPC, "ENOSPC", "no space left on device"),
    (Errno::NOSYS, "ENOSYS", "function not implemented"),
    (Errno::NOTCONN, "ENOTCONN", "socket is not connected"),
    (Errno::NOTDIR, "ENOTDIR", "not a directory"),
    (Errno::NOTEMPTY, "ENOTEMPTY", "directory not empty"),
    (Errno::NOTSOCK, "ENOTSOCK", "socket operation on non-socket"),
    (Errno::NOTSUP, "ENOTSUP", "operation not supported on socket"),
    (Errno::OVERFLOW, "EOVERFLOW", "value too large for defined data type"),
    (Errno::PERM, "EPERM", "operation not permitted"),
    (Errno::PIPE, "EPIPE", "broken pipe"),
    (Errno::PROTO, "EPROTO", "protocol error"),
    (Errno::PROTONOSUPPORT, "EPROTONOSUPPORT", "protocol not supported"),
    (Errno::PROTOTYPE, "EPROTOTYPE", "protocol wrong type for socket"),
    (Errno::RANGE, "ERANGE", "result too large"),
    (Errno::ROFS, "EROFS", "read-only file system"),
    (Errno::SHUTDOWN, "ESHUTDOWN", "cannot send after transport endpoint shutdown"),
    (Errno::SPIPE, "ESPIPE", "invalid seek"),
    (Errno::SRCH, "ESRCH", "no such process"),
    (Errno::TIMEDOUT, "ETIMEDOUT", "connection timed out"),
    (Errno::TXTBSY, "ETXTBSY", "text file is busy"),
    (Errno::XDEV, "EXDEV", "cross-device link not permitted"),
    (Errno::NXIO, "ENXIO", "no such device or address"),
    (Errno::MLINK, "EMLINK", "too many links"),
    (Errno::HOSTDOWN, "EHOSTDOWN", "host is down"),
    (Errno::REMOTEIO, "EREMOTEIO", "remote I/O error"),
    (Errno::NOTTY, "ENOTTY", "inappropriate ioctl for device"),
    (Errno::ILSEQ, "EILSEQ", "illegal byte sequence"),
    (Errno::SOCKTNOSUPPORT, "ESOCKTNOSUPPORT", "socket type not supported"),
    (Errno::NODATA, "ENODATA", "no data available"),
    (Errno::UNATCH, "EUNATCH", "protocol driver not attached"),
    (Errno::NOEXEC, "ENOEXEC", "exec format error"),
    (Errno::CHILD, "ECHILD", "no child processes"),
    (Errno::DQUOT, "EDQUOT", "disk quota exceeded"),
    (Errno::STALE, "ESTALE", "stale file handle"),
];

/// An error such as `ENOENT: no such file or directory, open 'a'`. `paths` are its `path` and `dest`.
pub(super) fn system_error(error: impl Into<io::Error>, syscall: &str, paths: &[&str]) -> OpError {
    let error = error.into();
    let errno = Errno::from_io_error(&error).unwrap_or(Errno::INVAL);
    let known = KNOWN.iter().find(|(known, ..)| *known == errno);
    let (code, meaning) = known.map_or_else(|| ("UNKNOWN", error.to_string()), |&(_, code, text)| (code, text.into()));
    let quoted: Vec<_> = paths.iter().map(|path| format!(" '{path}'")).collect();
    let error = OpError::new(format_args!("{code}: {meaning}, {syscall}{}", quoted.join(" ->")))
        .with("errno", -errno.raw_os_error())
        .with("code", code)
        .with("syscall", syscall);
    ["path", "dest"].into_iter().zip(paths).fold(error, |error, (name, &path)| error.with(name, path))
}

pub(super) fn register(table: &mut OpTable) {
    table.call("os.errorMeanings", Access::Pure, |_, ()| {
        let described = KNOWN.iter().map(
            |&(errno, code, meaning)| record! { "errno": -errno.raw_os_error(), "code": code, "meaning": meaning },
        );
        Ok(described.collect::<OpValue>())
    });
    table.call("os.errorNumbers", Access::Pure, |_, ()| {
        Ok(OpValue::Record(KNOWN.iter().map(|&(errno, code, _)| (code.into(), errno.raw_os_error().into())).collect()))
    });
}
