//! The same cells through each interface, and how cost grows with size. It prints two tables.

use std::io::Write;
use std::time::{Duration, Instant};

use cellkeep_testkit::{Running, Sandbox, median, sandbox};
use serde_json::{Value, json};

fn ask(server: &mut Running, method: &str, params: Value) -> Value {
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    server.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
    let mut replies = std::iter::repeat_with(|| serde_json::from_str::<Value>(&server.line()).unwrap());
    let reply = replies.find(|message| message["id"] == 1).unwrap();
    assert!(
        reply["error"].is_null() && reply["result"]["isError"] != true && reply["result"]["error"].is_null(),
        "{reply}"
    );
    reply
}

fn start_mcp(sandbox: &Sandbox) -> Running {
    let mut server = sandbox.start(&["mcp", "-p", "mcp"]);
    let client = json!({ "name": "benchmark", "version": "1" });
    ask(
        &mut server,
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
    );
    writeln!(server.stdin.as_mut().unwrap(), r#"{{"jsonrpc":"2.0","method":"notifications/initialized"}}"#).unwrap();
    server
}

fn interfaces(sandbox: &Sandbox) {
    let (mut pad, mut rpc, mut mcp) = (sandbox.pad("api"), sandbox.start(&["rpc", "-p", "rpc"]), start_mcp(sandbox));
    let mut interfaces: [&mut dyn FnMut(&str); 4] = [
        &mut |code| drop(pad.ok(code)),
        &mut |code| drop(ask(&mut rpc, "exec", json!({ "code": code }))),
        &mut |code| drop(ask(&mut mcp, "tools/call", json!({ "name": "scratchpad", "arguments": { "code": code } }))),
        &mut |code| assert!(sandbox.run(&["exec", "--json", code]).status.success()),
    ];
    println!("median and 99th percentile, in ms\n{:22}{:>16}{:>16}{:>16}{:>16}", "", "Rust API", "rpc", "mcp", "exec");
    for (name, runs, code) in [
        ("count", 1000, "var n = (n ?? 0) + 1"),
        ("print a line", 1000, "console.log('n is', n)"),
        (
            "allocate 2,000 cycles",
            500,
            "var ring = Array.from({ length: 2000 }, (_, i) => { const o = { i }; return o.o = o }); 0",
        ),
        ("write a file", 300, "fs.writeFileSync('note', String(n))"),
        ("run a program", 100, "await sh`true`"),
        ("print 4 MB", 20, "for (let i = 0; i < 50000; i++) console.log('x'.repeat(79))"),
    ] {
        print!("{name:22}");
        for run in &mut interfaces {
            let mut times: Vec<Duration> = (0..runs).map(|_| median(1, |_| run(code))).collect();
            times.sort();
            let [middle, slow] = [50, 99].map(|percent| times[runs * percent / 100].as_secs_f64() * 1000.0);
            print!("{middle:>9.2}{slow:>7.2}");
        }
        println!();
    }
}

fn growth(sandbox: &Sandbox) {
    type Cell = fn(usize) -> String;
    let declarations: Cell =
        |count| (0..count).map(|index| format!("const v{index}: number[] = [{index}];\n")).collect();
    let lines: Cell = |count| format!("for (let i = 0; i < {count}; i++) console.log('line', i)");
    let data: Cell = |count| cellkeep_testkit::rows(count as u64);
    println!("\n{:34}{:>12}{:>12}", "", "at that size", "at ten times");
    for (name, size, cell, then) in [
        ("5,000 variables: declare", 5000, declarations, &[][..]),
        ("5,000 variables: the next cell", 5000, declarations, &["exec", "v1"]),
        ("5,000 variables: vars", 5000, declarations, &["vars"]),
        ("40,000 lines: print", 40_000, lines, &[]),
        ("40,000 lines: output", 40_000, lines, &["output", "1"]),
        ("20,000 rows: build", 20_000, data, &[]),
        ("20,000 rows: export", 20_000, data, &["export", "snapshot.json"]),
    ] {
        print!("{name:34}");
        for size in [size, 10 * size] {
            let (mut pad, code, mut start) = (sandbox.pad("growth"), cell(size), Instant::now());
            pad.ok(&code);
            if !then.is_empty() {
                start = Instant::now();
                assert!(sandbox.run(&[then, &["-p", "growth"]].concat()).status.success());
            }
            print!("{:>12.1?}", start.elapsed());
            pad.client.remove().unwrap();
        }
        println!();
    }
}

fn main() {
    let sandbox = sandbox!();
    // Cells sent through the Rust API run in this process's directory, and one of them writes a file.
    std::env::set_current_dir(sandbox.path("")).unwrap();
    interfaces(&sandbox);
    growth(&sandbox);
}
