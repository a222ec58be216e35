//! Ops for files, processes and the machine.

mod children;
mod entries;
mod errno;
mod files;
mod metadata;
mod os;
mod pipes;
mod place;
mod process;
mod watch;

pub(crate) fn register(table: &mut cellkeep_guest::OpTable) {
    children::register(table);
    entries::register(table);
    errno::register(table);
    files::register(table);
    os::register(table);
    process::register(table);
    watch::register(table);
    process::raise_file_limit();
}

fn text(bytes: impl Into<Vec<u8>>) -> String {
    String::from_utf8(bytes.into()).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Bytes for JavaScript, which decodes any encoding but UTF-8 itself.
fn text_or_bytes(bytes: Vec<u8>, as_text: bool) -> cellkeep_guest::OpValue {
    if as_text { text(bytes).into() } else { bytes.into() }
}
