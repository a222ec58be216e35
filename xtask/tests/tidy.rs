//! House rules: the direction of dependencies, and where `unsafe` may stand.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// Each crate may depend only on those before it.
const LAYERS: [&str; 12] = [
    "faults",
    "process",
    "protocol",
    "transform",
    "disk",
    "spool",
    "snapshot",
    "guest",
    "stdlib",
    "engine",
    "lifecycle",
    "cli",
];

/// The crates that may bring in QuickJS or oxc.
const KNOW_JAVASCRIPT: [&str; 4] = ["transform", "guest", "stdlib", "cli"];

const MAY_BE_UNSAFE: [&str; 5] = [
    "crates/guest/src/heap/",
    "crates/guest/src/quickjs/",
    "crates/process/src/launch.rs",
    "crates/process/src/memory.rs",
    "crates/process/src/spawn.rs",
];

fn output(program: &str, arguments: &[&str]) -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let output = Command::new(program).args(arguments).current_dir(root).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn dependencies_point_one_way() {
    let metadata: Value =
        serde_json::from_str(&output(env!("CARGO"), &["metadata", "--no-deps", "--format-version=1"])).unwrap();
    for (index, layer) in LAYERS.iter().enumerate() {
        let name = if *layer == "cli" { "cellkeep".to_owned() } else { format!("cellkeep-{layer}") };
        let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == *name).unwrap();
        let dependencies =
            package["dependencies"].as_array().unwrap().iter().filter(|dependency| dependency["kind"].is_null());
        for dependency in dependencies.map(|dependency| dependency["name"].as_str().unwrap()) {
            let ours = dependency.strip_prefix("cellkeep-");
            assert!(ours.is_none_or(|ours| LAYERS[..index].contains(&ours)), "{name} depends on {dependency}");
            let brings_javascript = ours.is_some_and(|ours| KNOW_JAVASCRIPT.contains(&ours))
                || dependency.starts_with("oxc")
                || dependency.starts_with("rquickjs");
            assert!(!brings_javascript || KNOW_JAVASCRIPT.contains(layer), "{name} depends on {dependency}");
        }
    }
}

#[test]
fn unsafe_code_stays_in_its_modules() {
    let found = output("grep", &["-rlE", "--include=*.rs", r"\bunsafe (\{|fn|impl|extern)", "crates"]);
    let strays: BTreeSet<_> =
        found.lines().filter(|file| !MAY_BE_UNSAFE.iter().any(|place| file.starts_with(place))).collect();
    assert!(strays.is_empty(), "{strays:?}");
}
