//! Files and child processes, and that no ending leaves a process, a zombie or a descriptor behind.

use std::fs;
use std::time::Duration;

use cellkeep_process::{ProcessId, descendants};
use cellkeep_testkit::{Sandbox, run_cases, run_scenarios, sandbox, until};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

/// Starts a process in each way of hiding one, writes their pids to the file `$1`, and goes on as a fourth.
const TREE: &str = r#"
(trap '' TERM; exec sleep 600) & plain=$!
daemon=$(setsid sleep 600 >/dev/null 2>&1 & echo $!)
disguised=$(env -i setsid sleep 600 >/dev/null 2>&1 & echo $!)
echo $$ $plain $daemon $disguised > $1.part && mv $1.part $1
exec sleep 600
"#;

fn sandbox_with_tree() -> Sandbox {
    let sandbox = sandbox!();
    fs::write(sandbox.path("tree.sh"), TREE).unwrap();
    sandbox
}

/// Waits until that tree has been started.
fn tree(sandbox: &Sandbox, name: &str) -> Vec<ProcessId> {
    until("the tree is up", || sandbox.path(name).exists());
    let pids = fs::read_to_string(sandbox.path(name)).unwrap();
    let tree: Vec<_> = pids.split_whitespace().map(|pid| ProcessId::of(pid.parse().unwrap()).unwrap()).collect();
    let is_asleep = |process: &ProcessId| fs::read(format!("/proc/{}/comm", process.pid)).unwrap() == b"sleep\n";
    until("each has detached itself", || tree.iter().all(is_asleep));
    assert_eq!(tree.len(), 4);
    tree
}

fn detach(sandbox: &Sandbox, code: &str) -> String {
    sandbox.cell(code, &["--detach"])["cell"].to_string()
}

fn alive(processes: &[ProcessId]) -> usize {
    processes.iter().filter(|process| process.is_alive()).count()
}

fn guest(sandbox: &Sandbox) -> ProcessId {
    Sandbox::process(&sandbox.json(&["status"]), "guest_pid")
}

fn descriptors(process: ProcessId) -> usize {
    fs::read_dir(format!("/proc/{}/fd", process.pid)).unwrap().count()
}

#[test]
fn cases() {
    run_cases("tests/cases/system.toml".as_ref(), || sandbox!());
}

#[test]
fn scenarios() {
    run_scenarios("tests/scenarios/system".as_ref(), || sandbox!());
}

#[test]
fn cancelling_ends_the_cells_trees_and_no_others() {
    let sandbox = sandbox_with_tree();
    sandbox.ok("const { execSync, spawn } = require('child_process'); await sh`sh tree.sh earlier &`");
    let (earlier, guest) = (tree(&sandbox, "earlier"), guest(&sandbox));
    let open = descriptors(guest);
    let cells = [
        "await sh`sh tree.sh TREE`",
        "await sh`sh tree.sh TREE &`; fs.openSync('tree.sh'); for (;;);",
        "execSync('sh tree.sh TREE')",
        "const child = spawn('sh', ['tree.sh', 'TREE'], { env: {}, detached: true }); for await (const _ of child.stdout);",
    ];
    for (index, code) in cells.iter().enumerate() {
        let name = format!("tree{index}");
        let cell = detach(&sandbox, &code.replace("TREE", &name));
        let started = tree(&sandbox, &name);
        sandbox.run(&["cancel"]);
        let report = sandbox.json(&["wait", &cell]);
        assert_eq!((&report["status"], &report["saved"]), (&json!("cancelled"), &json!(true)), "{code}");
        assert_eq!((alive(&started), alive(&earlier)), (0, 4), "{code}");
        until("no zombie or descriptor is left", || descendants(guest).len() == 4 && descriptors(guest) == open);
    }
    assert_eq!(sandbox.json(&["status"])["handles"].as_array().unwrap().len(), 1);
}

