//! Ops for the codecs area.

pub(crate) fn register(_: &mut cellkeep_guest::OpTable) {}
