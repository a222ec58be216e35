#![doc = include_str!("../README.md")]

mod disk;
mod error;
mod folders;
mod log;
mod real;
mod simulated;

pub use crate::disk::{Disk, DiskFile};
pub use crate::error::{Damage, LogError};
pub use crate::folders::{DRAFT_PREFIX, ensure_folder, make_folder_atomically};
pub use crate::log::{Format, Log, LogReader, Position, Record, TornTail};
pub use crate::real::RealDisk;
pub use crate::simulated::SimulatedDisk;
