//! Jobs with real workers, while clients, keepers and disks fail. A worker waits at a named pipe until the test opens it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Duration;

use cellkeep_lifecycle::{Epoch, Executables, Home, JobClient};
use cellkeep_process::{ProcessId, Signal, descendants};
use cellkeep_protocol::{StreamTransport, Transport};
use cellkeep_testkit::{Running, Sandbox, sandbox, until};
use serde_json::{Value, json};

/// The job `j`, in a sandbox of its own that has the named pipe `gate`.
struct Job(Sandbox);

impl Job {
    fn new() -> Self {
        let sandbox = sandbox!();
        assert!(sandbox.program("mkfifo").arg("gate").status().unwrap().success());
        Self(sandbox)
    }

    fn start(script: &str) -> Self {
        let job = Self::new();
        assert_eq!(job.said(&["start", "--id", "j", "--", "bash", "-c", script]), (0, "j\n".to_owned()));
        job
    }

    fn said(&self, arguments: &[&str]) -> (i32, String) {
        self.0.said(&[&["job"], arguments].concat())
    }

    #[track_caller]
    fn json(&self, command: &str, flags: &[&str]) -> Value {
        self.0.json(&[&["job", command, "j"], flags].concat())
    }

    #[track_caller]
    fn refuses(&self, arguments: &[&str], words: &str) {
        let output = self.0.run_with_input(&[&["job"], arguments].concat(), b"refused\n");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && complaint.contains(words), "{arguments:?}: {output:?}");
    }

    fn send(&self, flags: &[&str], input: &[u8]) {
        let output = self.0.run_with_input(&[&["job", "send", "j"], flags].concat(), input);
        assert!(output.status.success(), "{output:?}");
    }

    fn stdout(&self) -> Vec<u8> {
        self.0.run(&["job", "output", "j"]).stdout
    }

    fn open_gate(&self) {
        fs::write(self.0.path("gate"), "\n").unwrap();
    }

    /// Waits for the first line of output.
    fn first_line(&self) -> String {
        self.said(&["output", "j", "--follow", "--limit", "1"]).1.trim().to_owned()
    }

    fn kinds(&self) -> Vec<String> {
        let page = self.json("events", &[]);
        page["events"].as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap().to_owned()).collect()
    }

    fn wait_for_no_process(&self) {
        until("every process has gone", || self.0.processes().is_empty());
    }
}

fn fields(value: &Value, names: &[&str]) -> Value {
    names.iter().map(|&name| value[name].clone()).collect()
}

fn ending(status: &Value) -> Value {
    fields(status, &["state", "exit_code", "signal", "reason"])
}

fn process(pid: &str) -> ProcessId {
    ProcessId::of(pid.parse().unwrap()).unwrap()
}

