//! `retry` with real workers.

use std::fs;
use std::process::Command;

use cellkeep_lifecycle::RetryPolicy;
use cellkeep_process::Signal;
use cellkeep_testkit::{Running, Sandbox, sandbox, until};

const RESTORED: &str = "[scratchpad] restored 1 vars from attempt-0";

fn command(sandbox: &Sandbox, flags: &[&str], worker: &str) -> Command {
    let task = ["retry", "--task", "t", "--artifacts", "deep/artifacts", "--backoff", "0s"];
    sandbox.command(&[&task, flags, &["--", "bash", "-c", worker]].concat())
}

/// The exit code, standard output and standard error.
fn retry(sandbox: &Sandbox, flags: &[&str], worker: &str) -> (i32, String, String) {
    let output = command(sandbox, flags, worker).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn snapshot(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path("deep/artifacts/scratchpad/t.attempt-0.snapshot.json")).unwrap()
}

/// A worker whose first attempt runs `first`, which sets `total`, and whose second prints `total`.
fn assert_resumes(sandbox: &Sandbox, first: &str, end: &str) {
    let worker = format!(r#"if [ "$CELLKEEP_ATTEMPT" = 0 ]; then {first}; fi; cellkeep exec total"#);
    let (code, stdout, stderr) = retry(sandbox, &[], &worker);
    assert_eq!((code, &*stdout), (0, "42\n"), "{stderr}");
    assert!(stderr.contains(RESTORED) && stderr.contains(&format!("attempt 0 {end}")), "{stderr}");
    assert!(snapshot(sandbox).contains("total"));
    until("every process has gone", || sandbox.processes().is_empty());
}

#[test]
fn a_worker_resumes_after_a_plain_failure() {
    assert_resumes(&sandbox!(), "cellkeep exec 'const total = 42; throw new Error()'; exit 3", "exited with 3");
}

#[test]
fn the_notice_counts_what_is_on_the_global_object() {
    assert_resumes(&sandbox!(), "cellkeep exec 'void (globalThis.total = 42)'; exit 3", "exited with 3");
}

#[test]
fn a_worker_resumes_after_sigkill_with_a_cell_still_spinning() {
    let first = "cellkeep exec 'const total = 42'; cellkeep exec --detach 'for (;;);' > /dev/null; kill -KILL $$";
    assert_resumes(&sandbox!(), first, "exited on SIGKILL");
}

#[test]
fn a_server_that_gets_sigterm_right_after_a_cell_has_flushed_it_when_it_exits() {
    let first = r#"coproc { exec cellkeep rpc; }; server=$COPROC_PID
        echo '{"jsonrpc": "2.0", "id": 1, "method": "exec", "params": {"code": "const total = 42"}}' >&${COPROC[1]}
        read <&${COPROC[0]}; kill -TERM $server; wait $server; status=$?
        grep -q total deep/artifacts/scratchpad/t.attempt-0.snapshot.json && exit $status; exit 1"#;
    assert_resumes(&sandbox!(), first, "exited with 143");
}

#[test]
fn an_empty_store_resumes_from_the_artifacts_alone() {
    let mut sandbox = sandbox!();
    let first =
        "cellkeep exec 'const rows = new Map([[1, 21]]), double = (n) => 2 * n, password = \"hunter2\"'; exit 1";
    assert_eq!(retry(&sandbox, &["--attempts", "1"], first).0, 1);
    assert!(!snapshot(&sandbox).contains("hunter2"));
    sandbox.home = sandbox.root().join("another-store");
    let (code, stdout, stderr) = retry(&sandbox, &[], "cellkeep exec '[double(rows.get(1)), password]'");
    assert_eq!((code, &*stdout), (0, "[ 42, '***' ]\n"), "{stderr}");
    assert!(stderr.contains("[scratchpad] restored 3 vars from attempt-0"), "{stderr}");
}

#[test]
fn the_next_attempt_waits_for_the_last_flush_and_a_new_run_counts_from_0() {
    let sandbox = sandbox!();
    // A flush reads an error's stack, so this one is slow.
    let slow = "class Slow extends Error { get stack() { for (const end = Date.now() + 300; Date.now() < end; ); } }";
    let worker = format!(
        r#"echo $CELLKEEP_ATTEMPT; grep -qs lastWord "$CELLKEEP_SCRATCHPAD_RESTORE" && exit
        cellkeep exec '{slow}; const lastWord = new Slow()'; false"#
    );
    assert_eq!(retry(&sandbox, &[], &worker).1, "0\n1\n");
    assert_eq!(retry(&sandbox, &[], &worker).1, "0\n");
}

#[test]
fn an_attempt_may_print_far_more_than_another_job() {
    assert_eq!(RetryPolicy::default().quota_bytes, 1 << 30);
    let (code, stdout, _) = retry(&sandbox!(), &["--attempts", "1"], "head -c 9000000 /dev/zero");
    assert_eq!((code, stdout.len()), (0, 9_000_000));
}

#[test]
fn each_attempt_gets_its_variables_and_none_that_are_stale() {
    let mut sandbox = sandbox!();
    sandbox.environment.insert("MY_SCRATCHPAD_RESTORE".to_owned(), "/stale".into());
    let worker = r#"echo "$MY_SCRATCHPAD $MY_TASK_ID $MY_ATTEMPT $MY_ARTIFACTS_ROOT ${MY_SCRATCHPAD_RESTORE-none}" \
            "${MY_SCRATCHPAD_RESTORE_MTIME-none}$(cat)"
        mkdir -p deep/artifacts/scratchpad; touch -d @1000.25 deep/artifacts/scratchpad/t.attempt-0.snapshot.json; false"#;
    let (code, stdout, stderr) = retry(&sandbox, &["--attempts", "2", "--env-prefix", "MY_"], worker);
    let root = sandbox.path("deep/artifacts").canonicalize().unwrap().display().to_string();
    let wanted =
        format!("1 t 0 {root} none none\n1 t 1 {root} {root}/scratchpad/t.attempt-0.snapshot.json 1000250.000\n");
    assert_eq!((code, stdout), (1, wanted), "{stderr}");
}

#[test]
fn each_attempt_reads_on_where_the_last_stopped_and_the_rest_stays_unread() {
    let sandbox = sandbox!();
    let lines = r"printf 'a\nb\nc\n'";
    let readers = "{ cellkeep retry --task t --artifacts a --attempts 2 --backoff 0s -- \
                   sh -c 'read line; echo $CELLKEEP_ATTEMPT $line; false'; cat; }";
    for script in [format!("{lines} | {readers}"), format!("{lines} > input; {readers} < input")] {
        let output = sandbox.program("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "0 a\n1 b\nc\n", "{output:?}");
    }
}

#[test]
fn an_attempt_that_runs_too_long_or_prints_too_much_is_retried() {
    let sandbox = sandbox!();
    let (code, _, stderr) = retry(&sandbox, &["--timeout", "50ms", "--attempts", "2"], "exec sleep 600");
    assert!(code == 1 && stderr.contains("attempt 0 timed out") && stderr.contains("attempt 1 timed out"), "{stderr}");
    let (code, stdout, stderr) = retry(&sandbox, &["--quota", "5"], r#"[ "$CELLKEEP_ATTEMPT" = 1 ] || yes"#);
    assert_eq!((code, &*stdout), (0, "y\ny\n"));
    assert!(stderr.contains("attempt 0 failed: the output passed its quota"), "{stderr}");
}

#[test]
fn the_pause_doubles_and_a_worker_that_cannot_start_is_not_retried() {
    let sandbox = sandbox!();
    let task = ["retry", "--task", "t", "--artifacts", "a", "--backoff", "1ms", "--attempts", "4", "--"];
    let (code, said) = sandbox.said(&[&task[..], &["false"]].concat());
    let pauses: Vec<_> = said.lines().filter_map(|line| Some(line.split_once("starts in ")?.1)).collect();
    assert_eq!((code, pauses), (1, vec!["1ms", "2ms", "4ms"]));
    let (code, said) = sandbox.said(&[&task[..], &["no-such-worker"]].concat());
    assert!(code == 2 && said.contains("cannot start no-such-worker") && !said.contains("attempt"), "{said}");
}

#[test]
fn a_signal_ends_the_attempt_and_its_pad() {
    let sandbox = sandbox!();
    let mut supervisor =
        Running::start(&mut command(&sandbox, &[], "cellkeep exec 'let total = 42; total'; sleep 600"));
    assert_eq!(supervisor.line(), "42");
    supervisor.id().signal(Signal::TERM);
    let (status, rest) = supervisor.finish();
    assert_eq!((status.code(), &*rest), (Some(143), ""));
    assert_eq!(sandbox.json(&["ls"])[0]["state"], "asleep");
    assert!(snapshot(&sandbox).contains("total"));
}

#[test]
fn a_task_never_has_two_workers() {
    let sandbox = sandbox!();
    let mut first = Running::start(&mut command(&sandbox, &[], "echo $$; exec sleep 600"));
    let worker = first.line();
    let (code, _, stderr) = retry(&sandbox, &[], "true");
    assert!(code == 2 && stderr.contains("already being retried"), "{stderr}");

    Sandbox::kill(&[first.id()]);
    assert_eq!(sandbox.json(&["job", "ls"])[0]["state"], "running");
    assert_eq!(retry(&sandbox, &["--attempts", "1"], &format!("[ ! -e /proc/{worker} ]")).0, 0);
}

#[test]
fn a_closed_output_ends_the_attempt_quietly_and_is_no_success() {
    let sandbox = sandbox!();
    let script = "cellkeep retry --task t --artifacts a -- yes | head -1; echo ${PIPESTATUS[0]}";
    let output = sandbox.program("bash").args(["-c", script]).output().unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"y\n1\n"[..], &b""[..]));
    assert_eq!(sandbox.json(&["job", "ls"]).as_array().unwrap().len(), 1);
}
