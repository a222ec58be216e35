//! What cells do, with real processes and SIGKILL between them.

use std::fmt::Write;

use cellkeep_testkit::{run_cases, run_scenarios, sandbox};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

#[test]
fn cell_cases() {
    run_cases("tests/cases/cells.toml".as_ref(), || sandbox!());
}

#[test]
fn language_cases() {
    run_cases("tests/cases/language.toml".as_ref(), || sandbox!());
}

#[test]
fn language_scenarios() {
    run_scenarios("tests/scenarios/language".as_ref(), || sandbox!());
}

#[test]
fn task_scenarios() {
    run_scenarios("tests/scenarios/tasks".as_ref(), || sandbox!());
}

#[test]
fn state_scenarios() {
    run_scenarios("tests/scenarios/state".as_ref(), || sandbox!());
}

#[test]
fn inspect_scenarios() {
    run_scenarios("tests/scenarios/inspect".as_ref(), || sandbox!());
}

#[test]
fn an_error_points_into_an_earlier_cell_after_a_crash_and_many_other_cells() {
    let sandbox = sandbox!();
    sandbox.ok("type Row = { id: number };\nfunction check(row: Row) {\n  throw new RangeError('bad row');\n}");
    for _ in 0..12 {
        sandbox.ok(&format!("// {}", "x".repeat(20_000)));
    }
    sandbox.crash(&[]);
    let text = "RangeError: bad row\n    throw new RangeError('bad row');\n              ^\n    at check (cell 1:3:13)\n    at cell 14:2:13\n";
    assert_eq!(sandbox.said(&["exec", "\n[{ id: 1 }].forEach(check)"]).0, 1);
    assert_eq!(sandbox.said(&["wait", "14"]), (1, text.to_owned()));
}

#[test]
fn a_failed_call_is_placed_at_its_callee() {
    let sandbox = sandbox!();
    sandbox.ok("const text = '{', odd = { get trap() { return JSON.parse(text) } }");
    for (code, callee) in [
        ("console.log(JSON.parse(text))", "parse"),
        ("fs.readFileSync(text, text && 'utf8')", "readFileSync"),
        ("odd.absent(1, text)", "absent"),
        ("throw new RangeError('no ' + text)", "RangeError"),
        ("console.log(text, missing)", "missing"),
    ] {
        assert_eq!(sandbox.cell(code, &[])["error"]["column"], code.find(callee).unwrap() + 1, "{code}");
    }
    assert_eq!(sandbox.cell("String(odd.trap)", &[])["error"]["stack"][2], "cell 7:1:8");
}

#[test]
fn vars_runs_none_of_the_values_code() {
    let sandbox = sandbox!();
    sandbox.ok(r#"const boom = () => { throw 1 }, n = 1, rows = [1, 2];
        class Sly { get x() { boom() } get [Symbol.toStringTag]() { boom() } [Symbol.for("nodejs.util.inspect.custom")]() { boom() } }
        const sly = new Sly(), own = { get x() { boom() } }, proxy = new Proxy({}, { get: boom, ownKeys: boom, getPrototypeOf: boom })"#);
    let row = |name, r#type, preview| json!({ "name": name, "type": r#type, "preview": preview });
    let wanted = json!([
        row("boom", "function", "[Function: boom]"),
        row("n", "number", "1"),
        row("rows", "Array", "[ 1, 2 ]"),
        row("Sly", "function", "[class Sly]"),
        row("sly", "Sly", "Sly {}"),
        row("own", "Object", "{ x: [Getter] }"),
        row("proxy", "Proxy", "{}"),
    ]);
    assert_eq!(sandbox.json(&["vars"]), wanted);
}

#[test]
fn long_output_is_clipped_in_the_report_and_whole_in_pages() {
    let sandbox = sandbox!();
    let report =
        sandbox.cell("for (let i = 1; i <= 30000; i++) console.log('é' + i); Array(90).fill('x'.repeat(999))", &[]);
    for (field, command) in [("stdout", "`cellkeep output 1`"), ("result", "`cellkeep wait 1`")] {
        let text = report[field].as_str().unwrap();
        assert!(text.chars().count() <= 65_536 && text.contains(command) && report["truncated"] == true);
    }
    let stdout = report["stdout"].as_str().unwrap();
    assert!(stdout.starts_with("é1\n") && stdout.ends_with("é30000\n"));
    assert_eq!(sandbox.said(&["output", "1"]).1, (1..=30_000).map(|line| format!("é{line}\n")).collect::<String>());
    let entries = [json!({ "cursor": 20_001, "stream": "stdout", "text": "é20001\n", "continued": false })];
    let page = sandbox.json(&["output", "1", "--after", "20000", "--limit", "1"]);
    assert_eq!(page, json!({ "entries": entries, "cursor": 20_001, "more": true }));
    assert_eq!(sandbox.said(&["output", "1", "--after", "30001"]).0, 2);
}

/// Statement `index` of a program. Each makes a function `f<index>` that has state, and calls an earlier one.
fn statement(index: usize, kind: u8, earlier: usize) -> String {
    let (f, seed) = (format!("f{index}"), if index == 0 { "1".to_owned() } else { format!("f{}()", earlier % index) });
    let mut code = match kind {
        0 => format!("let n{index}: number = {seed}; const {f} = () => n{index} += 3;"),
        1 => format!("const {f} = (() => {{ let n = {seed}; return () => n = n * 7 % 101 }})();"),
        2 => format!(
            "class C{index} {{ #n = {seed}; next() {{ return ++this.#n }} }} const c{index} = new C{index}(), {f} = () => c{index}.next();"
        ),
        3 => format!(
            "var g{index} = (function* (n) {{ for (;;) yield n += 2 }})({seed}); function {f}() {{ return g{index}.next().value }}"
        ),
        4 => format!(
            "const {{ m{index} = new Map(), ...r{index} }} = {{ k: await {seed} }}, {f} = () => m{index}.set(m{index}.size, 0).size + r{index}.k;"
        ),
        _ => format!(
            "for (var i{index} = 0, a{index} = []; i{index} < 3000; i{index}++) a{index}.push({{ v: i{index} }}); let {f} = () => a{index}.pop().v + {seed} % 5;"
        ),
    };
    write!(code, " console.log({index}, {f}(), f{}());", earlier % (index + 1)).unwrap();
    code
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_program_cut_into_cells_prints_what_it_prints_whole(
        steps in prop::collection::vec((0..6u8, any::<usize>(), any::<bool>(), any::<bool>()), 4..16),
    ) {
        let sandbox = sandbox!();
        let (mut program, mut cell, mut printed) = (String::new(), String::new(), String::new());
        for (index, &(kind, earlier, cut, crash)) in steps.iter().enumerate() {
            cell += &statement(index, kind, earlier);
            if cut || index + 1 == steps.len() {
                printed += sandbox.cell(&cell, &[])["stdout"].as_str().unwrap();
                program += &std::mem::take(&mut cell);
                if crash {
                    sandbox.crash(&[]);
                }
            }
        }
        // Inside a function no name goes to the pad, so this is the language's own behaviour.
        let whole = sandbox.cell(&format!("await (async () => {{ {program} }})()"), &["-p", "whole"]);
        prop_assert_eq!(printed.lines().count(), steps.len());
        prop_assert_eq!(whole["stdout"].as_str().unwrap(), printed);
    }
}
