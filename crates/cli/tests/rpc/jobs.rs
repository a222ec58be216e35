//! Jobs, as methods and in cells.

use cellkeep_testkit::{Sandbox, sandbox, until};
use serde_json::json;

use crate::{Rpc, assert_has};

#[test]
fn a_job_is_driven_from_start_to_removal() {
    let sandbox = sandbox!();
    let (mut rpc, id) = (Rpc::start(&sandbox), json!({ "id": "j" }));
    let start = json!({ "id": "j", "command": ["sh", "-c", "echo $WORD; cat"], "env": { "WORD": "first" } });
    assert_eq!(rpc.call("job.start", start)["state"], "running");
    let (old, new) = (rpc.call("job.lease", id.clone()), rpc.call("job.lease", id.clone()));
    assert_has(rpc.refusal("job.cancel", json!({ "id": "j", "epoch": old["epoch"] })), "-32000");
    assert_eq!(
        rpc.call("job.send", json!({ "id": "j", "epoch": new["epoch"], "text": "é\n", "close": true }))["bytes"],
        3
    );

    rpc.send(1, "job.output", json!({ "id": "j", "follow": true }));
    let (output, _) = rpc.until_response();
    assert_eq!(output.iter().map(|output| output["text"].as_str().unwrap()).collect::<String>(), "first\né\n");
    assert_eq!(rpc.call("job.wait", id.clone())["exit_code"], 0);
    for action in ["status", "output", "events"] {
        assert_eq!(rpc.call(&format!("job.{action}"), id.clone()), sandbox.json(&["job", action, "j"]));
    }
    rpc.send(1, "job.events", json!({ "id": "j", "follow": true }));
    assert_eq!(rpc.until_response().0[0]["events"], sandbox.json(&["job", "events", "j"])["events"]);
    rpc.call("job.rm", id);
    assert_eq!(rpc.call("job.ls", json!({})), json!([]));
}

#[test]
fn a_cells_job_outlives_the_pads_processes_and_its_handle_still_works() {
    let sandbox = sandbox!();
    sandbox.ok("const job = await jobs.start('cat'); await job.send('one\\n')");
    sandbox.crash(&[]);
    sandbox.ok("job.send('two\\n'); await job.send(Uint8Array.of(255, 10))");
    sandbox.json(&["stop"]);
    sandbox.ok("await job.send('', { close: true })");
    assert_eq!(sandbox.ok("const { state, exit_code } = await job.wait(); [state, exit_code]"), "[ 'exited', 0 ]");
    assert_eq!(
        sandbox.ok("await jobs.get(job.id).output({ after: 1 })"),
        "{ stdout: 'two\\n\u{fffd}\\n', stderr: '', cursor: 3, more: false }"
    );
}

#[test]
fn a_send_ends_with_its_cell_and_leaves_no_thread() {
    let sandbox = sandbox!();
    sandbox.ok("await sh('mkfifo', ['gate'])");
    sandbox.ok("const job = await jobs.start('sh', ['-c', 'read word < gate; wc -c'], { id: 'deaf' })");
    let pad = Sandbox::process(&sandbox.json(&["status"]), "keeper_pid");
    let job = Sandbox::process(&sandbox.json(&["job", "status", "deaf"]), "keeper_pid");
    let count = |kind| {
        let events = sandbox.json(&["job", "events", "deaf"]);
        events["events"].as_array().unwrap().iter().filter(|event| event["kind"] == kind).count()
    };
    // The first fills the pipe, and the second waits behind it.
    for (sends, bytes) in [(1, 3 << 20), (2, 1)] {
        let code = format!("await jobs.get('deaf').send('x'.repeat({bytes}), {{ close: true }})");
        sandbox.json(&["exec", "--detach", &code]);
        until("it is sending", || count("lease") == sends && count("input") == 1);
        sandbox.json(&["cancel"]);
        until("only the part that is being written is left", || {
            (Sandbox::threads(pad, "job"), Sandbox::threads(job, "client")) == (0, 1)
        });
    }
    std::fs::write(sandbox.path("gate"), "\n").unwrap();
    sandbox.ok("await job.send('', { close: true }); await job.wait()");
    assert_eq!(sandbox.ok("Number((await job.output()).stdout)"), (1 << 20).to_string());
}

#[test]
fn a_cells_job_is_not_ended_with_the_cell_but_by_its_own_cancel() {
    let sandbox = sandbox!();
    sandbox.ok("const job = await jobs.start('sleep', [1000], { id: 'server' })");
    assert_eq!(sandbox.cell("await job.wait()", &["--timeout", "50ms"])["status"], "timeout");
    assert_eq!(sandbox.ok("(await jobs.list()).map(({ id, state }) => `${id} ${state}`)"), "[ 'server running' ]");
    assert_eq!(sandbox.ok("(await job.cancel()).state"), "'cancelled'");
    for (code, message) in [
        ("await job.send('x')", "not running"),
        ("await jobs.start('./no-such-program')", "no-such-program"),
        ("await jobs.start('echo', [undefined])", "Received undefined"),
        ("await jobs.start('echo', [Promise.resolve()])", "Received an instance of Promise"),
        ("await jobs.get('../x').status()", "not a valid name"),
    ] {
        assert_has(&sandbox.cell(code, &[])["error"]["message"], message);
    }
}

#[test]
fn a_cells_job_gets_the_cells_surroundings_and_the_store_does_not() {
    let mut sandbox = sandbox!();
    sandbox.ok("fs.mkdirSync('a/b', { recursive: true }); process.chdir('a'); process.env.SET = 'set'");
    sandbox.environment.insert("SECRET".into(), "swordfish".into());
    let code = r#"
        const job = await jobs.start("sh", ["-c", 'echo ${#SECRET} $SET $OWN ${PWD##*/work/}'], { cwd: "b", env: { OWN: 1 } });
        await job.wait();
        (await job.output()).stdout"#;
    assert_eq!(sandbox.ok(code), "'9 set 1 a/b\\n'");
    assert_eq!(sandbox.json(&["calls"]), json!([]));
    sandbox.json(&["stop"]);
    for file in ["pads", "jobs"].iter().flat_map(|folder| Sandbox::files(&sandbox.home.join(folder))) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("swordfish"), "{}", file.display());
    }
}

#[test]
fn a_cancelled_wait_leaves_no_thread_in_the_keeper() {
    let sandbox = sandbox!();
    sandbox.ok("const job = await jobs.start('cat')");
    let keeper = Sandbox::process(&sandbox.json(&["status"]), "keeper_pid");
    let waiting = || Sandbox::threads(keeper, "job");
    sandbox.cell("await Promise.all([job.wait(), job.wait()])", &["--detach"]);
    until("both waits begin", || waiting() == 2);
    sandbox.json(&["cancel"]);
    until("both waits end", || waiting() == 0);
    assert_eq!(sandbox.ok("(await job.cancel()).state"), "'cancelled'");
}
