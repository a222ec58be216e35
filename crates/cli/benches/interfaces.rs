//! The same cells and commands through each interface. It prints two tables.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use cellkeep_engine::{CellNumber, Limits};
use cellkeep_lifecycle::{JobClient, JobRequest, OutputQuery, SnapshotSettings};
use cellkeep_spool::OutputCursor;
use cellkeep_testkit::{Pad, Running, Sandbox, median, rows, sandbox};
use serde_json::{Value, json};

const INTERFACES: [Interface; 4] = [Interface::Api, Interface::Rpc, Interface::Mcp, Interface::Command];

#[derive(Debug, Clone, Copy)]
enum Interface {
    Api,
    Rpc,
    Mcp,
    Command,
}

#[derive(Debug, Clone, Copy)]
enum Feature<'a> {
    Cell(&'a str),
    Vars,
    History,
    Output,
    Rewind,
    Fork,
    Export,
    Import,
    Job,
}

/// A pad behind each interface, named after it.
struct Bench {
    sandbox: Sandbox,
    pad: Pad,
    rpc: Running,
    mcp: Running,
    names_used: u64,
}

fn ask(server: &mut Running, method: &str, params: Value) {
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    server.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
    let mut replies = std::iter::repeat_with(|| serde_json::from_str::<Value>(&server.line()).unwrap());
    let reply = replies.find(|message| message["id"] == 1).unwrap();
    assert!(
        reply["error"].is_null() && reply["result"]["isError"] != true && reply["result"]["error"].is_null(),
        "{reply}"
    );
}