#[test]
fn every_kind_of_time_out_ends_the_whole_tree() {
    let sandbox = sandbox_with_tree();
    let hung = "sh tree.sh pids & until test -e pids; do :; done; echo up; wait";
    let cells = [
        (format!("await sh`{hung}`"), "500ms", Value::Null),
        (format!("Object.values(await sh({{ timeout: 500 }})`{hung}`).join()"), "60s", json!(r"',SIGTERM,up\n,,true'")),
        (format!("(await sh({{ timeout: 500 }})`trap '' TERM; {hung}`).signal"), "60s", json!("'SIGKILL'")),
        (
            format!("await sh({{ signal: AbortSignal.timeout(500) }})`{hung}`.catch((e) => e.name)"),
            "60s",
            json!("'AbortError'"),
        ),
        (
            format!("require('child_process').spawnSync('sh', ['-c', '{hung}'], {{ timeout: 500 }}).error.code"),
            "60s",
            json!("'ETIMEDOUT'"),
        ),
    ];
    for (code, limit, result) in cells {
        let report = sandbox.cell(&code, &["--timeout", limit]);
        assert_eq!((&report["result"], &report["saved"]), (&result, &json!(true)), "{report:#}");
        let guest = guest(&sandbox);
        until("nothing is left, not even a zombie", || descendants(guest).is_empty());
        assert_eq!(sandbox.json(&["status"])["handles"], json!([]));
        let _ = fs::remove_file(sandbox.path("pids"));
    }
}

#[test]
fn a_cancel_and_a_crash_spare_a_keeper_that_the_cell_started() {
    let sandbox = sandbox_with_tree();
    let cell = detach(&sandbox, "await sh`cellkeep exec -p inner 1; sh tree.sh pids`");
    tree(&sandbox, "pids");
    let inner = sandbox.json(&["status", "-p", "inner"]);
    let inner = ["keeper_pid", "guest_pid"].map(|field| Sandbox::process(&inner, field));
    sandbox.run(&["cancel"]);
    assert_eq!(sandbox.json(&["wait", &cell])["status"], "cancelled");
    assert_eq!(alive(&inner), 2);
    sandbox.ok("await sh`cellkeep exec -p other 1`");
    let other = sandbox.json(&["status", "-p", "other"]);
    sandbox.run(&["stop", "-p", "inner"]);
    until("the keeper is reaped", || ProcessId::of(inner[0].pid).is_err());
    sandbox.crash(&[]);
    sandbox.ok("1");
    assert_eq!(sandbox.json(&["status", "-p", "other"]), other);
}

#[test]
fn a_background_process_is_a_handle_until_it_ends() {
    let sandbox = sandbox_with_tree();
    sandbox.ok("await sh`sh tree.sh ${'pids'} &`");
    let (started, guest) = (tree(&sandbox, "pids"), guest(&sandbox));
    let handles = sandbox.json(&["status"])["handles"].clone();
    assert!(handles[0].as_str().unwrap().ends_with(": sh tree.sh … & (cell 1)"), "{handles}");
    Sandbox::kill(&started[..3]);
    sandbox.ok("await sh`true`");
    assert_eq!(sandbox.json(&["status"])["handles"], handles);
    Sandbox::kill(&started);
    until("all are reaped", || descendants(guest).is_empty() && sandbox.json(&["status"])["handles"] == json!([]));
}

#[test]
fn children_do_not_outlive_their_pad_and_are_named_when_it_wakes() {
    for victims in [&[][..], &["keeper_pid"], &["guest_pid"], &["keeper_pid", "guest_pid"]] {
        let sandbox = sandbox_with_tree();
        sandbox.ok("const running = sh('sh', ['tree.sh', 'pids']), child = require('child_process').spawn('cat');
            const heard = []; child.on('error', (error) => heard.push(error.code)).on('close', () => heard.push('close')); 0");
        let (started, status) = (tree(&sandbox, "pids"), sandbox.json(&["status"]));
        let guest = Sandbox::process(&status, "guest_pid");
        if victims.is_empty() {
            sandbox.run(&["stop"]);
        }
        Sandbox::kill(&victims.iter().map(|field| Sandbox::process(&status, field)).collect::<Vec<_>>());
        assert!(guest.wait_for_exit(PATIENCE));
        let code = "const code = await running.catch((error) => error.code); await new Promise(setImmediate); [code, ...heard].join()";
        let report = sandbox.cell(code, &[]);
        assert_eq!(report["result"], "'ERR_HANDLE_LOST,ERR_HANDLE_LOST,close'", "{victims:?}: {report:#}");
        assert!(report["notice"].as_str().unwrap().contains("sh tree.sh pids") && report["stderr"] == "", "{report:#}");
        assert_eq!(alive(&started), 0, "{victims:?}");
    }
}
