#![doc = include_str!("../README.md")]

mod alarm;
mod ancestry;
mod family;
mod identity;
#[expect(unsafe_code, reason = "the standard library cannot give `posix_spawn` a session or descriptors")]
mod launch;
#[expect(unsafe_code, reason = "the allocator is set up through a C function")]
mod memory;
mod orphans;
#[expect(unsafe_code, reason = "passing descriptors to a child needs code between fork and exec")]
mod spawn;
mod tag;
mod tree;

pub use rustix::process::Signal;

pub use crate::alarm::{Alarm, has_hung_up, wait_until_readable};
pub use crate::family::Family;
pub use crate::identity::ProcessId;
pub use crate::launch::{Launch, Launched};
pub use crate::memory::{prefault_malloc, use_one_malloc_arena};
pub use crate::spawn::{Child, Reap, inherited};
pub use crate::tree::{KEEPER_NAME, TREE_VARIABLE, descendants, end_descendants, end_marked, hold_own_tree};
