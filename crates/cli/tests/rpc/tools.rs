//! The client's tools, through the keeper.

use cellkeep_testkit::{Sandbox, sandbox, until};
use serde_json::{Value, json};

use crate::{Rpc, assert_has};

impl Rpc {
    fn with_tools(sandbox: &Sandbox, names: &[&str]) -> Self {
        let mut rpc = Self::start(sandbox);
        rpc.call("tools", json!({ "tools": names.iter().map(|name| json!({ "name": name })).collect::<Vec<_>>() }));
        rpc
    }

    fn begin(&mut self, code: &str) {
        self.send(1, "exec", json!({ "code": code }));
    }

    #[track_caller]
    fn tool_call(&mut self) -> Value {
        let call = self.next();
        assert_eq!(call["method"], "tool", "{call}");
        call
    }

    fn answer(&mut self, call: &Value, result: Value) {
        self.write(json!({ "jsonrpc": "2.0", "id": call["id"], "result": result }));
    }
}

fn statuses(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["calls"]).as_array().unwrap().iter().map(|call| call["status"].clone()).collect()
}

#[test]
fn calls_overlap_carry_their_cell_and_are_live_handles() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::with_tools(&sandbox, &["a", "group.b"]);
    rpc.exec("const both = () => Promise.allSettled([tools.a({ text: 'x\\ud800\\\\ud800' }), tools.group.b()])");
    rpc.begin("(await both()).map((one) => one.status === 'fulfilled' ? one.value : `${one.reason}`)");
    let (first, second) = (rpc.tool_call(), rpc.tool_call());
    let fields = |call: &Value| json!(["cell", "call", "name", "input"].map(|field| &call["params"][field]));
    assert_eq!(fields(&first), json!([2, 1, "a", { "text": "x\u{fffd}\\ud800" }]));
    assert_eq!(fields(&second), json!([2, 2, "group.b", {}]));
    assert_eq!(statuses(&sandbox), ["running", "running"]);
    until("the calls are handles", || sandbox.json(&["status"])["handles"][1] == "call of tools.group.b (cell 2)");
    rpc.write(json!({ "jsonrpc": "2.0", "id": second["id"], "error": { "code": 1, "message": "no" } }));
    rpc.answer(&first, Value::Null);
    assert_eq!(rpc.result()["result"], "[ null, 'ToolError: no' ]");
    assert_eq!(statuses(&sandbox), ["ok", "error"]);
    assert_has(sandbox.said(&["calls", "2"]).1, "group.b({})");
}

#[test]
fn many_calls_and_large_ones_get_their_own_results() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::with_tools(&sandbox, &["echo"]);
    rpc.begin(
        "const inputs = Array.from({ length: 500 }, (_, i) => `${i}`.repeat(i < 2 ? 4e6 : 1));
         (await Promise.all(inputs.map(tools.echo))).every((result, i) => result === inputs[i])",
    );
    let calls: Vec<_> = (0..500).map(|_| rpc.tool_call()).collect();
    calls.iter().rev().for_each(|call| rpc.answer(call, call["params"]["input"].clone()));
    assert_eq!(rpc.result()["result"], "true");
}

#[test]
fn a_call_ends_with_its_cell_and_a_late_result_is_still_recorded() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::with_tools(&sandbox, &["slow"]);
    rpc.begin("await tools.slow(); var reached = true");
    let call = rpc.tool_call();
    sandbox.json(&["cancel"]);
    let mut messages = [rpc.next(), rpc.next()];
    messages.sort_by_key(|message| message["method"].is_null());
    assert_eq!(json!([messages[0]["method"], messages[0]["params"]["id"]]), json!(["tool_cancelled", call["id"]]));
    assert_has(&messages[1]["result"]["notice"], "pad.calls(1)");
    assert_eq!(statuses(&sandbox), ["unanswered"]);
    rpc.answer(&call, json!(5));
    until("the result is recorded", || statuses(&sandbox) == ["ok"]);
    assert_eq!(rpc.exec("[reached, (await pad.calls(1))[0].result]")["result"], "[ undefined, 5 ]");
}

#[test]
fn a_crash_keeps_the_results_and_repeats_no_call() {
    for victims in [&["guest_pid"][..], &["guest_pid", "keeper_pid"]] {
        let sandbox = sandbox!();
        let mut rpc = Rpc::with_tools(&sandbox, &["pay"]);
        rpc.begin("const receipt = await tools.pay(1); await tools.pay(2)");
        let first = rpc.tool_call();
        rpc.answer(&first, json!({ "receipt": 7 }));
        rpc.tool_call();
        let status = sandbox.json(&["status"]);
        Sandbox::kill(&victims.iter().map(|field| Sandbox::process(&status, field)).collect::<Vec<_>>());
        let crashed = rpc.result();
        assert_eq!(crashed["status"], "crashed");
        let read = rpc.exec("(await pad.calls(1)).map((call) => call.result ?? call.status)");
        assert_eq!(read["result"], "[ { receipt: 7 }, 'unanswered' ]");
        assert_has(format!("{} {}", crashed["notice"], read["notice"]), "pad.calls(1)");

        rpc.begin("await tools.pay(3)");
        let call = std::iter::repeat_with(|| rpc.next()).find(|message| message["method"] == "tool").unwrap();
        assert_eq!(json!([call["params"]["call"], call["params"]["input"]]), json!([3, 3]));
    }
}

