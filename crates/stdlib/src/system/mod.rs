//! Ops for files, processes and the machine.

mod process;

pub(crate) fn register(table: &mut cellkeep_guest::OpTable) {
    process::register(table);
}
