#![doc = include_str!("../README.md")]

mod disk;
mod error;
mod log;
mod real;
mod simulated;

pub use crate::disk::{Disk, DiskFile, ensure_folder};
pub use crate::error::{Damage, LogError};
pub use crate::log::{Format, Log, LogReader, Position, Record, TornTail};
pub use crate::real::RealDisk;
pub use crate::simulated::SimulatedDisk;
