//! `cellkeep mcp`, mostly as the official client SDK for TypeScript sees it.

mod sdk;

use std::io::Write;

use cellkeep_testkit::{Running, Sandbox, sandbox, until};
use serde_json::{Value, json};

use crate::sdk::{node, printed};

const WITH_HANDSHAKE: &str = "2025-11-25";
const STATELESS: &str = "2026-07-28";

fn drive(script: &str, revision: &str) {
    let sandbox = sandbox!();
    assert_eq!(printed(node(&sandbox, &format!("crates/cli/tests/sdk/{script}.mts")).arg(revision)), "done\n");
}

#[test]
fn a_whole_exchange_after_a_handshake() {
    drive("exchange", WITH_HANDSHAKE);
}

#[test]
fn a_whole_stateless_exchange() {
    drive("exchange", STATELESS);
}

#[test]
fn mounted_servers_with_a_handshake() {
    drive("mounts", WITH_HANDSHAKE);
}

#[test]
fn mounted_stateless_servers() {
    drive("mounts", STATELESS);
}

fn send(server: &mut Running, id: u32, method: &str, params: Value) {
    let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
    writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();
}

fn initialize(server: &mut Running, revision: &str) {
    let client = json!({ "name": "test", "version": "1" });
    send(server, 0, "initialize", json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client }));
    assert_eq!(serde_json::from_str::<Value>(&server.line()).unwrap()["result"]["protocolVersion"], revision);
    writeln!(server.stdin.as_mut().unwrap(), r#"{{"jsonrpc": "2.0", "method": "notifications/initialized"}}"#).unwrap();
}

#[test]
fn the_server_exits_when_its_input_ends_and_leaves_the_cell_running() {
    let sandbox = sandbox!();
    assert!(sandbox.start(&["mcp"]).finish().0.success());

    let mut server = sandbox.start(&["mcp"]);
    initialize(&mut server, "2025-03-26");
    let code =
        "fs.writeFileSync('began', ''); while (!fs.existsSync('go')) await new Promise(r => setTimeout(r, 5)); 7";
    send(&mut server, 1, "tools/call", json!({ "name": "scratchpad", "arguments": { "code": code } }));
    until("the cell begins", || sandbox.path("began").exists());
    assert!(server.finish().0.success());
    std::fs::write(sandbox.path("go"), "").unwrap();
    assert_eq!(sandbox.json(&["wait", "1"])["result"], "7");
}

#[test]
fn the_description_stays_short_however_many_servers_are_mounted() {
    let sandbox = sandbox!();
    let servers: serde_json::Map<_, _> =
        (0..100).map(|n| (format!("server-{n}"), json!({ "command": "true" }))).collect();
    std::fs::write(sandbox.path("servers.json"), json!({ "mcpServers": servers }).to_string()).unwrap();
    let mut server = sandbox.start(&["mcp", "--mcp-config", "servers.json"]);
    initialize(&mut server, "2025-06-18");
    send(&mut server, 1, "tools/list", json!({}));
    let list: Value = serde_json::from_str(&server.line()).unwrap();
    let description = list["result"]["tools"][0]["description"].as_str().unwrap();
    assert!(description.contains("server-0") && description.chars().count() < 1200, "{description}");
}

#[test]
fn a_bad_list_of_servers_is_refused_at_once() {
    let sandbox = sandbox!();
    for (text, cause) in
        [("{", "EOF"), ("{}", "mcpServers"), (r#"{"mcpServers": {"a": {}}}"#, "a `command` or a `url`")]
    {
        std::fs::write(sandbox.path("servers.json"), text).unwrap();
        let (code, said) = sandbox.said(&["mcp", "--mcp-config", "servers.json"]);
        assert!(code == 2 && said.contains("servers.json") && said.contains(cause), "{said}");
    }
}

#[test]
fn a_request_whose_values_cannot_be_read_is_answered() {
    let sandbox = sandbox!();
    let mut server = sandbox.start(&["mcp"]);
    initialize(&mut server, WITH_HANDSHAKE);
    let start = br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"scratchpad","arguments":{"code":"#;
    let deep = "[".repeat(200) + &"]".repeat(200);
    let values: [&[u8]; 4] = [br#""\ud83d""#, b"\"\xff\"", b"1e999", deep.as_bytes()];
    for value in values {
        server.stdin.as_mut().unwrap().write_all(&[&start[..], value, &b"}}}\n"[..]].concat()).unwrap();
        let reply: Value = serde_json::from_str(&server.line()).unwrap();
        assert!(reply["id"] == 7 && reply["error"]["code"] == -32700, "{reply}");
    }
    send(&mut server, 8, "tools/call", json!({ "name": "scratchpad", "arguments": { "code": "6 * 7" } }));
    assert!(server.line().contains("cell 1: ok"));
}

#[test]
fn a_damaged_pad_is_answered_with_a_rewind_that_works() {
    let sandbox = sandbox!();
    for code in ["const first = 1", "const noise = Float64Array.from({ length: 1e5 }, Math.random)"] {
        sandbox.cell(code, &["-p", "hurt"]);
    }
    sandbox.crash(&["-p", "hurt"]);
    let newest = Sandbox::files(&sandbox.home.join("pads")).pop().unwrap();
    let mut bytes = std::fs::read(&newest).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(newest, bytes).unwrap();

    let mut server = sandbox.start(&["mcp"]);
    initialize(&mut server, WITH_HANDSHAKE);
    let mut call = |tool: &str, arguments: Value| {
        send(&mut server, 1, "tools/call", json!({ "name": tool, "arguments": arguments }));
        let reply: Value = serde_json::from_str(&server.line()).unwrap();
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    };
    let said = call("scratchpad", json!({ "code": "noise.reduce((a, b) => a + b)", "pad": "hurt" }));
    assert!(said.contains(r#"scratchpad_rewind {"cell": 1, "pad": "hurt"}"#) && !said.contains("`cellkeep"), "{said}");
    call("scratchpad_rewind", json!({ "cell": 1, "pad": "hurt" }));
    let said = call("scratchpad", json!({ "code": "[first, typeof noise]", "pad": "hurt" }));
    assert!(said.ends_with("=> [ 1, 'undefined' ]"), "{said}");
}
