//! Running the TypeScript in this folder and in `examples/`, with what `scripts/test` has installed.

use std::path::{Path, PathBuf};
use std::process::Command;

use cellkeep_testkit::Sandbox;

/// A path from the repository's root.
pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub(crate) fn node(sandbox: &Sandbox, script: &str) -> Command {
    let loader = repository("node_modules/tsx/dist/loader.mjs");
    assert!(loader.exists(), "run `npm ci` first, or `scripts/test`, which does");
    let mut command = sandbox.program("node");
    command.arg("--import").arg(loader).arg(repository(script));
    command
}

/// What a program prints, which must end well.
#[track_caller]
pub(crate) fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{}\n{stdout}{stderr}", output.status);
    stdout
}
