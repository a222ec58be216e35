//! A task's pad under a supervisor that sets the variables itself: restores, their guards, and flushes.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cellkeep_lifecycle::{ArtifactStore, Attempt, DEFAULT_ENV_PREFIX, Task};
use cellkeep_process::Signal;
use cellkeep_testkit::{Sandbox, sandbox, until};
use serde_json::{Value, json};

struct Supervisor {
    sandbox: Sandbox,
    task: Task,
}

impl Supervisor {
    fn new() -> Self {
        let sandbox = sandbox!();
        Self { task: Task::new("job".parse().unwrap(), &sandbox.path("artifacts")).unwrap(), sandbox }
    }

    /// One whose attempts 0 and 1 have left `n = 0` and `n = 1`, and whose attempt 2 is about to run in an empty store.
    fn after_two_attempts() -> Self {
        let mut supervisor = Self::new();
        for number in 0..2 {
            supervisor.attempt(number, &format!("const n = {number}"));
        }
        supervisor.use_store("empty");
        supervisor.begin(2);
        supervisor
    }

    fn use_store(&mut self, name: &str) {
        self.sandbox.home = self.sandbox.root().join(name);
    }

    fn begin(&mut self, number: u32) {
        let attempt =
            Attempt::new(self.task.clone(), number, DEFAULT_ENV_PREFIX, self.task.artifacts().newest().unwrap());
        for (name, value) in attempt.variables() {
            self.sandbox.environment.insert(name, value.unwrap_or_default());
        }
    }

    fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        self.sandbox.environment.insert(format!("CELLKEEP_{name}"), value.as_ref().into());
    }

    /// Runs an attempt of one cell, and gives its report.
    fn attempt(&mut self, number: u32, code: &str) -> Value {
        self.begin(number);
        self.finish(code)
    }

    fn finish(&self, code: &str) -> Value {
        let report = self.sandbox.cell(code, &[]);
        self.sandbox.json(&["stop"]);
        report
    }

    fn file(&self, attempt: u32) -> PathBuf {
        self.task.artifacts().path(attempt)
    }

    fn holds(&self, attempt: u32, text: &str) -> bool {
        fs::read_to_string(self.file(attempt)).is_ok_and(|file| file.contains(text))
    }

    fn events(&self, kind: &str) -> Vec<Value> {
        self.sandbox
            .json(&["attempts"])
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["kind"] == kind)
            .cloned()
            .collect()
    }

    fn has_event(&self, kind: &str) -> bool {
        !self.events(kind).is_empty()
    }

    /// Checks that the first cell refuses its snapshot in those words, and gets the one of that attempt.
    #[track_caller]
    fn falls_back(&self, words: &str, attempt: u32) {
        let report = self.finish("n");
        let notice = notice(&report);
        assert_eq!(report["result"], attempt.to_string(), "{report}");
        assert!(notice.contains(&format!("from attempt-{attempt};")) && notice.contains(words), "{notice}");
    }
}

fn notice(report: &Value) -> &str {
    report["notice"].as_str().unwrap_or_default()
}

