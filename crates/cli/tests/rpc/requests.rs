//! The protocol, and the methods on pads.

use cellkeep_testkit::{Sandbox, sandbox};
use serde_json::{Value, json};

use crate::{FOREVER, Rpc, assert_has};

#[test]
fn streamed_output_is_whole_and_numbered_and_comes_before_the_report() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    rpc.send(
        7,
        "exec",
        json!({ "code": "for (let i = 0; i < 50_000; i++) console.log('é', i); 1", "stream": true, "pad": "p" }),
    );
    let (notifications, response) = rpc.until_response();
    let text: String = notifications.iter().map(|output| output["text"].as_str().unwrap()).collect();
    assert!(text == (0..50_000).map(|i| format!("é {i}\n")).collect::<String>());
    let hello = rpc.call("hello", json!({}));
    for (output, sequence) in notifications.iter().zip(1..) {
        let seen = ["request", "pad", "cell", "stream", "instance", "sequence"].map(|field| &output[field]);
        assert_eq!(json!(seen), json!([7, "p", 1, "stdout", hello["instance"], sequence]));
    }
    assert_eq!(hello["sequence"], notifications.len());
    assert_eq!((&response["id"], &response["result"]), (&json!(7), &sandbox.json(&["wait", "1", "-p", "p"])));
}

#[test]
fn a_client_that_comes_back_is_told_of_the_restart_and_catches_up() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    let code =
        "console.log('one'); while (!fs.existsSync('go')) await new Promise(r => setTimeout(r, 5)); console.log('two')";
    rpc.send(1, "exec", json!({ "code": code, "stream": true }));
    let seen = rpc.next()["params"].take();
    let known = json!({ "instance": seen["instance"], "sequence": seen["sequence"] });
    assert_eq!(rpc.call("hello", known.clone())["restarted"], false);
    Sandbox::kill(&[rpc.0.id()]);

    let mut rpc = Rpc::start(&sandbox);
    assert_eq!(rpc.call("hello", known)["restarted"], true);
    rpc.send(1, "output", json!({ "cell": seen["cell"], "after": seen["cursor"], "follow": true }));
    std::fs::write(sandbox.path("go"), "").unwrap();
    let (rest, end) = rpc.until_response();
    assert_eq!(json!([rest.len(), rest[0]["text"], end["result"]["cursor"]]), json!([1, "two\n", 2]));
}

#[test]
fn a_cancel_overtakes_its_cell() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    rpc.send(1, "exec", json!({ "code": FOREVER, "announce": true }));
    let cell = rpc.next()["params"]["cell"].take();
    assert_eq!(rpc.call("exec", json!({ "code": "2", "pad": "other" }))["result"], "2");
    rpc.send(2, "cancel", json!({ "cell": cell }));
    let mut responses = [rpc.next(), rpc.next()];
    responses.sort_by_key(|response| response["id"].as_u64());
    assert_eq!(
        json!([responses[0]["result"]["status"], responses[1]["result"]]),
        json!(["cancelled", { "cancelled": 1 }])
    );
}

#[test]
fn cells_keep_their_order_and_are_answered_after_the_input_has_ended() {
    let sandbox = sandbox!();
    let request = |id| json!({ "jsonrpc": "2.0", "id": id, "method": "exec", "params": { "code": format!("{id}") } });
    let input: String = (1..=40).map(|id| format!("{}\r\n\r\n", request(id))).collect();
    let output = sandbox.run_with_input(&["rpc"], format!("\u{feff}{}", input.trim_end()).as_bytes());
    let responses: Vec<Value> = serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().collect();
    assert!(output.status.success() && responses.len() == 40, "{output:?}");
    assert!(responses.iter().all(|response| response["id"] == response["result"]["cell"]));
}

#[test]
fn the_server_exits_when_no_one_reads_and_leaves_its_cell_running() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    rpc.send(1, "exec", json!({ "code": FOREVER, "announce": true }));
    rpc.next();
    let (server, stdout) = (rpc.0.id(), rpc.0.stdout);
    drop(stdout);
    assert!(server.wait_for_exit(std::time::Duration::from_secs(60)));
    assert_eq!(sandbox.json(&["status"])["state"], "running");
}