impl Bench {
    fn new() -> Self {
        let sandbox = sandbox!();
        // What is sent through the Rust API runs in this process's directory.
        std::env::set_current_dir(sandbox.path("")).unwrap();
        let mut mcp = sandbox.start(&["mcp", "-p", "mcp"]);
        let client = json!({ "name": "benchmark", "version": "1" });
        ask(
            &mut mcp,
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        writeln!(mcp.stdin.as_mut().unwrap(), r#"{{"jsonrpc":"2.0","method":"notifications/initialized"}}"#).unwrap();
        Self { pad: sandbox.pad("api"), rpc: sandbox.start(&["rpc", "-p", "rpc"]), mcp, sandbox, names_used: 0 }
    }

    /// Uses the feature once, and says whether that interface has it.
    fn use_once(&mut self, interface: Interface, feature: Feature<'_>) -> bool {
        self.names_used += 1;
        let name = format!("new-{}", self.names_used);
        match interface {
            Interface::Api => self.through_api(feature, &name),
            Interface::Rpc => self.through_rpc(feature, &name),
            Interface::Mcp => return self.through_mcp(feature, &name),
            Interface::Command => self.through_commands(feature, &name),
        }
        true
    }

    fn through_api(&mut self, feature: Feature<'_>, name: &str) {
        let (client, file, settings) = (&mut self.pad.client, Path::new("pad.json"), SnapshotSettings::default());
        let output = OutputQuery { cell: CellNumber(1), after: OutputCursor(0), limit: 100, follow: false };
        match feature {
            Feature::Cell(code) => drop(self.pad.ok(code)),
            Feature::Vars => drop(client.variables().unwrap()),
            Feature::History => drop(client.history().unwrap()),
            Feature::Output => _ = client.output(output, &mut |_| Ok(())).unwrap(),
            Feature::Rewind => drop(client.rewind(CellNumber(1)).unwrap()),
            Feature::Fork => drop(client.fork(name.parse().unwrap(), None).unwrap()),
            Feature::Export => drop(client.export(file, false, settings).unwrap()),
            Feature::Import => drop(client.import(file, Limits::default(), settings).unwrap()),
            Feature::Job => {
                let job = JobClient::new(self.sandbox.store(), name.parse().unwrap());
                job.start(JobRequest::new(["echo"]).unwrap()).and_then(|_| job.wait()).unwrap();
            }
        }
    }

    fn through_rpc(&mut self, feature: Feature<'_>, name: &str) {
        let (method, params) = match feature {
            Feature::Cell(code) => ("exec", json!({ "code": code })),
            Feature::Vars => ("vars", json!({})),
            Feature::History => ("history", json!({})),
            Feature::Output => ("output", json!({ "cell": 1, "limit": 100 })),
            Feature::Rewind => ("rewind", json!({ "cell": 1 })),
            Feature::Fork => ("fork", json!({ "new": name })),
            Feature::Export => ("export", json!({ "file": "pad.json" })),
            Feature::Import => ("import", json!({ "file": "pad.json" })),
            Feature::Job => {
                ask(&mut self.rpc, "job.start", json!({ "id": name, "command": ["echo"] }));
                ("job.wait", json!({ "id": name }))
            }
        };
        ask(&mut self.rpc, method, params);
    }

    fn through_mcp(&mut self, feature: Feature<'_>, name: &str) -> bool {
        let (tool, arguments) = match feature {
            Feature::Cell(code) => ("scratchpad", json!({ "code": code })),
            Feature::Vars => ("scratchpad_vars", json!({})),
            Feature::History => ("scratchpad_history", json!({})),
            Feature::Output => ("scratchpad_output", json!({ "cell": 1 })),
            Feature::Rewind => ("scratchpad_rewind", json!({ "cell": 1 })),
            Feature::Fork => ("scratchpad_fork", json!({ "new": name })),
            Feature::Export | Feature::Import | Feature::Job => return false,
        };
        ask(&mut self.mcp, "tools/call", json!({ "name": tool, "arguments": arguments }));
        true
    }

    fn through_commands(&self, feature: Feature<'_>, name: &str) {
        let run = |arguments: &[&str]| assert!(self.sandbox.run(arguments).status.success(), "{arguments:?}");
        match feature {
            Feature::Cell(code) => run(&["exec", "--json", code]),
            Feature::Vars => run(&["vars"]),
            Feature::History => run(&["history"]),
            Feature::Output => run(&["output", "1", "--limit", "100"]),
            Feature::Rewind => run(&["rewind", "1"]),
            Feature::Fork => run(&["fork", name]),
            Feature::Export => run(&["export", "pad.json"]),
            Feature::Import => run(&["import", "pad.json"]),
            Feature::Job => {
                run(&["job", "start", "--id", name, "--", "echo"]);
                run(&["job", "wait", name]);
            }
        }
    }

    fn print_row(&mut self, name: &str, runs: usize, feature: Feature<'_>) {
        print!("{name:24}");
        for interface in INTERFACES {
            if !self.use_once(interface, feature) {
                print!("{:16}", "");
                continue;
            }
            let mut times =
                Vec::<Duration>::from_iter((0..runs).map(|_| median(1, |_| _ = self.use_once(interface, feature))));
            times.sort();
            let [middle, slow] = [50, 99].map(|percent| times[runs * percent / 100].as_secs_f64() * 1000.0);
            print!("{middle:>9.2}{slow:>7.2}");
        }
        println!();
    }
}

fn main() {
    println!(
        "median and 99th percentile, in ms\n{:24}{:>16}{:>16}{:>16}{:>16}",
        "", "Rust API", "rpc", "mcp", "command"
    );
    let cycles = "var ring = Array.from({ length: 2000 }, (_, i) => { const o = { i }; return o.o = o }); 0";
    let mut bench = Bench::new();
    for (name, runs, code) in [
        ("count", 1000, "var n = (n ?? 0) + 1"),
        ("print a line", 1000, "console.log('n is', n)"),
        ("allocate 2,000 cycles", 500, cycles),
        ("write a file", 300, "fs.writeFileSync('note', String(n))"),
        ("run a program", 100, "await sh`true`"),
        ("print 4 MB", 20, "for (let i = 0; i < 50000; i++) console.log('x'.repeat(79))"),
    ] {
        bench.print_row(name, runs, Feature::Cell(code));
    }
    drop(bench);

    println!("\non a pad of 10,000 rows");
    let (mut bench, setup) = (Bench::new(), format!("{}; rows.forEach(row => console.log(row.name))", rows(10_000)));
    INTERFACES.into_iter().for_each(|interface| _ = bench.use_once(interface, Feature::Cell(&setup)));
    use Feature::{Export, Fork, History, Import, Job, Output, Rewind, Vars};
    for feature in [Vars, History, Output, Fork, Rewind, Export, Import, Job] {
        bench.print_row(&format!("{feature:?}").to_lowercase(), 30, feature);
    }
}
