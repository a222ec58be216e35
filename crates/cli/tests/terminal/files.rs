//! `exec -f` with `// %%` lines.

use std::fs;
use std::process::Output;

use cellkeep_process::Signal;
use cellkeep_testkit::{Sandbox, sandbox};
use serde_json::json;

use crate::{WAIT_FOR_GO, each};

fn run_file(sandbox: &Sandbox, source: &str, flags: &[&str]) -> Output {
    fs::write(sandbox.path("cells.ts"), source).unwrap();
    sandbox.run(&[&["exec", "--json", "-f", "cells.ts"], flags].concat())
}

#[test]
fn cells_run_until_one_fails_and_lines_are_the_files() {
    let source = "// %% One\nfunction fail() {\n  throw new Error('no')\n}\n// %%\n// Nothing.\n//%%\n{ a: 1 }\n// %%\nfail()\n// %%\nran = 1";
    for source in [source.to_owned(), format!("\u{feff}{}", source.replace('\n', "\r\n"))] {
        let sandbox = sandbox!();
        let output = run_file(&sandbox, &source, &[]);
        assert_eq!(each(&output.stdout, "/result"), json!([null, "{ a: 1 }", null]));
        assert_eq!(each(&output.stdout, "/error/line")[2], 3);
        let stack = each(&output.stdout, "/error/stack")[2].to_string();
        assert!(stack.contains("cell 1:3:") && stack.contains("cell 3:10:"), "{stack}");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "the cells from line 11 on did not run\n");
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(sandbox.ok("typeof ran"), "'undefined'");
    }
}

#[test]
fn only_a_divider_at_the_top_level_of_a_file_divides() {
    let sandbox = sandbox!();
    let source = "/*\n// %%\n*/\n// %%%%\n[\n// %%\n`\n// %%\n`] // %%\n// %%\n2";
    assert_eq!(each(&run_file(&sandbox, source, &[]).stdout, "/result"), json!([r"[ '\n// %%\n' ]", "2"]));
    assert_eq!(each(&run_file(&sandbox, "// %%\n", &[]).stdout, "/status"), json!(["ok"]));
    assert_eq!(sandbox.ok("1;\n// %%\n2"), "2");
}

#[test]
fn nothing_runs_of_a_file_that_is_too_long_or_detached() {
    let sandbox = sandbox!();
    let long = format!("ran = 1\n// %%\n{}", " ".repeat(5 << 20));
    assert_eq!(each(&run_file(&sandbox, &long, &[]).stdout, "/error/name"), json!(["RangeError"]));
    assert_eq!(run_file(&sandbox, "ran = 1\n// %%\n2", &["--detach"]).status.code(), Some(2));
    assert_eq!(sandbox.ok("typeof ran"), "'undefined'");
    assert!(run_file(&sandbox, "// %%\n1", &["--detach"]).status.success());
}

#[test]
fn an_id_resumes_a_file_and_runs_nothing_twice() {
    let sandbox = sandbox!();
    sandbox.ok("let n = 0");
    let source = format!("++n\n// %%\nconsole.log('up'); {WAIT_FOR_GO} ++n\n// %%\n++n");
    fs::write(sandbox.path("cells.ts"), &source).unwrap();
    let mut client = sandbox.start(&["exec", "-f", "cells.ts", "--id", "once"]);
    assert_eq!([client.line(), client.line()], ["1", "up"]);
    Sandbox::kill(&[client.id()]);
    fs::write(sandbox.path("go"), "").unwrap();
    for _ in 0..2 {
        assert_eq!(each(&run_file(&sandbox, &source, &["--id", "once"]).stdout, "/result"), json!(["1", "2", "3"]));
    }
    for other in [source.replace("// %%", ";"), source.replace("'up'", "'down'")] {
        assert_eq!(run_file(&sandbox, &other, &["--id", "once"]).status.code(), Some(2));
    }
    assert_eq!(sandbox.ok("n"), "3");
}

#[test]
fn an_interrupt_stops_the_file() {
    let sandbox = sandbox!();
    fs::write(sandbox.path("cells.ts"), "1\n// %%\nconsole.log('up'); for (;;);\n// %%\nran = 1").unwrap();
    let mut client = sandbox.start(&["exec", "-f", "cells.ts"]);
    assert_eq!([client.line(), client.line()], ["1", "up"]);
    client.id().signal(Signal::INT);
    assert_eq!(client.finish().0.code(), Some(1));
    assert_eq!(sandbox.ok("typeof ran"), "'undefined'");
}

#[test]
fn a_closed_pipe_that_leaves_cells_out_is_quiet_but_no_success() {
    let sandbox = sandbox!();
    fs::write(sandbox.path("cells.ts"), "1\n// %%\nran = 1").unwrap();
    let (_, closed) = std::io::pipe().unwrap();
    let output = sandbox.command(&["exec", "-f", "cells.ts"]).stdout(closed).output().unwrap();
    assert!(output.status.code() == Some(1) && output.stderr.is_empty(), "{output:?}");
    assert_eq!(sandbox.ok("typeof ran"), "'undefined'");
}
