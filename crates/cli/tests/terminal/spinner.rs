//! The spinner.

use std::fs::{self, File};

use cellkeep_testkit::{Running, sandbox};

use crate::WAIT_FOR_GO;
use crate::pty::{Terminal, has_colour};

#[test]
fn a_slow_cell_shows_on_a_terminal_only_and_is_erased_before_output() {
    let mut sandbox = sandbox!();
    let mut command = sandbox.command(&["exec", &format!("console.log('up'); {WAIT_FOR_GO}")]);
    let mut piped = Running::start(command.stderr(File::create(sandbox.path("stderr")).unwrap()));
    assert_eq!(piped.line(), "up");

    let mut coloured = Terminal::start(&sandbox, &["exec", "console.log('printed')"]);
    coloured.expect("waiting for cell 1");
    sandbox.environment.insert("NO_COLOR".into(), "1".into());
    let mut plain = Terminal::start(&sandbox, &["exec", "for (;;);"]);
    plain.expect("waiting for cell 1");
    fs::write(sandbox.path("go"), "").unwrap();

    assert!(has_colour(&coloured.expect("\r\x1b[Kprinted\r\n").finish().1));
    let (status, text) = plain.expect("running cell 3").press("\x03").expect("\r\x1b[KCancelledError").finish();
    assert!(status.code() == Some(1) && !has_colour(&text), "{text:?}");
    assert_eq!(piped.finish().1 + &fs::read_to_string(sandbox.path("stderr")).unwrap(), "");
}

#[test]
fn an_install_is_named() {
    let mut sandbox = sandbox!();
    let folder = sandbox.root().join("bin");
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/npm"), folder.join("npm")).unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    sandbox.environment.insert("PATH".into(), path.into());
    fs::write(sandbox.root().join("hold"), "").unwrap();
    let mut terminal = Terminal::start(&sandbox, &["exec", "import { id } from 'npm:a@1.0.0'; id"]);
    terminal.expect("npm install a@1.0.0");
    fs::remove_file(sandbox.root().join("hold")).unwrap();
    assert!(terminal.expect("\r\x1b[K'a 1.0.0'").finish().0.success());
}
