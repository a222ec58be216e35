//! Ops for the Web APIs.

mod text;
mod url;

pub(crate) fn register(table: &mut cellkeep_guest::OpTable) {
    text::register(table);
    url::register(table);
}
