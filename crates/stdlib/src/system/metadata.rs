//! What the system knows of a file, in the order that `js/internal/system/stats.js` reads it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use cellkeep_guest::OpValue;
use rustix::fs::{Timespec, Timestamps};

const NANOSECONDS: i128 = 1_000_000_000;

/// Numbers, with times in milliseconds. If `exact`, digits for `BigInt`, with times in nanoseconds.
pub(super) fn stats(file: &Metadata, exact: bool) -> OpValue {
    let [mode, uid, gid] = [file.mode(), file.uid(), file.gid()].map(u64::from);
    let counts =
        [file.dev(), mode, file.nlink(), uid, gid, file.rdev(), file.blksize(), file.ino(), file.size(), file.blocks()];
    let birth = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let times = [
        (file.atime(), file.atime_nsec()),
        (file.mtime(), file.mtime_nsec()),
        (file.ctime(), file.ctime_nsec()),
        (birth.as_secs() as i64, birth.subsec_nanos().into()),
    ];
    if exact {
        let times = times.map(|(seconds, rest)| i128::from(seconds) * NANOSECONDS + i128::from(rest));
        counts.map(i128::from).into_iter().chain(times).map(|number| number.to_string()).collect()
    } else {
        let times = times.map(|(seconds, rest)| seconds as f64 * 1e3 + rest as f64 / 1e6);
        counts.map(|count| count as f64).into_iter().chain(times).collect()
    }
}

/// A file's type, which is the top four bits of its mode.
pub(super) fn type_bits(mode: u32) -> u8 {
    (mode >> 12) as u8
}

/// From seconds. They are rounded to microseconds, beyond which a JavaScript number holds only noise.
pub(super) fn timestamps((accessed, modified): (f64, f64)) -> Timestamps {
    let time = |seconds: f64| {
        let micros = (seconds * 1e6).round() as i64;
        Timespec { tv_sec: micros.div_euclid(1_000_000), tv_nsec: micros.rem_euclid(1_000_000) * 1000 }
    };
    Timestamps { last_access: time(accessed), last_modification: time(modified) }
}

/// A user or group for `chown`, where -1 leaves it as it is.
pub(super) fn owner(id: i64) -> Option<u32> {
    id.try_into().ok()
}
