//! `repl` on a terminal.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use cellkeep_testkit::sandbox;

use crate::pty::{Terminal, has_colour};

const UP: &str = "\x1b[A";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

#[test]
fn an_unfinished_input_continues_and_a_paste_is_one_cell() {
    let sandbox = sandbox!();
    let mut terminal = Terminal::start(&sandbox, &["repl"]);
    terminal.enter("function twice(n: number) {\r").expect("| ").press("return n *\r2 }\r");
    terminal.enter("\r").enter("twice(\x13").expect("SyntaxError");
    terminal.enter("\x1b[200~[4321]\r.map(twice)\x1b[201~\r").expect("[ 8642 ]");
    assert!(terminal.enter(".exit\r").finish().0.success());
    let history = sandbox.json(&["history"]);
    let cells: Vec<_> = history.as_array().unwrap().iter().map(|entry| entry["code"].as_str().unwrap()).collect();
    assert_eq!(cells, ["function twice(n: number) {\nreturn n *\n2 }", "twice(", "[4321]\n.map(twice)"]);
}

#[test]
fn ctrl_c_cancels_only_the_cell_or_the_input() {
    let sandbox = sandbox!();
    let mut terminal = Terminal::start(&sandbox, &["repl"]);
    terminal.enter("let turns = 1000\r");
    for _ in 0..2 {
        terminal.enter("turns++; console.log('up'.toUpperCase()); for (;;);\r").expect("UP");
        terminal.press(CTRL_C).expect("CancelledError");
    }
    terminal.enter("turns = 0").expect("turns").press(CTRL_C);
    terminal.enter("turns\r").expect("1002");
    assert!(terminal.enter(CTRL_D).finish().0.success());
}

#[test]
fn history_is_private_outlives_the_session_and_goes_with_its_pad() {
    let sandbox = sandbox!();
    let (repl, file) = (["repl", "-p", "a"], sandbox.home.join("pads/a/repl-history"));
    Terminal::start(&sandbox, &repl).enter(CTRL_D).finish();
    assert!(!file.parent().unwrap().exists());
    Terminal::start(&sandbox, &repl).enter("[1111 *\r3]\r").enter(CTRL_D).finish();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(sandbox.said(&["check"]).0, 0);

    fs::write(&file, "\"old\"\n".repeat(1500) + &fs::read_to_string(&file).unwrap()).unwrap();
    let mut terminal = Terminal::start(&sandbox, &repl);
    terminal.enter(UP).expect("1111").press("\r").expect("[ 3333 ]").enter("");
    assert_eq!(fs::read_to_string(&file).unwrap().lines().count(), 1001);
    assert_eq!(sandbox.said(&["rm", "-p", "a"]).0, 0);
    terminal.press(CTRL_D).finish();
    assert!(!file.parent().unwrap().exists());
}

#[test]
fn tab_completes_from_the_pad() {
    let sandbox = sandbox!();
    let mut terminal = Terminal::start(&sandbox, &["repl", "--json"]);
    let mut check = |keys: &str, result: &str| {
        terminal.enter(&format!("{keys}\r")).expect(&format!(r#""result":"{result}""#));
    };
    check("typeof parseFl\t", "'function'");
    sandbox.ok("import * as paths from 'node:path'; const größe = 7, rows = [{ owner: { surname: 'Ω' } }]");
    check("'é', grö\t", "7");
    check("[...ro\t].length", "1");
    check("rows[0].owner?.sur\t.toLowerC\t()", "'ω'");
    check("paths.delim\t", "':'");
    check("typeof os.homed\t", "'function'");
    check("process.platf\t", "'linux'");
    check("'parseFl\t'", "'parseFl'");
    terminal.enter("Math.lo\t").expect("1p");
}

#[test]
fn completion_runs_no_getter_or_trap() {
    let sandbox = sandbox!();
    sandbox.ok("const inner = { secret: 1 }, box = { get lazy() { return inner } };
        const proxy = new Proxy({}, { ownKeys: () => ['secret'], get: (_, key) => key === 'lazy' ? inner : undefined });
        Object.defineProperty(globalThis, 'ambient', { get: () => inner })");
    let mut terminal = Terminal::start(&sandbox, &["repl"]);
    for object in ["box.la\t", "proxy", "proxy.lazy", "ambient", "inner"] {
        terminal.enter(&format!("{object}.sec\t\r"));
    }
    terminal.enter(CTRL_D).finish();
    let history = sandbox.json(&["history"]);
    let cells: Vec<_> = (1..6).map(|index| history[index]["code"].as_str().unwrap()).collect();
    assert_eq!(cells, ["box.lazy.sec", "proxy.sec", "proxy.lazy.sec", "ambient.sec", "inner.secret"]);
}

#[test]
fn code_is_highlighted_unless_colour_is_off() {
    let mut sandbox = sandbox!();
    Terminal::start(&sandbox, &["repl"]).enter("const n = 12").expect("\x1b[35mconst").expect("\x1b[33m12");
    sandbox.environment.insert("NO_COLOR".into(), "1".into());
    let mut terminal = Terminal::start(&sandbox, &["repl", "--timeout", "50ms"]);
    terminal.enter("for (;;);\r").expect("TimeoutError").enter("Math.lo\t").expect("log1p").press(CTRL_C);
    let (_, text) = terminal.enter(CTRL_D).finish();
    assert!(!has_colour(&text), "{text:?}");
}
