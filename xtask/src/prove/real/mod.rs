//! Proofs with real processes and files.

mod damage;
mod heap;
mod jobs;
mod kills;
mod launcher;
mod ledger;
mod points;
mod programs;
mod victims;

use cellkeep_testkit::Sandbox;

pub(super) use self::damage::damage_store;
pub(super) use self::heap::audit_heap;
pub(super) use self::jobs::kill_jobs;
pub(super) use self::kills::kill_pads;
pub(super) use self::launcher::BuiltGuest;
pub(super) use self::ledger::{Entry, Ledger};
pub(super) use self::points::fault_points;
pub(crate) use self::programs::FEATURES;
pub(super) use self::programs::transparency;

/// Runs `cellkeep`, which must succeed.
#[track_caller]
fn succeed(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let (code, said) = sandbox.said(arguments);
    assert_eq!(code, 0, "{arguments:?}: {said}");
    said
}
