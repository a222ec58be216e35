//! Scenarios: `NAME.ts`, cut into cells at `// %%` lines, and `NAME.out`, which Node 22 prints for the whole file.

use std::fs;
use std::path::Path;

use crate::{Sandbox, run_all};

/// Runs every scenario in a folder, with SIGKILL after each cell.
pub fn run_scenarios(folder: &Path, sandbox: impl Fn() -> Sandbox) {
    let files =
        Sandbox::files(folder).into_iter().filter(|path| path.extension().is_some_and(|extension| extension == "ts"));
    run_all(files.map(|path| (path.file_stem().unwrap().to_string_lossy().into_owned(), path)), |path| {
        let (sandbox, mut printed) = (sandbox(), String::new());
        for code in fs::read_to_string(path).unwrap().split("\n// %%\n") {
            let report = sandbox.cell(code, &[]);
            assert!(report["status"] == "ok" && report["saved"] == true, "{}: {report:#}", path.display());
            printed += report["stdout"].as_str().unwrap();
            sandbox.crash(&[]);
        }
        let wanted = fs::read_to_string(path.with_extension("out")).unwrap();
        let [ours, nodes] = [&printed, &wanted].map(|text| text.split_inclusive('\n').chain(["(the end)"]));
        let difference = ours.zip(nodes).find(|(ours, nodes)| ours != nodes);
        assert!(printed == wanted, "{}: ours and Node's first differ at {difference:#?}", path.display());
    });
}
