//! The standard library's bulk work, in a pad and in the `node` on the `PATH`. It prints one table.
//!
//! The two take turns, so that noise hits both. Each times itself, which leaves out the pad's save.

use std::io::Write;

use cellkeep_testkit::{Running, Sandbox, sandbox};
use serde_json::{Value, json};

const WORKLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/stdlib.cjs");
const RUNS: usize = 11;

/// The milliseconds, and what the work gave.
type Sample = (f64, Value);

fn printed(sandbox: &Sandbox, code: &str) -> String {
    let report = sandbox.cell(code, &[]);
    assert_eq!(report["status"], "ok", "{report:#}");
    report["stdout"].as_str().unwrap().to_owned()
}

fn in_pad(sandbox: &Sandbox, name: &str) -> Sample {
    serde_json::from_str(&printed(sandbox, &format!("await workloads.measure({})", json!(name)))).unwrap()
}

fn in_node(node: &mut Running, name: &str) -> Option<Sample> {
    writeln!(node.stdin.as_mut().unwrap(), "{name}").unwrap();
    Some(serde_json::from_str::<Sample>(&node.line()).unwrap()).filter(|(_, result)| !result.is_null())
}

fn median_ms(mut samples: Vec<Sample>) -> Option<f64> {
    samples.sort_by(|first, second| first.0.total_cmp(&second.0));
    samples.get(samples.len() / 2).map(|sample| sample.0)
}

fn main() {
    let sandbox = sandbox!();
    let load = format!("const workloads = require({});", json!(WORKLOADS));
    let names =
        printed(&sandbox, &format!("{load} workloads.makeFiles(); workloads.names.forEach((n) => console.log(n))"));
    let version = sandbox.program("node").arg("--version").output().ok();
    let version = version.map(|output| format!("Node {}", String::from_utf8_lossy(&output.stdout).trim()));

    let heading = version.as_deref().unwrap_or("no Node");
    println!("{:30}{:>10}{heading:>16}{:>8}", format!("median of {RUNS}, in ms"), "cellkeep", "ratio");
    for name in names.lines() {
        // Both start afresh, so that neither pays for the memory of earlier work.
        assert!(sandbox.run(&["rm"]).status.success());
        sandbox.ok(&load);
        let mut node = version.as_ref().map(|_| Running::start(sandbox.program("node").arg(WORKLOADS)));
        let (mut ours, mut nodes) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            ours.push(in_pad(&sandbox, name));
            nodes.extend(node.as_mut().and_then(|node| in_node(node, name)));
        }
        assert!(ours.iter().chain(&nodes).all(|(_, result)| *result == ours[0].1), "{name}: {ours:?} {nodes:?}");
        let ours = median_ms(ours).unwrap();
        match median_ms(nodes) {
            Some(nodes) => println!("{name:30}{ours:>10.1}{nodes:>16.1}{:>8.2}", ours / nodes),
            None => println!("{name:30}{ours:>10.1}"),
        }
    }
}
