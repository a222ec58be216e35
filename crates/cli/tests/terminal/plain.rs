//! `repl` without a terminal.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;

use cellkeep_process::Signal;
use cellkeep_testkit::sandbox;
use serde_json::json;

use crate::each;

#[test]
fn a_cell_ends_at_the_first_line_that_finishes_it() {
    let cells = [
        ("\u{feff}let n = [\r\n1,\r\n].length; n", "1"),
        ("n +\n\n// )\n1", "2"),
        ("`a${\n`}`\n}\n`", r"'a}\n'"),
        ("/* (\n*/ '(' + \"\\\"[\"", r#"'("['"#),
        ("'a\\\r\nb'", "'ab'"),
        ("/[/(]`/.test('(`')", "true"),
        ("(n! / 2) + (n++ / 2)", "1"),
        ("if (n)\n/'/.test('') && n++; n--", "2"),
        ("n; do { n++ } while (n < 3)", ""),
        ("({ in: 5 }).\nin", "5"),
        ("type Rows = Array<string>", ""),
        ("[1.] as const", "[ 1 ]"),
        ("const next = () =>\nn; next()", "3"),
        ("2.", "2"),
    ];
    let input: String = cells.iter().map(|(code, _)| format!("{code}\n\n// between\n")).collect();
    let output = sandbox!().run_with_input(&["repl", "--json"], input.as_bytes());
    let expected: Vec<_> = cells.iter().map(|(_, result)| Some(result).filter(|result| !result.is_empty())).collect();
    assert_eq!(each(&output.stdout, "/result"), json!(expected));
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_failure_sets_the_status_and_no_part_of_a_bad_cell_runs() {
    let sandbox = sandbox!();
    let output = sandbox.run_with_input(&["repl", "--json"], b"function f() {\n'open\nran = 1\n}\n)\n1\n[2,");
    assert_eq!(each(&output.stdout, "/status"), json!(["error", "error", "ok", "error"]));
    assert_eq!(output.status.code(), Some(1));
    let long = format!("[{}\nran = 1\n]", "1,\n".repeat(1_500_000));
    for input in [long.as_bytes(), b"'\xff'\nran = 1"] {
        assert_eq!(sandbox.run_with_input(&["repl"], input).status.code(), Some(2));
    }
    assert_eq!(sandbox.ok("typeof ran"), "'undefined'");
}

#[test]
fn an_interrupt_cancels_a_cell_and_between_cells_it_leaves() {
    let sandbox = sandbox!();
    let mut repl = sandbox.start(&["repl"]);
    writeln!(repl.stdin.as_ref().unwrap(), "console.log('up'); for (;;);\n'next'").unwrap();
    assert_eq!(repl.line(), "up");
    repl.id().signal(Signal::INT);
    assert_eq!(repl.line(), "'next'");
    let _still_open = repl.stdin.take();
    repl.id().signal(Signal::INT);
    assert_eq!(repl.finish().0.signal(), Some(Signal::INT.as_raw()));
}
