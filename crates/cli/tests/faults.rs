//! A bad cell costs that cell, and the caller is told what happened.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use cellkeep_process::Signal;
use cellkeep_testkit::{Running, Sandbox, run_cases, sandbox, until};
use serde_json::{Value, json};

const FOR_EVER: &str = "await new Promise(resolve => setTimeout(resolve, 1e9))";

/// Starts a cell, and returns once it has printed its first line.
fn started(sandbox: &Sandbox, code: &str) -> Running {
    let mut client = sandbox.start(&["exec", &format!("console.log('started'); {code}")]);
    assert_eq!(client.line(), "started");
    client
}

fn process(sandbox: &Sandbox, field: &str) -> cellkeep_process::ProcessId {
    Sandbox::process(&sandbox.json(&["status"]), field)
}

#[track_caller]
fn assert_notice(report: &Value, part: &str) {
    assert!(
        report["notice"].as_str().is_some_and(|notice| notice.starts_with("[scratchpad]") && notice.contains(part)),
        "{report:#}"
    );
}

#[test]
fn limit_cases() {
    run_cases("tests/cases/limits.toml".as_ref(), || sandbox!());
}

#[test]
fn fault_cases() {
    run_cases("tests/cases/faults.toml".as_ref(), || sandbox!());
}

#[test]
fn task_cases() {
    run_cases("tests/cases/tasks.toml".as_ref(), || sandbox!());
}

#[test]
fn damaged_built_in_cases() {
    run_cases("tests/cases/built-ins.toml".as_ref(), || sandbox!());
}

#[test]
fn cancel_and_ctrl_c_stop_awaiting_and_spinning_cells_alike() {
    let sandbox = sandbox!();
    for (cell, (code, by_signal)) in
        [(FOR_EVER, false), (FOR_EVER, true), ("for (;;);", false), ("/(a+)+b/.test('a'.repeat(99))", true)]
            .into_iter()
            .enumerate()
    {
        let client = started(&sandbox, &format!("var bound = {cell}; try {{ {code} }} finally {{ bound = -1 }}"));
        if by_signal {
            client.id().signal(Signal::INT);
        } else {
            assert_eq!(sandbox.json(&["cancel"]), json!({ "cancelled": 2 * cell + 1 }));
        }
        assert_eq!(client.finish().0.code(), Some(1));
        let report = sandbox.json(&["wait", &(2 * cell + 1).to_string()]);
        assert_eq!((&report["status"], &report["saved"]), (&json!("cancelled"), &json!(true)));
        assert_eq!(sandbox.ok("bound"), cell.to_string());
    }
}

#[test]
fn killing_a_client_changes_nothing_and_a_queued_cell_can_be_cancelled() {
    let sandbox = sandbox!();
    let client = started(&sandbox, FOR_EVER);
    client.id().signal(Signal::KILL);
    assert_eq!(client.finish().0.signal(), Some(9));
    ["var second = 2", "var third = 3"]
        .iter()
        .for_each(|code| assert_eq!(sandbox.cell(code, &["--detach"])["status"], "running"));
    assert_eq!(sandbox.json(&["status"])["cell"], 1);
    assert_eq!(sandbox.json(&["vars"]), json!([]));
    assert_eq!(
        [sandbox.json(&["cancel", "2"]), sandbox.json(&["cancel"])],
        [json!({ "cancelled": 2 }), json!({ "cancelled": 1 })]
    );
    assert_eq!(sandbox.json(&["wait", "3"])["status"], "ok");
    assert_eq!(sandbox.json(&["cancel", "3"]), json!({ "cancelled": null }));
    assert_eq!(sandbox.ok("[typeof second, third]"), "[ 'undefined', 3 ]");
}

#[test]
fn a_death_in_mid_cell_costs_that_cell_and_queued_ones_are_reported() {
    for (victim, queued_status) in [("guest_pid", "ok"), ("keeper_pid", "crashed")] {
        let sandbox = sandbox!();
        sandbox.ok("let n = 1");
        let code = format!("console.log('started'); n = 2; {FOR_EVER}");
        let mut client = sandbox.start(&["exec", "--id", "victim", &code]);
        assert_eq!(client.line(), "started");
        sandbox.cell("n", &["--detach"]);
        Sandbox::kill(&[process(&sandbox, victim)]);
        assert_eq!(client.finish().0.code(), Some(1));

        let again = sandbox.cell(&code, &["--id", "victim"]);
        assert_eq!(
            json!([again["cell"], again["status"], again["saved"], again["stdout"]]),
            json!([2, "crashed", false, "started\n"])
        );
        let queued = sandbox.json(&["wait", "3"]);
        assert_eq!(queued["status"], queued_status);
        let next = if queued_status == "ok" { queued } else { sandbox.cell("n", &[]) };
        assert_eq!(next["result"], "1");
        assert_notice(&next, "the state after cell 1");
        assert_eq!(sandbox.cell("n", &[])["notice"], Value::Null);
        until("the old processes have gone", || sandbox.processes().len() == 2);
    }
}

#[test]
fn a_timer_that_spins_between_cells_makes_way() {
    for (spin, notice) in [("for (;;);", "cell 2 was stopped"), ("new Array(4e9).join('')", "was killed")] {
        let sandbox = sandbox!();
        sandbox.ok("const kept = 1");
        sandbox
            .ok(&format!("setInterval(() => {{ console.log('spinning'); setTimeout(() => {{ {spin} }}, 1) }}, 5); 0"));
        until("it is about to spin", || sandbox.said(&["output", "2"]).1.contains("spinning"));
        let report = sandbox.cell("kept", &[]);
        assert_eq!(report["result"], "1");
        assert_notice(&report, notice);
    }
}

