//! Ops for the Web APIs.

mod http;
mod text;
mod url;

pub(crate) fn register(table: &mut cellkeep_guest::OpTable) {
    http::register(table);
    text::register(table);
    url::register(table);
}
