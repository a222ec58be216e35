//! The programs in `examples/`.

#[expect(dead_code, reason = "its `main` is not called here")]
#[path = "../../../examples/rust/main.rs"]
mod rust;
mod sdk;

use cellkeep_lifecycle::{Executables, Home};
use cellkeep_testkit::sandbox;

use crate::sdk::{node, printed, repository};

#[test]
fn python() {
    let sandbox = sandbox!();
    let output = printed(sandbox.program("python3").arg(repository("examples/python/main.py")));
    assert_eq!(output, "prices: [ 250, 400 ]\ntotal: 650\n");
}

#[test]
fn typescript() {
    let sandbox = sandbox!();
    assert_eq!(printed(&mut node(&sandbox, "examples/typescript/main.mts")), "status: cancelled\ntotal: 650\n");
}

#[test]
fn rust() {
    let sandbox = sandbox!();
    let home = Home::new(&sandbox.home, Executables::in_folder(sandbox.executable.parent().unwrap())).unwrap();
    assert_eq!(rust::total(home).unwrap(), "650");
}

#[test]
fn pi() {
    let sandbox = sandbox!();
    assert_eq!(printed(&mut node(&sandbox, "crates/cli/tests/sdk/pi.mts")), "done\n");
}