#[test]
fn half_a_frame_stays_invisible_while_clients_are_replaced() {
    let job =
        Job::start(r#"echo x >> launches; printf '{"half":'; touch wrote; read < gate; echo 'true}'; read < gate"#);
    until("the worker has written", || job.0.path("wrote").exists());
    let identities = |job: &Job| fields(&job.json("status", &[]), &["state", "worker_pid", "keeper_pid", "cursor"]);
    let (before, empty) = (identities(&job), json!({ "entries": [], "cursor": 0, "more": false }));

    for (epoch, is_abrupt) in [(1, false), (2, true)] {
        let controller = job.0.start(&["job", "send", "j"]);
        let follower = job.0.start(&["job", "output", "j", "--follow"]);
        until("the client is in control", || job.json("status", &[])["epoch"] == epoch);
        assert_eq!(job.json("output", &[]), empty);
        Sandbox::kill(&[follower.id()]);
        if is_abrupt {
            Sandbox::kill(&[controller.id()]);
        }
        assert_eq!(controller.finish().0.success(), !is_abrupt);
        assert_eq!(follower.finish().1, "");
        assert_eq!((identities(&job), job.json("output", &[])), (before.clone(), empty.clone()));
    }

    job.open_gate();
    job.first_line();
    let entry = json!({ "cursor": 1, "stream": "stdout", "text": "{\"half\":true}\n", "continued": false });
    assert_eq!(job.json("output", &[]), json!({ "entries": [entry], "cursor": 1, "more": false }));
    assert_eq!(fs::read_to_string(job.0.path("launches")).unwrap(), "x\n");
}

#[test]
fn a_flood_past_the_quota_fails_the_job_and_keeps_its_prefix() {
    const QUOTA: usize = 8 << 20;
    let job = Job::start("trap '' PIPE TERM; setsid sleep 600 & read < gate; cat flood; sleep 600");
    let flood: String = (0..30_000).map(|line| format!("{line} {}\n", "é".repeat(line % 400))).collect();
    fs::write(job.0.path("flood"), &flood).unwrap();
    job.open_gate();
    job.wait_for_no_process();

    let status = job.json("status", &[]);
    assert_eq!(ending(&status), json!(["failed", null, "SIGKILL", "quota"]));
    let prefix = &flood.as_bytes()[..=flood.as_bytes()[..QUOTA].iter().rposition(|&byte| byte == b'\n').unwrap()];
    assert_eq!(status["bytes"], prefix.len());
    let stored: u64 = Sandbox::files(&job.0.home).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(stored < QUOTA as u64 + (512 << 10), "{stored}");

    let (mut replayed, mut page) = (String::new(), json!({ "cursor": 0, "more": true }));
    while page["more"] == true {
        page = job.json("output", &["--after", &page["cursor"].to_string(), "--limit", "3001"]);
        replayed.extend(page["entries"].as_array().unwrap().iter().map(|entry| entry["text"].as_str().unwrap()));
    }
    let sha256 = |bytes: &[u8]| {
        let mut hasher = Running::start(&mut job.0.program("sha256sum"));
        hasher.stdin.take().unwrap().write_all(bytes).unwrap();
        hasher.line()
    };
    assert_eq!((sha256(replayed.as_bytes()), &page["cursor"]), (sha256(prefix), &status["cursor"]));
    job.refuses(&["send", "j"], "execution is not running");
    assert_eq!(job.said(&["wait", "j"]).0, 1);
}

#[test]
fn a_stale_epoch_is_refused_and_events_replay_the_same_after_each_reopen() {
    let job = Job::start("cat");
    assert_eq!([job.json("lease", &[]), job.json("lease", &[])], [json!({ "epoch": 1 }), json!({ "epoch": 2 })]);
    job.refuses(&["send", "j", "--epoch", "1"], "stale");
    job.refuses(&["cancel", "j", "--epoch", "1"], "stale");
    job.refuses(&["send", "j", "--epoch", "3"], "never given out");
    let seen = job.json("status", &[])["event"].to_string();
    job.send(&["--epoch", "2"], b"one\n");
    job.send(&["--close"], b"two\n");
    assert_eq!(fields(&job.json("wait", &[]), &["exit_code", "epoch", "event"]), json!([0, 3, 8]));
    assert_eq!(job.stdout(), b"one\ntwo\n");
    assert_eq!(job.kinds(), ["start", "lease", "lease", "input", "lease", "input", "input", "end"]);

    let all = job.json("events", &[])["events"].as_array().unwrap().clone();
    for _reopen in 0..2 {
        for (after, event) in all.iter().enumerate() {
            let page = job.json("events", &["--after", &after.to_string(), "--limit", "1"]);
            assert_eq!(page, json!({ "events": [event], "more": after + 1 < all.len() }));
        }
        assert_eq!(job.json("events", &["--after", &seen])["events"], json!(all[3..]));
    }
    assert_eq!(job.json("events", &["--after", "8", "--follow"]), json!({ "events": [], "more": false }));
    job.refuses(&["events", "j", "--after", "9"], "past the end");
    job.refuses(&["cancel", "j", "--epoch", "2"], "stale");
}

#[test]
fn a_new_lease_fences_a_send_that_is_under_way() {
    let job = Job::start("cat");
    let mut old = job.0.start(&["job", "send", "j"]);
    old.stdin.as_mut().unwrap().write_all(b"early\n").unwrap();
    job.first_line();
    job.json("lease", &[]);
    old.stdin.as_mut().unwrap().write_all(b"late\n").unwrap();
    assert_eq!(old.finish().0.code(), Some(2));
    job.send(&["--close"], b"");
    job.json("wait", &[]);
    assert_eq!(job.stdout(), b"early\n");
}

#[test]
fn large_input_arrives_whole_and_unread_input_does_not_block_a_cancel() {
    let (job, input) = (Job::start("head -c 3000000; exec sleep 600"), b"\xff\0a line\n".repeat(500_000));
    fs::write(job.0.path("input"), &input).unwrap();
    let sender = Running::start(job.0.program("sh").args(["-c", "cellkeep job send j < input 2>&1"]));
    until("the worker has read its share", || job.json("status", &[])["bytes"].as_u64() > Some(2_999_990));
    assert_eq!(ending(&job.json("cancel", &[])), json!(["cancelled", null, "SIGTERM", null]));
    let (status, complaint) = sender.finish();
    assert!(status.code() == Some(2) && complaint.contains("execution is not running"), "{complaint}");
    assert!(job.stdout() == input[..3_000_000]);
}

#[test]
fn closed_input_is_refused() {
    let job = Job::start("cat; read < gate");
    job.send(&["--close"], b"");
    job.refuses(&["send", "j"], "input is closed");
}

#[test]
fn output_is_exact_and_an_unfinished_line_is_kept_at_the_end() {
    let job = Job::start(r"printf 'a\r\n\xff\0'; echo problem >&2; exit 7");
    assert_eq!(ending(&job.json("wait", &[])), json!(["exited", 7, null, null]));
    let output = job.0.run(&["job", "output", "j"]);
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"a\r\n\xff\0"[..], &b"problem\n"[..]));
    job.refuses(&["output", "j", "--after", "4"], "past the end");
    job.refuses(&["output", "j", "--after", "4", "--follow"], "past the end");
}

