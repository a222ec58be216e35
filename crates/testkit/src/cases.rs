//! Behaviour cases: TOML files in which each key is a list of steps against one fresh store.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::{Sandbox, run_all};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    /// A cell, with `flags`. It must end `ok`, or with `status`, or with the `error` named.
    run: Option<String>,
    flags: Vec<String>,
    status: Option<String>,
    error: Option<String>,
    /// Text that the error's message must hold.
    message: Option<String>,
    line: Option<u32>,
    /// `""` stands for none.
    result: Option<String>,
    stdout: Option<String>,
    stderr: Option<String>,
    saved: Option<bool>,
    /// Text that the notice must hold, or `""` for no notice.
    notice: Option<String>,
    /// A command, which must end with `exit` and print `says`.
    cli: Option<Vec<String>>,
    exit: i32,
    says: String,
    /// A shell line, which must succeed.
    shell: Option<String>,
    /// SIGKILL for the keeper and the guest.
    crash: bool,
}

/// Runs every case in a file, each in a sandbox of its own.
pub fn run_cases(file: &Path, sandbox: impl Fn() -> Sandbox) {
    let cases: BTreeMap<String, Vec<Step>> = toml::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    run_all(cases, |steps| {
        let sandbox = sandbox();
        steps.iter().for_each(|step| play(&sandbox, step));
    });
}

fn words(list: &[String]) -> Vec<&str> {
    list.iter().map(String::as_str).collect()
}

fn play(sandbox: &Sandbox, step: &Step) {
    if let Some(code) = &step.run {
        check_report(&sandbox.cell(code, &words(&step.flags)), step, code);
    } else if let Some(arguments) = &step.cli {
        let (exit, said) = sandbox.said(&words(arguments));
        assert!(exit == step.exit && said.contains(&step.says), "{arguments:?} exited {exit}: {said}");
    } else if let Some(line) = &step.shell {
        let output = sandbox.program("sh").args(["-c", line]).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    } else {
        assert!(step.crash, "{step:?} does nothing");
        sandbox.crash(&words(&step.flags));
    }
}

fn check_report(report: &Value, step: &Step, code: &str) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let is = |wanted: &Option<String>, value| wanted.as_ref().is_none_or(|wanted| *wanted == text(value));
    let holds = |wanted: &Option<String>, value: &Value| {
        wanted
            .as_ref()
            .is_none_or(|wanted| if wanted.is_empty() { value.is_null() } else { text(value).contains(wanted) })
    };
    let status = step.status.as_deref().unwrap_or(if step.error.is_some() { "error" } else { "ok" });
    let error = &report["error"];
    let checks = [
        ("status", report["status"] == status),
        ("error", is(&step.error, &error["name"])),
        ("message", holds(&step.message, &error["message"])),
        ("line", step.line.is_none_or(|line| error["line"] == line)),
        ("result", is(&step.result, &report["result"])),
        ("stdout", is(&step.stdout, &report["stdout"])),
        ("stderr", is(&step.stderr, &report["stderr"])),
        ("saved", step.saved.is_none_or(|saved| report["saved"] == saved)),
        ("notice", holds(&step.notice, &report["notice"])),
    ];
    for (field, is_right) in checks {
        assert!(is_right, "wrong {field} for `{code}`: {:.3000}", format!("{report:#}"));
    }
}
