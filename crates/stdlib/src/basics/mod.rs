//! Ops for `Buffer` and `util`.

mod buffer;

pub(crate) fn register(table: &mut cellkeep_guest::OpTable) {
    buffer::register(table);
}