fn touch(path: &Path, seconds: u64) {
    let file = File::options().create(true).append(true).open(path).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

#[test]
fn lookup_takes_only_regular_files_with_the_exact_name_and_the_newest_wins() {
    let supervisor = Supervisor::new();
    let folder = supervisor.sandbox.path("artifacts/scratchpad");
    fs::create_dir_all(supervisor.file(7)).unwrap();
    for (attempt, seconds) in [(0, 10), (10, 20), (2, 20), (3, 15)] {
        touch(&supervisor.file(attempt), seconds);
    }
    for stray in ["job.attempt-04", "job.attempt-+4", "job.attempt-", "xjob.attempt-4", "job.attempt-4.attempt-5"] {
        touch(&folder.join(format!("{stray}.snapshot.json")), 30);
    }
    touch(&folder.join("job.attempt-4.snapshot.json.tmp"), 30);
    symlink(supervisor.file(0), supervisor.file(8)).unwrap();
    let found: Vec<_> = supervisor.task.artifacts().list().unwrap().iter().map(|artifact| artifact.attempt).collect();
    assert_eq!(found, [2, 10, 3, 0]);

    fs::rename(&folder, supervisor.sandbox.path("elsewhere")).unwrap();
    symlink(supervisor.sandbox.path("elsewhere"), &folder).unwrap();
    assert_eq!(supervisor.task.artifacts().newest().unwrap(), None);
}

#[test]
fn the_same_store_resumes_exactly_and_another_restores_the_snapshot_once() {
    let mut supervisor = Supervisor::new();
    let first = supervisor.attempt(0, "const password = 'swordfish', next = ((n) => () => ++n)(0); throw 1");
    assert_eq!(notice(&first), "");
    let resumed = supervisor.attempt(1, "[password, next()]");
    assert_eq!(resumed["result"], "[ 'swordfish', 1 ]");
    assert_eq!(notice(&resumed), "[scratchpad] restored 2 vars from attempt-0; restored:[password, next]; failed:[]");

    supervisor.use_store("other");
    supervisor.begin(2);
    assert!(!supervisor.sandbox.home.exists());
    assert_eq!(
        notice(&supervisor.finish("password += '!'")),
        "[scratchpad] restored 1 vars from attempt-1; restored:[password]; failed:[next]; redacted:[password]"
    );
    let later = supervisor.finish("password");
    assert_eq!((later["result"].as_str(), notice(&later)), (Some("'***!'"), ""));
    assert!(supervisor.has_event("restore") && supervisor.has_event("flush"));
}

#[test]
fn nothing_is_restored_and_no_guest_starts_before_the_first_cell() {
    let mut supervisor = Supervisor::new();
    supervisor.attempt(0, "const n = 0");
    supervisor.begin(1);
    supervisor.sandbox.json(&["history"]);
    let status = supervisor.sandbox.json(&["status"]);
    assert!(status["keeper_pid"].is_u64() && status["guest_pid"].is_null(), "{status}");
    assert_eq!(supervisor.events("restore").len(), 1);
    supervisor.finish("n");
    assert_eq!(supervisor.events("restore").len(), 2);
}

#[test]
fn another_id_or_another_artifacts_folder_is_another_pad() {
    let mut supervisor = Supervisor::new();
    for (id, folder) in [("job", "artifacts"), ("job", "elsewhere"), ("other", "artifacts")] {
        supervisor.task = Task::new(id.parse().unwrap(), &supervisor.sandbox.path(folder)).unwrap();
        assert_eq!(supervisor.attempt(0, "const before = typeof n, n = 1; before")["result"], "'undefined'");
    }
}

#[test]
fn a_later_snapshot_replaces_a_stale_pad_whatever_the_clocks_say() {
    let mut supervisor = Supervisor::new();
    supervisor.attempt(0, "const n = 0, dropped = 0");
    supervisor.use_store("other");
    supervisor.attempt(1, "n = 1; pad.forget('dropped')");
    touch(&supervisor.file(0), 10);
    touch(&supervisor.file(1), 20);
    supervisor.use_store("store");
    assert_eq!(supervisor.attempt(2, "[n, typeof dropped]")["result"], "[ 1, 'undefined' ]");
}

#[test]
fn an_earlier_snapshot_never_replaces_the_pad_whatever_the_clocks_say() {
    let mut supervisor = Supervisor::after_two_attempts();
    supervisor.finish("n = 2");
    touch(&supervisor.file(0), 1 << 33);
    assert_eq!(supervisor.attempt(3, "n")["result"], "2");
}

#[test]
fn a_file_outside_the_root_or_with_another_name_is_refused() {
    for (path, words) in [("job.attempt-1.snapshot.json", "outside"), ("artifacts/scratchpad/other.json", "not named")]
    {
        let mut supervisor = Supervisor::after_two_attempts();
        let path = supervisor.sandbox.path(path);
        fs::rename(supervisor.file(1), &path).unwrap();
        supervisor.set("SCRATCHPAD_RESTORE", path);
        supervisor.falls_back(words, 0);
    }
}

#[test]
fn a_link_or_a_pipe_that_takes_a_files_place_is_refused() {
    for swap in [r#"mv "$1" "$1.real" && ln -s "$1.real" "$1""#, r#"rm "$1" && mkfifo "$1""#] {
        let supervisor = Supervisor::after_two_attempts();
        assert!(
            supervisor
                .sandbox
                .program("sh")
                .args(["-c", swap, "sh"])
                .arg(supervisor.file(1))
                .status()
                .unwrap()
                .success()
        );
        supervisor.falls_back("not a regular file", 0);
    }
}

#[test]
fn a_file_that_was_modified_since_the_lookup_is_refused() {
    let mut supervisor = Supervisor::after_two_attempts();
    touch(&supervisor.file(1), 100);
    supervisor.set("SCRATCHPAD_RESTORE_MTIME", "101000.5");
    supervisor.falls_back("modified", 0);

    fs::remove_file(supervisor.file(2)).unwrap();
    supervisor.use_store("another");
    supervisor.set("SCRATCHPAD_RESTORE_MTIME", "100999.5");
    assert_eq!(supervisor.finish("n")["result"], "1");
}

#[test]
fn a_file_that_is_too_large_or_cut_short_is_refused() {
    for (length, words) in [(5000, "over the cap"), (200, "damaged")] {
        let mut supervisor = Supervisor::after_two_attempts();
        File::options().write(true).open(supervisor.file(1)).unwrap().set_len(length).unwrap();
        supervisor.begin(2);
        supervisor.set("SNAPSHOT_MAX_FILE", "4000");
        supervisor.falls_back(words, 0);
    }
}

#[test]
fn a_failed_restore_still_runs_the_cell_and_overwrites_no_good_file() {
    let mut supervisor = Supervisor::after_two_attempts();
    let good = fs::read(supervisor.file(0)).unwrap();
    supervisor.set("SNAPSHOT_KEY", "key");
    let report = supervisor.attempt(0, "typeof n");
    assert_eq!(report["result"], "'undefined'");
    assert!(notice(&report).contains("starts empty") && notice(&report).contains("not signed"), "{report}");
    assert!(fs::read(supervisor.file(0)).unwrap() == good && supervisor.has_event("flush_skipped"));
}

#[test]
fn a_damaged_file_does_not_keep_its_attempt_from_flushing() {
    let mut supervisor = Supervisor::after_two_attempts();
    fs::write(supervisor.file(1), "garbage").unwrap();
    supervisor.attempt(1, "const fresh = n");
    assert!(supervisor.holds(1, "fresh"));
}

#[test]
fn the_notice_lists_fifty_names() {
    let mut supervisor = Supervisor::new();
    supervisor.attempt(0, &Vec::from_iter((0..53).map(|n| format!("let v{n}"))).join(";"));
    let report = supervisor.attempt(1, "1");
    assert!(notice(&report).contains("restored 53 vars") && notice(&report).contains("v49, +3 more]"), "{report}");
}

#[test]
fn a_flush_follows_a_failed_cell_even_while_the_next_spins() {
    let mut supervisor = Supervisor::new();
    supervisor.begin(0);
    supervisor.sandbox.ok("1");
    until("the first flush", || supervisor.file(0).exists());
    supervisor.sandbox.cell("const early = 1; throw 1", &[]);
    supervisor.sandbox.cell("for (;;);", &["--detach"]);
    until("the flush", || supervisor.holds(0, "early"));
    assert_eq!(supervisor.sandbox.json(&["status"])["state"], "running");
}

#[test]
fn flushes_run_one_at_a_time() {
    let mut supervisor = Supervisor::new();
    supervisor.begin(0);
    // A flush reads an error's stack, so this one is held until the gate opens, and is slow even then.
    let hold = "while (!fs.existsSync(gate)); for (const end = Date.now() + 500; Date.now() < end; );";
    supervisor.sandbox.ok(&format!("const gate = path.resolve('gate'); class Slow extends Error {{ get stack() {{ {hold} }} }}; const slow = new Slow(); 1"));
    until("the flush has its guest", || supervisor.sandbox.processes().len() == ["keeper", "guest", "flush"].len());
    supervisor.sandbox.ok("slow = null; const later = 1");
    fs::write(supervisor.sandbox.path("gate"), "").unwrap();
    supervisor.sandbox.json(&["stop"]);
    let flushes = supervisor.events("flush");
    assert!(flushes.len() > 1 && supervisor.holds(0, "later"), "{flushes:?}");
    assert!(flushes.is_sorted_by(|one, next| one["time_ms"].as_u64() <= next["started_ms"].as_u64()), "{flushes:?}");
}

#[test]
fn a_server_flushes_on_sigterm_and_no_guest_outlives_it_however_it_ends() {
    let endings = [("rpc", Signal::TERM, Some(143)), ("mcp", Signal::TERM, Some(143)), ("rpc", Signal::KILL, None)];
    for (command, signal, exit_code) in endings {
        let mut supervisor = Supervisor::new();
        supervisor.set("IDLE_TIMEOUT", "1h");
        for (name, value) in Attempt::new(supervisor.task.clone(), 0, "MY_", None).variables() {
            supervisor.sandbox.environment.insert(name, value.unwrap_or_default());
        }
        let mut server = supervisor.sandbox.start(&[command, "--env-prefix", "MY_"]);
        let (mut input, cell) = (server.stdin.take().unwrap(), json!({ "code": "const last = 1" }));
        let mut call = |method: &str, params: Value| {
            writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }))
                .unwrap();
            server.line()
        };
        if command == "mcp" {
            let client = json!({ "name": "test", "version": "1" });
            call("initialize", json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client }));
            call("tools/call", json!({ "name": "scratchpad", "arguments": cell }));
        } else {
            call("exec", cell);
        }

        let guest = Sandbox::process(&supervisor.sandbox.json(&["status", "--env-prefix", "MY_"]), "guest_pid");
        let marks = ["MY_KIND=scratchpad".into(), "MY_GUEST=1".into(), format!("MY_PARENT_PID={}", server.id().pid)];
        assert!(guest.was_started_with(&marks));
        server.id().signal(signal);
        assert_eq!(server.finish().0.code(), exit_code);
        assert!(exit_code.is_none() || supervisor.holds(0, "last"));
        until("the pad's end", || supervisor.sandbox.processes().is_empty());
        assert!(supervisor.holds(0, "last"));
    }
}
