//! History, forks, and a store that stays small.

use std::fs;

use cellkeep_testkit::{Sandbox, run_cases, sandbox, until};
use serde_json::{Value, json};

const NOISE: &str = "Float64Array.from({ length: 1e6 }, Math.random)";

fn keeping(variable: &str, value: &str) -> Sandbox {
    let mut sandbox = sandbox!();
    sandbox.environment.insert(variable.into(), value.into());
    sandbox
}

fn pad_bytes(sandbox: &Sandbox) -> u64 {
    sandbox.json(&["ls"])[0]["bytes"].as_u64().unwrap()
}

fn kept_cells(sandbox: &Sandbox) -> Vec<u64> {
    sandbox.json(&["history"]).as_array().unwrap().iter().map(|entry| entry["cell"].as_u64().unwrap()).collect()
}

#[test]
fn history_cases() {
    run_cases("tests/cases/history.toml".as_ref(), || sandbox!());
}

#[test]
fn history_shows_each_cell_and_where_it_started_from() {
    let sandbox = sandbox!();
    sandbox.ok("let n = 1");
    sandbox.cell("throw 2", &[]);
    sandbox.run(&["rewind", "1"]);
    sandbox.ok("n");
    let summary = |entry: &Value| json!([entry["cell"], entry["status"], entry["code"], entry["parent"]]);
    let history: Value = sandbox.json(&["history"]).as_array().unwrap().iter().map(summary).collect();
    assert_eq!(history, json!([[1, "ok", "let n = 1", 0], [2, "error", "throw 2", 1], [3, "ok", "n", 1]]));
}

#[test]
fn an_expired_cell_says_so_and_its_id_never_runs_again() {
    let mut sandbox = keeping("CELLKEEP_HISTORY_CELLS", "3");
    let first = "var runs = (runs ?? 0) + 1; console.log('early'); let open; new Promise(r => open = r).then(() => console.log('late')); 0";
    sandbox.cell(first, &["--id", "once"]);
    // The setting stays with the pad.
    sandbox.crash(&[]);
    sandbox.environment.clear();
    (0..8).for_each(|_| drop(sandbox.ok(&format!("var noise = {NOISE}"))));
    assert_eq!(kept_cells(&sandbox), [7, 8, 9]);
    sandbox.run(&["stop"]);
    for arguments in [
        &["wait", "1"][..],
        &["output", "1"],
        &["rewind", "6"],
        &["fork", "f", "--at", "6"],
        &["exec", "--id", "once", first],
    ] {
        let (exit, said) = sandbox.said(arguments);
        assert!(exit == 2 && said.contains("expired") && said.contains("cell 7"), "{arguments:?}: {said}");
    }
    assert_eq!(sandbox.ok("open(); runs"), "1");
    assert_eq!(sandbox.said(&["output", "1"]), (0, "late\n".into()));
}

#[test]
fn a_pad_shrinks_once_what_it_dropped_has_expired_and_its_fork_stays_whole() {
    let sandbox = keeping("CELLKEEP_HISTORY_CELLS", "4");
    sandbox.ok(&format!(
        "let big = [{NOISE}, {NOISE}]; const kept = 'small'; for (let i = 0; i < 7e3; i++) console.log('x'.repeat(999))"
    ));
    let sum = sandbox.ok("big[1].reduce((a, b) => a + b)");
    sandbox.run(&["fork", "zz"]);
    assert!(pad_bytes(&sandbox) > 10 << 20);
    sandbox.ok("big = null; console.log('later')");
    (0..12).for_each(|_| drop(sandbox.ok("1")));
    until("the pad shrinks", || pad_bytes(&sandbox) < 2 << 20);
    sandbox.crash(&[]);
    assert_eq!(sandbox.ok("kept"), "'small'");
    assert_eq!(sandbox.cell("big[1].reduce((a, b) => a + b)", &["-p", "zz"])["result"], sum);
    assert_eq!(sandbox.said(&["check"]), (0, "pads: 2, jobs: 0; all is whole\n".into()));
}

#[test]
fn a_woken_guest_still_gets_old_pages_after_they_were_packed() {
    let sandbox = keeping("CELLKEEP_HISTORY_CELLS", "1");
    let sum = sandbox
        .ok(&format!("let big = [{NOISE}, {NOISE}]; const cold = {NOISE}.slice(0, 1e5); cold.reduce((a, b) => a + b)"));
    sandbox.crash(&[]);
    sandbox.ok("big = null");
    (0..8).for_each(|_| drop(sandbox.ok("1")));
    until("the pad shrinks", || pad_bytes(&sandbox) < 3 << 20);
    assert_eq!(sandbox.ok("cold.reduce((a, b) => a + b)"), sum);
}

