//! `cargo xtask gather`: writes the linker scripts that put each executable's start-up code in one place.
//!
//! Linux maps 64 KiB of an executable around each page that a process touches. A first cell runs a
//! twentieth of the code, but scattered, that much brings in more than a third.

mod functions;
mod tracing;

use std::fs;

use cellkeep_testkit::Sandbox;

use self::functions::Functions;
use crate::workspace;

const EXECUTABLES: [&str; 2] = ["cellkeep", "cellkeep-guest"];

/// What every pad does comes first, and then what most do.
const WORK: &str = r#"
    echo '{"jsonrpc": "2.0", "id": 1, "method": "exec", "params": {"code": "let n = 0", "stream": true}}' | cellkeep rpc
    cellkeep stop
    cellkeep exec 'n === undefined ? 0 : n + 1'
    cellkeep status --json
    cellkeep exec 'const double = (row: { id: number }) => [row.id * 2, `row ${row.id}`]'
    cellkeep exec 'for (const id of [1, 2]) if (id > n) console.log(double({ id }))'
    cellkeep stop
"#;

pub(crate) fn run() -> bool {
    let mut executables = EXECUTABLES.map(|name| (name, Functions::from_map(&link_with_map(name))));
    let sandbox = Sandbox::new(&workspace::target().join("release/cellkeep"));
    // A store's first cell also boots a guest, which no later one does.
    sandbox.ok("0");
    assert!(sandbox.run(&["rm"]).status.success());
    tracing::trace(sandbox.program("sh").args(["-e"]), WORK, &mut executables);

    for (name, functions) in executables {
        let (path, patterns) = (workspace::root().join(format!("crates/cli/link/{name}.ld")), functions.patterns());
        let list = patterns.join("\n");
        let script = format!("SECTIONS {{ .text.gathered : {{\n{list}\n}} }} INSERT BEFORE .text;");
        fs::write(&path, format!("/* Written by `cargo xtask gather`. */\n{script}\n")).unwrap();
        println!("{}: {} patterns", path.display(), patterns.len());
    }
    true
}

/// Builds a release executable, and gives the linker's map of it.
fn link_with_map(name: &str) -> String {
    // Cargo links again only for a new argument.
    let map = workspace::target().join(format!("{name}-{}.map", std::process::id()));
    let mut cargo = workspace::cargo();
    cargo.args(["rustc", "--release", "--package", "cellkeep", "--bin", name, "--"]);
    assert!(cargo.arg(format!("-Clink-arg=-Wl,-Map={}", map.display())).status().unwrap().success());
    fs::read_to_string(&map).and_then(|text| fs::remove_file(&map).map(|()| text)).unwrap()
}