#[test]
fn calls_fail_cleanly_when_their_client_has_gone() {
    for is_killed in [true, false] {
        let sandbox = sandbox!();
        let mut rpc = Rpc::with_tools(&sandbox, &["ask"]);
        rpc.begin("const why = () => tools.ask().catch((error) => error.message); [await why(), await why()]");
        rpc.tool_call();
        if is_killed {
            Sandbox::kill(&[rpc.0.id()])
        } else {
            assert!(rpc.0.finish().0.success())
        }
        let result = &sandbox.json(&["wait", "1"])["result"];
        assert_has(result, "may have had its effect");
        assert_has(result, "the client that sent this cell has");
        assert_has(sandbox.ok("await why()"), "offers none");
    }
}

#[test]
fn a_call_goes_to_the_client_of_its_own_cell_even_after_that_has_ended() {
    let sandbox = sandbox!();
    let (mut first, mut second) = (Rpc::with_tools(&sandbox, &["who"]), Rpc::with_tools(&sandbox, &["who"]));
    first.exec("let go; const later = new Promise((resolve) => (go = resolve)).then(() => tools.who())");
    second.begin("go(); [await later, await tools.who()]");
    for (rpc, name) in [(&mut first, "first"), (&mut second, "second")] {
        let call = rpc.tool_call();
        rpc.answer(&call, json!(name));
    }
    assert_eq!(second.result()["result"], "[ 'first', 'second' ]");
}

#[test]
fn a_loan_of_tools_lets_the_pad_sleep_and_is_made_again() {
    let mut sandbox = sandbox!();
    sandbox.environment.insert("CELLKEEP_IDLE_TIMEOUT".into(), "50ms".into());
    let mut rpc = Rpc::with_tools(&sandbox, &["search"]);
    rpc.exec("const { search } = tools");
    until("the pad sleeps", || sandbox.json(&["status"])["state"] == "asleep");
    rpc.begin("[await search({ query: 'own' }), await search('')]");
    let call = rpc.tool_call();
    rpc.answer(&call, json!("found"));
    assert_eq!(rpc.result()["result"], "[ 'found', 'tools.search(input?: unknown): Promise<unknown>;' ]");
}

#[test]
fn mistakes_are_named() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::with_tools(&sandbox, &["read_file", "web.fetch"]);
    for (code, message) in [
        ("await tools.readFile()", "did you mean read_file?"),
        ("await tools.fetch()", "did you mean web.fetch?"),
        ("await tools.read_file(() => 1)", "a function cannot be sent"),
        ("await tools.read_file({ n: 1n })", "BigInt"),
        ("await tools.read_file(JSON.parse('['.repeat(200) + ']'.repeat(200)))", "recursion limit"),
        ("await pad.calls(99)", "no cell 99"),
        ("display({})", "bytes or the path"),
        ("display('missing.png')", "missing.png"),
        ("for (;;) display(Uint8Array.of(255, 216, 255))", "20 images"),
    ] {
        assert_has(&rpc.exec(code)["error"]["message"], message);
    }
}

#[test]
fn schemas_become_types() {
    let sandbox = sandbox!();
    let mut rpc = Rpc::start(&sandbox);
    let node = json!({ "type": "object", "properties": { "next": { "$ref": "#/$defs/node" } } });
    for (schema, expected) in [
        (json!({ "type": ["string", "null"] }), "string | null"),
        (json!({ "type": "array", "items": { "anyOf": [{ "const": 1 }, { "type": "boolean" }] } }), "(1 | boolean)[]"),
        (json!({ "type": "array", "prefixItems": [{ "type": "integer" }, true] }), "[number, unknown]"),
        (json!({ "type": "object", "additionalProperties": { "type": "string" } }), "Record<string, string>"),
        (json!({ "allOf": [{ "enum": ["a", "b"] }, { "type": "string" }] }), r#"("a" | "b") & string"#),
        (json!({ "$ref": "#/$defs/node", "$defs": { "node": node } }), "{\n  next?: unknown;\n}"),
        (
            json!({ "properties": { "a-b": { "description": "x */ y", "default": 1 } }, "required": ["a-b"] }),
            "{\n  /** x *\\/ y @default 1 */\n  \"a-b\": unknown;\n}",
        ),
    ] {
        rpc.call("tools", json!({ "tools": [{ "name": "t", "output_schema": schema }] }));
        let stdout = rpc.exec("console.log(await tools.search())")["stdout"].take();
        assert_eq!(stdout, format!("tools.t(input?: unknown): Promise<{expected}>;\n"));
    }
}

#[test]
fn a_client_that_has_gone_leaves_no_descriptor_in_the_keeper() {
    let sandbox = sandbox!();
    let mut first = Rpc::with_tools(&sandbox, &["a"]);
    first.exec("0");
    let keeper = first.call("status", json!({}))["keeper_pid"].clone();
    let alarms = || {
        let open = std::fs::read_dir(format!("/proc/{keeper}/fd")).unwrap().flat_map(|entry| entry?.path().read_link());
        open.filter(|target| target.as_os_str() == "anon_inode:[eventfd]").count()
    };
    let before = alarms();
    let mut second = Rpc::with_tools(&sandbox, &["a"]);
    second.exec("0");
    assert!(alarms() > before);
    drop(second);
    until("its loan is closed", || alarms() == before);
}
