//! The caller's environment and directory. They stay in Rust, so only what a cell reads reaches the heap.

use cellkeep_guest::{Access, OpError, OpTable, OpValue};

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(crate) fn register(table: &mut OpTable) {
    table.call("process.variable", Access::Pure, |context, (name,): (String,)| {
        Ok(context.caller().variable(&name).map(text))
    });
    table.call("process.variableNames", Access::Pure, |context, ()| {
        Ok(context.caller().variables().map(|(name, _)| text(name)).collect::<OpValue>())
    });
    table
        .call("process.directory", Access::Pure, |context, ()| Ok(text(context.caller().directory.as_encoded_bytes())));
    table.call("process.findDirectory", Access::Read, |_, (from, to): (String, String)| {
        let found = std::path::Path::new(&from).join(&to).join(".").canonicalize();
        found
            .map(|path| text(path.as_os_str().as_encoded_bytes()))
            .map_err(|error| OpError::new(format_args!("chdir {to}: {error}")))
    });
}
