#![doc = include_str!("../README.md")]

mod compile;
mod handles;
#[expect(unsafe_code, reason = "the heap is raw memory at a fixed address")]
mod heap;
mod host;
mod link;
mod modules;
mod natives;
mod ops;
mod orders;
mod portable;
#[expect(unsafe_code, reason = "this wraps a C library")]
mod quickjs;
mod scripts;
mod session;
mod startup;
mod tasks;

pub use cellkeep_protocol::{Caller, CellNumber, HostRequest, Image};

pub use crate::handles::HandleId;
pub use crate::ops::{Access, OpContext, OpError, OpResult, OpTable, OpValue, Operation, Ops};
pub use crate::startup::main;
