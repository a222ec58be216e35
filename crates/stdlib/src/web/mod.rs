//! Ops for the web area.

pub(crate) fn register(_: &mut cellkeep_guest::OpTable) {}