#[test]
fn a_frozen_or_dead_idle_guest_is_replaced_before_work_goes_to_it() {
    let sandbox = sandbox!();
    sandbox.ok("let n = 0");
    for (signal, result) in [(Signal::STOP, "1"), (Signal::KILL, "2")] {
        let guest = process(&sandbox, "guest_pid");
        guest.signal(signal);
        assert_eq!(sandbox.ok("++n"), result);
        assert!(!fs::exists(format!("/proc/{}", guest.pid)).unwrap(), "it is reaped");
    }
}

#[test]
fn what_timers_change_is_saved_by_itself_on_stop_and_on_sigterm() {
    for ending in ["crash", "stop", "sigterm"] {
        let sandbox = sandbox!();
        sandbox.ok("let n = 0; setInterval(() => {}, 1e6); setTimeout(() => console.log(n = 7), 20); 0");
        until("the timer has fired", || sandbox.said(&["output", "1"]).1 == "7\n");
        until("status has caught up", || {
            sandbox.json(&["status"])["handles"] == json!(["interval of 1000000 ms (cell 1)"])
        });
        match ending {
            "crash" => {
                until("the change is saved", || sandbox.json(&["vars"])[0]["preview"] == "7");
                sandbox.crash(&[]);
            }
            "stop" => drop(sandbox.run(&["stop"])),
            _ => drop(process(&sandbox, "keeper_pid").signal(Signal::TERM)),
        }
        until("the pad sleeps", || sandbox.processes().is_empty());
        let report = sandbox.cell("n", &[]);
        assert_eq!(report["result"], "7", "{ending}");
        assert_notice(&report, "interval of 1000000 ms (cell 1)");
        sandbox.crash(&[]);
        assert_eq!(sandbox.cell("n", &[])["notice"], Value::Null);
    }
}

#[test]
fn live_handles_keep_a_pad_awake_but_not_for_ever() {
    let mut sandbox = sandbox!();
    sandbox.environment.insert("CELLKEEP_IDLE_TIMEOUT".into(), "100ms".into());
    sandbox.ok("let fired = false; setTimeout(() => fired = true, 600); setInterval(() => {}, 1e6); 0");
    until("the pad sleeps", || sandbox.processes().is_empty());
    assert_eq!(sandbox.ok("fired"), "true");
}

#[test]
fn source_that_is_too_long_or_too_deep_is_an_error_that_keeps_the_guest() {
    let sandbox = sandbox!();
    sandbox.ok("1");
    let guest = process(&sandbox, "guest_pid");
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(200_000), close.repeat(200_000));
    for (code, cause) in [
        ("é".repeat(3 << 20), "4 MiB"),
        (nested("(", ")"), "too deeply"),
        (nested("[", ""), "too deeply"),
        (nested("a=>", ""), "too deeply"),
    ] {
        let report = sandbox.cell(&code, &[]);
        assert!(
            report["status"] == "error" && report["error"]["message"].as_str().unwrap().contains(cause),
            "{report:.500}"
        );
    }
    // The longest sources that are parsed without a trial.
    for opening in ["(", "[", "{", "!", "`${", "a=>", "a?.[", "<T>"] {
        assert_eq!(sandbox.cell(&opening.repeat((32 << 10) / opening.len()), &[])["status"], "error", "{opening}");
    }
    assert_eq!(sandbox.ok(&format!("[{}].length", "1,".repeat(500_000))), "500000");
    assert_eq!(process(&sandbox, "guest_pid"), guest);
}

#[test]
fn the_stack_of_a_deep_recursion_is_given_back() {
    let sandbox = sandbox!();
    assert_eq!(sandbox.cell("(function down() { down() })()", &[])["error"]["name"], "RangeError");
    sandbox.ok("1");
    let bytes = Sandbox::resident_bytes(process(&sandbox, "guest_pid").pid);
    assert!(bytes < 12 << 20, "the guest holds {bytes} bytes");
}

#[test]
fn a_full_disk_costs_the_save_and_the_pad_goes_on_once_there_is_room() {
    let sandbox = sandbox!();
    sandbox.ok("let n = 1");
    let keeper = rustix::process::Pid::from_raw(process(&sandbox, "keeper_pid").pid as i32);
    let allow_files_of = |bytes| {
        let limit = rustix::process::Rlimit { current: bytes, maximum: None };
        rustix::process::prlimit(keeper, rustix::process::Resource::Fsize, limit).unwrap();
    };
    allow_files_of(Some(0));
    let output = sandbox.run(&["exec", "--json", "n = 2"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(json!([output.status.code(), report["status"], report["saved"]]), json!([1, "ok", false]));
    assert_notice(&report, "the state after cell 1");
    assert_notice(&report, "File too large");
    assert_eq!(sandbox.cell("console.log('lost')", &[])["error"]["name"], "OutputError");
    let refused = sandbox.cell("fs.writeFileSync('effect', '')", &[]);
    assert!(
        refused["error"]["message"].as_str().unwrap().contains("could not be recorded")
            && !sandbox.path("effect").exists()
    );

    allow_files_of(None);
    assert_eq!(sandbox.ok("console.log('room'); n += 10"), "12");
    sandbox.crash(&[]);
    assert_eq!(sandbox.ok("n"), "12");
    assert_eq!(sandbox.json(&["wait", "2"])["saved"], false);
}
