//! How keepers and guests start, sleep and die.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use cellkeep_testkit::{Sandbox, sandbox, until};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn twenty_clients_on_a_new_pad_get_one_keeper_and_twenty_results() {
    let sandbox = sandbox!();
    // Each waits for the end of its input, so they all set out together.
    let mut clients: Vec<_> = (0..20).map(|_| sandbox.start(&["exec", "--json"])).collect();
    for client in &mut clients {
        std::io::Write::write_all(&mut client.stdin.take().unwrap(), b"var n = (n ?? 0) + 1; n").unwrap();
    }
    let report = |client: cellkeep_testkit::Running| serde_json::from_str::<Value>(&client.finish().1).unwrap();
    let mut results: Vec<u64> =
        clients.into_iter().map(report).map(|report| report["result"].as_str().unwrap().parse().unwrap()).collect();
    results.sort_unstable();
    assert_eq!(results, Vec::from_iter(1..=20));
    assert_eq!(sandbox.processes().len(), 2);
}

#[test]
fn a_spinning_guest_dies_with_its_keeper_and_the_client_hears_of_the_crash() {
    let sandbox = sandbox!();
    let mut client = sandbox.start(&["exec", "console.log('spinning'); for (;;);"]);
    assert_eq!(client.line(), "spinning");
    let status = sandbox.json(&["status"]);
    assert_eq!((&status["state"], &status["cell"]), (&json!("running"), &json!(1)));
    let guest = Sandbox::process(&status, "guest_pid");
    Sandbox::kill(&[Sandbox::process(&status, "keeper_pid")]);
    assert!(guest.wait_for_exit(PATIENCE));
    let (exit, rest) = client.finish();
    assert_eq!((exit.code(), &*rest), (Some(1), ""));
    let report = sandbox.json(&["wait", "1"]);
    assert_eq!((&report["status"], &report["stdout"]), (&json!("crashed"), &json!("spinning\n")));
}

#[test]
fn status_starts_nothing_and_a_stale_socket_does_not_mislead() {
    let sandbox = sandbox!();
    assert_eq!(sandbox.said(&["status"]).0, 2);
    sandbox.ok("const kept = 1");
    sandbox.crash(&[]);
    assert_eq!(Sandbox::files(&sandbox.home.join("run")).len(), 2, "the socket and the lock are left");
    assert_eq!(
        sandbox.json(&["status"]),
        json!({ "state": "asleep", "cell": 1, "keeper_pid": null, "guest_pid": null, "handles": [], "old_guest": false })
    );
    assert_eq!(sandbox.json(&["ls"])[0]["state"], "asleep");
    assert_eq!(sandbox.processes(), []);
    assert_eq!(sandbox.cell("kept", &[])["notice"], Value::Null);
}

#[test]
fn a_guest_that_was_started_for_a_cell_which_need_not_run_is_ended() {
    let sandbox = sandbox!();
    let first = sandbox.cell("6 * 7", &["--id", "once"]);
    sandbox.run(&["stop"]);
    assert_eq!(sandbox.cell("6 * 7", &["--id", "once"]), first);
    assert_eq!(sandbox.processes(), [Sandbox::process(&sandbox.json(&["status"]), "keeper_pid")]);
}

#[test]
fn a_keeper_inherits_neither_its_first_clients_signal_settings_nor_its_descriptors() {
    let sandbox = sandbox!();
    let prelude = "import os, resource, signal, sys
os.dup2(1, 200)
resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.execv(sys.argv[1], sys.argv[1:])";
    let client = [env!("CARGO_BIN_EXE_cellkeep"), "exec", "(await sh('sh', ['-c', 'kill $$; sleep 60'])).signal"];
    // This returns only once no process has the pipe.
    let output = sandbox.program("python3").args(["-c", prelude]).args(client).output().unwrap();
    assert_eq!(output.stdout, b"'SIGTERM'\n", "{output:?}");
    assert_eq!(sandbox.json(&["status"])["state"], "idle");
}