#[test]
fn history_over_its_budget_expires_oldest_first() {
    let sandbox = keeping("CELLKEEP_HISTORY_BUDGET", "20MiB");
    (0..7).for_each(|_| drop(sandbox.ok(&format!("var noise = {NOISE}"))));
    until("the history fits", || kept_cells(&sandbox) == [5, 6, 7] && pad_bytes(&sandbox) < 30 << 20);
    assert_eq!(sandbox.json(&["ls"])[0]["budget_bytes"], 20 << 20);
    assert_eq!(sandbox.said(&["rewind", "5"]).0, 0);
    assert_eq!(sandbox.ok("noise.every(n => n < 1)"), "true");
}

#[test]
fn check_names_damage_and_the_newest_whole_cell() {
    let sandbox = sandbox!();
    sandbox.ok("console.log('marker'.repeat(9))");
    sandbox.ok("const noise = Float64Array.from({ length: 1e5 }, Math.random)");
    sandbox.crash(&[]);
    assert_eq!(sandbox.said(&["check"]).0, 0);
    let files = Sandbox::files(&sandbox.home.join("pads"));
    for (file, at) in [
        (files.iter().find(|file| file.ends_with("output/00000001.log")).unwrap(), Some(120)),
        (&files[files.len() - 1], None),
    ] {
        let mut bytes = fs::read(file).unwrap();
        let at = at.unwrap_or(bytes.len() / 2);
        bytes[at] ^= 1;
        fs::write(file, bytes).unwrap();
    }
    let (exit, said) = sandbox.said(&["check"]);
    assert!(
        exit == 2
            && ["damaged", "rewind 1", "state after cell 2", "output of cell 1"].iter().all(|part| said.contains(part)),
        "{said}"
    );
    assert_eq!(sandbox.processes(), []);
}

#[test]
fn a_guest_that_dies_at_every_wake_names_a_cell_to_rewind_to() {
    let sandbox = sandbox!();
    sandbox.ok("const early = 1");
    sandbox.ok("sh`sleep 1000`.catch(() => new Array(4e9).join('')); 0");
    sandbox.crash(&[]);
    let notice = || sandbox.cell("early", &["--timeout", "50ms"])["notice"].as_str().unwrap().to_owned();
    assert!(!notice().contains("rewind"));
    assert!(notice().contains("cellkeep rewind 1"));
    sandbox.run(&["rewind", "1"]);
    assert_eq!(sandbox.ok("early"), "1");
}

#[test]
fn prune_removes_only_old_sleeping_pads_and_ended_jobs() {
    let sandbox = sandbox!();
    ["awake", "asleep"].iter().for_each(|pad| drop(sandbox.cell("1", &["-p", pad])));
    sandbox.run(&["stop", "-p", "asleep"]);
    sandbox.run(&["job", "start", "--id", "running", "--", "cat"]);
    sandbox.run(&["job", "start", "--id", "ended", "--", "echo", "hi"]);
    sandbox.run(&["job", "wait", "ended"]);
    assert_eq!(sandbox.json(&["check"]), json!({ "pads": 2, "jobs": 2, "problems": [] }));
    assert_eq!(sandbox.json(&["prune", "--older-than", "1h"])["pads"], json!([]));
    assert_eq!(sandbox.json(&["prune", "--older-than", "0s", "--dry-run"])["pads"], json!(["asleep"]));
    assert_eq!(sandbox.json(&["ls"]).as_array().unwrap().len(), 2);
    assert_eq!(sandbox.said(&["prune", "--older-than", "0s"]), (0, "removed pad asleep\nremoved job ended\n".into()));
    assert_eq!(sandbox.json(&["ls"]).as_array().unwrap().len(), 1);
}

#[test]
fn deleting_a_crashed_pad_ends_what_it_had_started() {
    for deletion in [&["rm"][..], &["prune", "--older-than", "0s"]] {
        let sandbox = sandbox!();
        sandbox.ok("void require('node:child_process').spawn('sleep', ['600'])");
        sandbox.crash(&[]);
        assert_eq!(sandbox.processes().len(), 1);
        assert!(sandbox.run(deletion).status.success());
        assert_eq!(sandbox.processes(), []);
    }
}
