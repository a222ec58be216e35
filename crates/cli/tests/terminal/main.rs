//! The front end for people: the REPL, files of several cells, the spinner and shell completions.

mod files;
mod plain;
mod pty;
mod repl;
mod spinner;

use serde_json::Value;

/// One field of each report in some output, which has one a line.
fn each(output: &[u8], field: &str) -> Value {
    let reports = serde_json::Deserializer::from_slice(output).into_iter::<Value>();
    reports.map(|report| report.unwrap().pointer(field).cloned().unwrap_or_default()).collect()
}

/// Code that waits until a file named `go` is in the working directory.
const WAIT_FOR_GO: &str = "while (!fs.existsSync('go')) await new Promise((wake) => setTimeout(wake, 2));";

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = cellkeep_testkit::sandbox!();
    let script = r#"source <(cellkeep completions bash)
        offer() { COMP_WORDS=(cellkeep "$@"); COMP_CWORD=$#; _cellkeep cellkeep "${!#}" ""; echo "${COMPREPLY[@]}"; }
        offer rep; offer repl --ti"#;
    let output = sandbox.program("bash").args(["-c", script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "repl\n--timeout\n", "{output:?}");
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        let (code, script) = sandbox.said(&["completions", shell]);
        assert!(code == 0 && script.contains("timeout"), "{shell}");
    }
}