#[test]
fn the_command_gets_its_words_directory_and_environment_as_given() {
    let mut job = Job::new();
    job.0.environment.insert("GREETING".to_owned(), "a=b c".into());
    job.said(&["start", "--id", "j", "--", "sh", "-c", r#"echo "$GREETING|$1|$(ls)""#, "-", "--json $HOME *"]);
    assert_eq!(job.first_line(), "a=b c|--json $HOME *|gate");
}

#[test]
fn a_client_that_ignores_sigchld_does_not_cost_the_exit_code() {
    let (job, start) = (Job::new(), ["cellkeep", "job", "start", "--id", "j", "--", "false"]);
    assert!(job.0.program("env").arg("--ignore-signal=CHLD").args(start).output().unwrap().status.success());
    assert_eq!(ending(&job.json("wait", &[])), json!(["exited", 1, null, null]));
}

#[test]
fn following_has_no_gap_or_repeat_and_a_stopped_reader_does_not_slow_the_worker() {
    let job = Job::start("seq 1 1000; read < gate; seq 1001 500000");
    job.first_line();
    let mut follower = job.0.start(&["job", "output", "j", "--follow", "--after", "1"]);
    let mut events = job.0.start(&["job", "events", "j", "--follow"]);
    assert_eq!(follower.line(), "2");
    assert!(events.line().contains("start"));
    follower.id().signal(Signal::STOP);
    job.open_gate();
    assert_eq!(job.said(&["wait", "j"]).0, 0);
    follower.id().signal(Signal::CONT);
    assert!(follower.finish().1 == (3..=500_000).map(|line| format!("{line}\n")).collect::<String>());
    assert!(events.finish().1.contains("exited with 0"));
}

#[test]
fn racing_starts_launch_once() {
    let (job, script) = (Job::new(), "echo x >> launches; read < gate");
    let start = ["job", "start", "--id", "j", "--", "bash", "-c", script];
    let racers: Vec<_> = (0..8).map(|_| job.0.start(&start)).collect();
    assert!(racers.into_iter().map(Running::finish).all(|(status, id)| status.success() && id == "j\n"));
    job.refuses(&["start", "--id", "j", "--", "true"], "another command");
    job.refuses(&["rm", "j"], "still running");
    job.open_gate();
    job.json("wait", &[]);
    assert_eq!(job.0.said(&start), (0, "j\n".to_owned()));
    job.refuses(&["start", "--id", "j", "--", "true"], "another command");
    assert_eq!(fs::read_to_string(job.0.path("launches")).unwrap(), "x\n");

    assert_eq!(fields(&job.0.json(&["job", "ls"])[0], &["id", "state"]), json!(["j", "exited"]));
    assert_eq!(job.said(&["rm", "j"]).0, 0);
    job.refuses(&["status", "j"], "no job named j");
    assert_eq!(Sandbox::files(&job.0.home), [] as [std::path::PathBuf; 0]);
}

#[test]
fn a_command_that_cannot_start_says_why_and_leaves_no_job() {
    let job = Job::new();
    fs::write(job.0.path("plain"), "").unwrap();
    job.refuses(&["start", "--id", "j", "--", "no-such-program"], "no-such-program: No such file");
    job.refuses(&["start", "--id", "j", "--", "./plain"], "./plain: Permission denied");
    job.refuses(&["start", "--id", "../j", "--", "true"], "not a valid name");
    assert_eq!(job.0.json(&["job", "ls"]), json!([]));
}

#[test]
fn a_job_ends_with_its_command_and_takes_its_descendants_along() {
    let job = Job::start("(setsid env -i sh -c 'echo $$; exec sleep 600' &); read < gate; printf last");
    let orphan = process(&job.first_line());
    job.open_gate();
    assert_eq!(job.said(&["wait", "j"]).0, 0);
    assert!(!orphan.is_alive() && job.stdout().ends_with(b"\nlast"));
}

#[test]
fn a_job_ends_even_if_a_stranger_holds_its_pipe() {
    let job = Job::start("printf half; read < gate");
    let worker = Sandbox::process(&job.json("status", &[]), "worker_pid");
    let _held = fs::OpenOptions::new().write(true).open(format!("/proc/{}/fd/1", worker.pid)).unwrap();
    job.open_gate();
    assert_eq!((job.said(&["wait", "j"]).0, job.stdout()), (0, b"half".to_vec()));
}

#[test]
fn a_job_started_from_a_job_outlives_it() {
    let job = Job::start("cellkeep job start --id inner -- bash -c 'read < gate'");
    job.json("wait", &[]);
    assert_eq!(job.0.json(&["job", "status", "inner"])["state"], "running");
    job.open_gate();
    assert_eq!(job.said(&["wait", "inner"]).0, 0);
}

#[test]
fn cancel_asks_the_whole_tree_and_then_kills_what_stays() {
    let polite = "trap 'echo tidied; exit' TERM; sh -c 'trap \"\" TERM; echo $$; exec sleep 600' & wait";
    let job = Job::new();
    job.said(&["start", "--id", "j", "--", "sh", "-c", "setsid bash -c \"$0\" & wait", polite]);
    let stubborn = process(&job.first_line());
    assert_eq!(ending(&job.json("cancel", &[])), json!(["cancelled", null, "SIGTERM", null]));
    assert!(!stubborn.is_alive() && job.stdout().ends_with(b"tidied\n"));
    assert_eq!(job.json("cancel", &[])["state"], "cancelled");
    assert_eq!(job.kinds(), ["start", "lease", "cancel", "end"]);
}

#[test]
fn a_job_is_lost_with_its_keeper_or_its_reaper_and_leaves_no_process() {
    for (kills_keeper, kills_reaper) in [(true, false), (false, true), (true, true)] {
        let job = Job::start("(setsid sh -c 'echo $$; exec sleep 600' &); read < gate");
        let line = job.first_line();
        let (orphan, keeper) = (process(&line), Sandbox::process(&job.json("status", &[]), "keeper_pid"));
        let mut follower = job.0.start(&["job", "output", "j", "--follow"]);
        assert_eq!(follower.line(), line);
        follower.id().signal(Signal::STOP);

        let victims = [kills_keeper.then_some(keeper), kills_reaper.then(|| descendants(keeper)[0])];
        Sandbox::kill(&victims.into_iter().flatten().collect::<Vec<_>>());
        if kills_keeper != kills_reaper {
            assert!(orphan.wait_for_exit(Duration::from_secs(60)), "no client is needed");
        }
        assert_eq!(ending(&job.json("wait", &[])), json!(["lost", null, null, null]));
        assert!(!orphan.is_alive());
        follower.id().signal(Signal::CONT);
        assert!(follower.finish().0.success());
        assert_eq!((job.first_line(), job.kinds()), (line, vec!["start".to_owned(), "end".to_owned()]));
        job.refuses(&["send", "j"], "execution is not running");
        job.wait_for_no_process();
    }
}

#[test]
fn every_cursor_that_was_seen_survives_a_keeper_killed_in_a_flood() {
    let job = Job::new();
    job.said(&["start", "--id", "j", "--quota", "1GiB", "--", "bash", "-c", "i=0; while :; do echo $((++i)); done"]);
    let mut status = Value::Null;
    until("much is published", || {
        status = job.json("status", &[]);
        status["cursor"].as_u64() > Some(20_000)
    });
    Sandbox::kill(&[Sandbox::process(&status, "keeper_pid")]);
    let last = job.json("status", &[])["cursor"].as_u64().unwrap();
    assert!(last >= status["cursor"].as_u64().unwrap());
    assert!(job.stdout() == (1..=last).flat_map(|line| format!("{line}\n").into_bytes()).collect::<Vec<_>>());
}

#[test]
fn a_disk_that_refuses_fails_the_job_for_io() {
    let job = Job::new();
    let start =
        "ulimit -f 1024; cellkeep job start --id j -- bash -c 'echo first; read < gate; seq 1000000; sleep 600'";
    assert!(job.0.program("bash").args(["-c", start]).stdout(Stdio::null()).status().unwrap().success());
    job.first_line();
    job.open_gate();
    let status = job.json("wait", &[]);
    assert_eq!(ending(&status), json!(["failed", null, "SIGKILL", "io"]));
    let numbers = (1..status["cursor"].as_u64().unwrap()).map(|line| format!("{line}\n"));
    assert!(job.stdout() == format!("first\n{}", numbers.collect::<String>()).as_bytes());
}

#[test]
fn damaged_or_missing_output_never_looks_like_the_end() {
    let job = Job::start("seq 400000");
    job.json("wait", &[]);
    let segment = job.0.home.join("jobs/j/output/00000001.log");
    let file = fs::OpenOptions::new().write(true).open(&segment).unwrap();
    file.write_all_at(b"X", 300_000).unwrap();
    job.refuses(&["output", "j"], "00000001.log is damaged at byte");
    assert_eq!(job.said(&["output", "j", "--after", "399999"]), (0, "400000\n".to_owned()));
    file.set_len(200_000).unwrap();
    job.refuses(&["output", "j"], "damaged");
    fs::remove_file(segment).unwrap();
    job.refuses(&["output", "j"], "damaged");

    fs::write(job.0.home.join("jobs/j/events/00000001.log"), [7; 100]).unwrap();
    job.refuses(&["start", "--id", "j", "--", "true"], "damaged");
    assert!(job.0.json(&["job", "ls"])[0]["problem"].as_str().unwrap().contains("damaged"));
    assert_eq!(job.said(&["rm", "j"]).0, 0);
}

/// What a later release must keep to for this is held still by the golden files of `cellkeep-lifecycle`.
#[test]
fn clients_of_other_builds_take_over_after_an_upgrade() {
    let mut job = Job::new();
    let built = std::mem::replace(&mut job.0.executable, job.0.home.with_file_name("cellkeep"));
    // Other processes write the executable, since one that this process had open could not be run.
    let install = |stamp| {
        let mut shell = job.0.program("sh");
        shell.args(["-ec", r#"cp "$0" "$1.new"; echo "$2" >> "$1.new"; mv "$1.new" "$1""#]);
        assert!(shell.args([&built, &job.0.executable]).arg(stamp).status().unwrap().success());
    };
    install("old");
    job.said(&["start", "--id", "j", "--", "sh", "-c", "echo x >> launches; exec cat"]);
    job.send(&[], b"one\nhalf");
    job.first_line();
    let before = job.json("status", &[]);

    install("newer");
    let keeper = fs::read(format!("/proc/{}/exe", before["keeper_pid"])).unwrap();
    assert!(keeper.ends_with(b"old\n") && fs::read(&job.0.executable).unwrap().ends_with(b"newer\n"));
    assert_eq!(job.said(&["start", "--id", "j", "--", "sh", "-c", "echo x >> launches; exec cat"]).0, 0);
    assert_eq!(job.json("status", &[]), before);
    job.send(&["--epoch", "1"], b" and half\n");

    // This test's own executable is a build of the client that has no command line in it.
    let home = Home::new(&job.0.home, Executables::in_folder(job.0.root())).unwrap();
    let embedded = JobClient::new(home, "j".parse().unwrap());
    assert_eq!(embedded.send(None, &b"last\n"[..], true).unwrap(), (Epoch(2), 5));
    assert_eq!(json!(embedded.wait().unwrap()), job.json("status", &[]));
    assert_eq!(job.stdout(), b"one\nhalf and half\nlast\n");
    assert_eq!(fs::read_to_string(job.0.path("launches")).unwrap(), "x\n");
}

#[test]
fn a_call_from_a_later_release_is_refused_and_changes_nothing() {
    let job = Job::start("cat");
    let before = job.json("status", &[]);
    // A release that looked for the keeper under other names would take its job for lost.
    let seat = job.0.home.join("run/job-7ca50bcb8cc1e0bc4dfd0946f2c12e71");
    assert_eq!(Sandbox::files(seat.parent().unwrap()), ["lock", "socket"].map(|kind| seat.with_extension(kind)));

    let mut keeper = StreamTransport::initiate(UnixStream::connect(seat.with_extension("socket")).unwrap()).unwrap();
    keeper.send(&(200u32, "a variant that this release does not have")).unwrap();
    let (_, answer): (u32, Result<String, String>) = keeper.receive().unwrap();
    assert!(answer.unwrap_err().contains("older release"));
    assert_eq!(job.json("status", &[]), before);
    job.send(&["--close"], b"hello\n");
    assert_eq!((job.said(&["wait", "j"]).0, job.stdout()), (0, b"hello\n".to_vec()));
}
