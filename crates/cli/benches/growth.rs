//! How time and memory grow with ten times the variables, source, output, data, cells and pads. It prints a table.

use std::time::{Duration, Instant};

use bytesize::ByteSize;
use cellkeep_testkit::{Sandbox, rows, sandbox};

const PAD: &str = "growth";

type Step = fn(&Sandbox, usize);

fn cell(sandbox: &Sandbox, code: &str) {
    sandbox.pad(PAD).ok(code);
}

fn command(sandbox: &Sandbox, arguments: &[&str]) {
    assert!(sandbox.run(&[arguments, &["-p", PAD]].concat()).status.success(), "{arguments:?}");
}

fn declare(sandbox: &Sandbox, count: usize) {
    cell(sandbox, &String::from_iter((0..count).map(|index| format!("const v{index}: number[] = [{index}];\n"))));
}

fn long_source(sandbox: &Sandbox, lines: usize) {
    let lines =
        String::from_iter((0..lines).map(|index| format!("if (n % 7 === {}) n += {index} as number;\n", index % 7)));
    cell(sandbox, &format!("let n = 1;\n{lines}n"));
}

fn print_lines(sandbox: &Sandbox, count: usize) {
    cell(sandbox, &format!("for (let i = 0; i < {count}; i++) console.log('line', i)"));
}

fn build_rows(sandbox: &Sandbox, count: usize) {
    cell(sandbox, &rows(count as u64));
}

fn export_rows(sandbox: &Sandbox, count: usize) {
    build_rows(sandbox, count);
    command(sandbox, &["export", "pad.json"]);
}

fn define_functions(sandbox: &Sandbox, cells: usize) {
    let mut pad = sandbox.pad(PAD);
    (0..cells).for_each(|index| drop(pad.ok(&format!("function f{index}(x: number) {{ return x + {index} }}"))));
}

fn make_pads(sandbox: &Sandbox, count: usize) {
    for index in 0..count {
        let mut pad = sandbox.pad(&format!("pad-{index}"));
        pad.ok("const n = 1");
        pad.client.stop().unwrap();
    }
}

/// The time of `timed`, and the private memory of keeper and guest after it.
fn measure(size: usize, prepare: Step, timed: Step) -> (Duration, ByteSize) {
    let sandbox = sandbox!();
    cell(&sandbox, "1");
    prepare(&sandbox, size);
    let start = Instant::now();
    timed(&sandbox, size);
    let time = start.elapsed();
    let status = sandbox.pad(PAD).client.status().unwrap();
    (time, ByteSize([status.keeper_pid, status.guest_pid].into_iter().flatten().map(Sandbox::resident_bytes).sum()))
}

fn main() {
    let nothing: Step = |_, _| ();
    let measures: [(&str, usize, Step, Step); 13] = [
        ("5,000 variables: declare", 5000, nothing, declare),
        ("5,000 variables: the next cell", 5000, declare, |sandbox, _| cell(sandbox, "v1")),
        ("5,000 variables: vars", 5000, declare, |sandbox, _| command(sandbox, &["vars"])),
        ("8,000 lines of source", 8000, nothing, long_source),
        ("40,000 lines: print", 40_000, nothing, print_lines),
        ("40,000 lines: output", 40_000, print_lines, |sandbox, _| command(sandbox, &["output", "2"])),
        ("20,000 rows: build", 20_000, nothing, build_rows),
        ("20,000 rows: export", 20_000, build_rows, |sandbox, _| command(sandbox, &["export", "pad.json"])),
        ("20,000 rows: import", 20_000, export_rows, |sandbox, _| command(sandbox, &["import", "pad.json"])),
        ("1,000 cells that define a function", 1000, nothing, define_functions),
        ("1,000 cells: history", 1000, define_functions, |sandbox, _| command(sandbox, &["history"])),
        ("100 pads: make and stop", 100, nothing, make_pads),
        ("100 pads: ls", 100, make_pads, |sandbox, _| assert!(sandbox.run(&["ls"]).status.success())),
    ];
    println!("{:36}{:>24}{:>24}", "", "at that size", "at ten times");
    for (name, size, prepare, timed) in measures {
        print!("{name:36}");
        for (time, memory) in [size, 10 * size].map(|size| measure(size, prepare, timed)) {
            print!("{time:>12.1?}{memory:>12}");
        }
        println!();
    }
}