#[test]
fn bad_messages_are_refused_by_name_and_nothing_runs() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    for (line, code) in [("{", -32700), ("1", -32600), ("[]", -32600), (r#"{"id": 1}"#, -32600)] {
        rpc.write(line);
        assert_eq!(rpc.next()["error"]["code"], code, "{line}");
    }
    for (method, params, refusal) in [
        ("run", json!({}), "-32601 there is no method named \"run\""),
        ("exec", json!({}), "-32602 `code` is missing"),
        ("exec", json!(["1"]), "-32602 `params` must be an object"),
        ("exec", json!({ "code": "1", "pda": "x" }), "-32602 `pda` is not among the parameters (pad, code"),
        ("exec", json!({ "code": "1", "pad": "../x" }), "-32602 `pad`"),
        ("exec", json!({ "code": "1", "timeout_ms": -1 }), "-32602 `timeout_ms`"),
        ("exec", json!({ "code": "1", "memory": "lots" }), "-32602 `memory`: give a size"),
        ("exec", json!({ "code": "1", "cwd": "nowhere" }), "-32602 `cwd`: nowhere"),
        ("exec", json!({ "code": "1", "env": { "A": "x\0B=y" } }), "-32602 `env`"),
        ("job.start", json!({ "command": [] }), "-32602 `command`"),
        ("vars", json!({}), "-32000 there is no pad"),
    ] {
        assert_has(rpc.refusal(method, params), refusal);
    }
    rpc.write(r#"[{"id": "a", "method": "ls"}, {"method": "ls"}, {"id": null, "method": "job.ls"}]"#);
    assert_eq!(
        rpc.next(),
        json!([{ "jsonrpc": "2.0", "id": "a", "result": [] }, { "jsonrpc": "2.0", "id": null, "result": [] }])
    );
}

#[test]
fn a_cell_takes_its_limits_id_directory_and_environment_from_the_request() {
    let mut sandbox = sandbox!();
    sandbox.environment.extend([("KEPT".into(), "k".into()), ("GONE".into(), "g".into())]);
    std::fs::create_dir(sandbox.path("below")).unwrap();
    let mut rpc = Rpc::start(&sandbox);
    let code = "[path.basename(process.cwd()), process.env.KEPT, process.env.GONE, process.env.NEW].join()";
    let request = json!({ "code": code, "id": "once", "cwd": "below", "env": { "GONE": null, "NEW": "n" } });
    let report = rpc.call("exec", request.clone());
    assert_eq!((&report["result"], &report), (&json!("'below,k,,n'"), &rpc.call("exec", request)));
    for (request, error) in [
        (json!({ "code": FOREVER, "timeout_ms": 20 }), "TimeoutError"),
        (json!({ "code": "console.log('x'.repeat(2000))", "quota": 1000 }), "OutputQuotaError"),
        (json!({ "code": "new Uint8Array(1 << 27)", "memory": "32MiB" }), "OutOfMemoryError"),
    ] {
        assert_eq!(rpc.call("exec", request)["error"]["name"], error);
    }
    assert_eq!(rpc.call("exec", json!({ "code": FOREVER, "detach": true }))["status"], "running");
}

#[test]
fn methods_answer_as_their_commands_do() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    rpc.exec("let a = 1, b = 2; console.log('x\\ny')");
    rpc.exec("a = 10");
    for (method, params, command) in [
        ("vars", json!({}), "vars"),
        ("history", json!({}), "history"),
        ("status", json!({}), "status"),
        ("calls", json!({}), "calls"),
        ("check", json!({}), "check"),
        ("wait", json!({ "cell": 1 }), "wait 1"),
        ("output", json!({ "cell": 1, "limit": 1 }), "output 1 --limit 1"),
        ("cancel", json!({}), "cancel"),
        ("rewind", json!({ "cell": 1 }), "rewind 1"),
        ("export", json!({ "file": "a.json" }), "export b.json"),
        ("import", json!({ "file": "a.json" }), "import b.json"),
        ("upgrade", json!({}), "upgrade"),
        ("attempts", json!({}), "attempts"),
        ("stop", json!({}), "stop"),
        ("prune", json!({ "older_than_ms": 0, "dry_run": true }), "prune --older-than 0s --dry-run"),
    ] {
        assert_eq!(rpc.call(method, params), sandbox.json(&command.split(' ').collect::<Vec<_>>()), "{method}");
    }
    rpc.call("fork", json!({ "new": "copy", "at": 2 }));
    rpc.call("forget", json!({ "pad": "copy", "names": ["b"] }));
    assert_eq!(rpc.call("exec", json!({ "pad": "copy", "code": "[a, typeof b]" }))["result"], "[ 10, 'undefined' ]");
    rpc.call("rm", json!({}));
    assert_eq!(rpc.call("ls", json!({}))[0]["name"], "copy");
}

/// Whatever command is added later must get a method, or a reason here.
#[test]
fn every_command_has_a_method() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    let for_terminals_and_supervisors = ["help", "repl", "completions", "retry", "mcp", "rpc", "job"];
    for (prefix, arguments) in [("", &["--help"][..]), ("job.", &["job", "--help"])] {
        let help = sandbox.said(arguments).1;
        let list = help.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap();
        for name in list.lines().filter_map(|line| line.split_whitespace().next()) {
            if !for_terminals_and_supervisors.contains(&name) {
                assert_has(rpc.refusal(&format!("{prefix}{name}"), json!({ "unknown": 1 })), "-32602");
            }
        }
    }
}