#[test]
fn an_idle_keeper_exits_and_leaves_only_files() {
    let mut sandbox = sandbox!();
    sandbox.environment.insert("CELLKEEP_IDLE_TIMEOUT".into(), "50ms".into());
    sandbox.ok("const kept = 1");
    until("the pad sleeps", || sandbox.processes().is_empty());
    assert_eq!(Sandbox::files(&sandbox.home.join("run")).len(), 0);
    let report = sandbox.cell("kept", &[]);
    assert_eq!((&report["result"], &report["notice"]), (&json!("1"), &Value::Null));
}

#[test]
fn a_store_at_a_long_path_works_and_is_private() {
    let mut sandbox = sandbox!();
    sandbox.home = sandbox.root().join("long ".repeat(40)).join("é".repeat(100));
    assert_eq!(sandbox.ok("console.log(1); 2"), "2");
    sandbox.run(&["stop"]);
    assert_eq!(sandbox.processes(), []);
    for file in Sandbox::files(&sandbox.home).iter().filter(|file| !file.is_symlink()) {
        for path in file.ancestors().take_while(|path| path.starts_with(&sandbox.home)) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        }
    }
}

#[test]
fn a_pad_outlives_its_release_and_its_guest_goes_with_it() {
    let mut sandbox = sandbox!();
    let (built, installed) = (sandbox.executable.parent().unwrap().to_owned(), sandbox.root().join("bin"));
    fs::create_dir(&installed).unwrap();
    // Through `install`, so that no thread of this process can fork while an executable is open for writing.
    let install = |release: &str| {
        let script = r#"install "$0/cellkeep" "$0/cellkeep-guest" "$1" && printf %s "$2" >> "$1/cellkeep-guest""#;
        assert!(
            std::process::Command::new("sh")
                .args(["-c", script])
                .args([&built, &installed])
                .arg(release)
                .status()
                .unwrap()
                .success()
        );
    };
    sandbox.executable = installed.join("cellkeep");
    let copies = || Sandbox::files(&sandbox.home).iter().filter(|file| file.ends_with("cellkeep-guest")).count();

    install("old");
    sandbox.ok("const next = (n => () => ++n)(0); next()");
    install("new");
    let report = sandbox.cell("next()", &[]);
    assert!(report["result"] == "2" && report["notice"].as_str().unwrap().contains("older guest"), "{report}");
    sandbox.crash(&[]);
    assert_eq!(sandbox.cell("next()", &[])["notice"], Value::Null);

    assert_eq!(sandbox.cell("1", &["-p", "fresh"])["notice"], Value::Null);
    assert_eq!(copies(), 2);
    assert_eq!(sandbox.said(&["rm"]), (0, String::new()));
    assert_eq!(copies(), 1);
    sandbox.crash(&["-p", "fresh"]);
    assert_eq!(sandbox.cell("2", &["-p", "fresh"])["result"], "2");
}

#[test]
fn a_closed_stdout_is_a_quiet_exit() {
    let sandbox = sandbox!();
    let line = "cellkeep exec 'for (let i = 0; i < 1e5; i++) console.log(i)' 2>err | head -1; cat err";
    assert_eq!(sandbox.program("sh").args(["-c", line]).output().unwrap().stdout, b"0\n");
    assert_eq!(sandbox.json(&["wait", "1"])["status"], "ok");
}

#[test]
fn clients_that_die_while_they_wait_leave_nothing_in_the_keeper() {
    let sandbox = sandbox!();
    sandbox.json(&[
        "exec",
        "--detach",
        "console.log('began'); await new Promise((resolve) => setTimeout(resolve, 1e9))",
    ]);
    let keeper = Sandbox::process(&sandbox.json(&["status"]), "keeper_pid");
    let served = || Sandbox::threads(keeper, "client");
    for command in [&["wait", "1"][..], &["wait", "1", "--json"], &["output", "1", "--follow"], &["exec", "7"]] {
        until("no client is being served", || served() == 0);
        let client = sandbox.start(command);
        until("its call has come", || served() == 1);
        drop(client);
    }
    until("no client is being served", || served() == 0);
    assert_eq!(sandbox.json(&["status"])["state"], "running");
}
