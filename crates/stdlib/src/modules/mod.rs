//! Ops for the modules area.

pub(crate) fn register(_: &mut cellkeep_guest::OpTable) {}
