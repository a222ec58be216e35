//! Ops for the basics area.

pub(crate) fn register(_: &mut cellkeep_guest::OpTable) {}
