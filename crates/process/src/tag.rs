//! A mark that a process cannot shed by accident.
//!
//! A daemon leaves its parent, its group and its session, and may clear or overwrite its environment.
//! It keeps its resource limits. So a tag is a value of the limit on file locks, which Linux does not enforce.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Resource, Rlimit, getrlimit};

use crate::TREE_VARIABLE;
use crate::spawn::set_limit;

/// The low bits count the tags of one tree. The rest are a hash of the tree's mark.
const SERIAL_BITS: u32 = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(u64);

impl Tag {
    /// Gives a new tag to the command's process, and so to all that descends from it.
    pub(crate) fn attach(command: &mut Command) -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        let mark = std::env::var(TREE_VARIABLE).unwrap_or_else(|_| std::process::id().to_string());
        let serial = ISSUED.fetch_add(1, Ordering::Relaxed) % (1 << SERIAL_BITS);
        let maximum = getrlimit(Resource::Locks).maximum;
        let tag = (tree_bits(&mark) << SERIAL_BITS | serial) % maximum.unwrap_or(u64::MAX).max(1);
        set_limit(command, Resource::Locks, Rlimit { current: Some(tag), maximum });
        Self(tag)
    }

    pub(crate) fn of(pid: u32) -> Option<Self> {
        let limits = fs::read_to_string(format!("/proc/{pid}/limits")).ok()?;
        limits.split_once("Max file locks")?.1.split_whitespace().next()?.parse().ok().map(Self)
    }

    /// Whether the process that attached it had that [`TREE_VARIABLE`].
    pub(crate) fn is_from(self, mark: &str) -> bool {
        self.0 >> SERIAL_BITS == tree_bits(mark)
    }
}

/// The top of an FNV-1a hash, which stays the same from release to release.
fn tree_bits(mark: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    // The last step spreads the mark's last byte into the top.
    step(mark.bytes().fold(0xcbf2_9ce4_8422_2325, step), 0) >> SERIAL_BITS
}
