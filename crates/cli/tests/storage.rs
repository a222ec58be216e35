//! What a user is told, and can still do, when a real store is damaged.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cellkeep_disk::SimulatedDisk;
use cellkeep_engine::{CellRequest, Engine, GuestLibrary};
use cellkeep_spool::OutputCursor;
use cellkeep_testkit::{Sandbox, sandbox};

/// A sleeping pad with two cells, and its newest state file.
fn pad_with_two_cells(second: &str) -> (Sandbox, PathBuf) {
    let sandbox = sandbox!();
    sandbox.ok("const first = 1");
    sandbox.ok(second);
    sandbox.crash(&[]);
    let newest = Sandbox::files(&sandbox.home.join("pads")).pop().unwrap();
    (sandbox, newest)
}

fn flip(file: &Path, find: impl FnOnce(&[u8]) -> usize) -> Vec<u8> {
    let mut bytes = fs::read(file).unwrap();
    let at = find(&bytes);
    bytes[at] ^= 1;
    fs::write(file, &bytes).unwrap();
    bytes
}

#[test]
fn a_damaged_page_is_found_before_use_and_the_state_before_it_can_be_had() {
    let (sandbox, file) = pad_with_two_cells("const noise = Float64Array.from({ length: 1e5 }, Math.random)");
    let damaged = flip(&file, |bytes| bytes.len() / 2);
    let report = sandbox.cell("noise.reduce((a, b) => a + b)", &[]);
    let notice = report["notice"].as_str().unwrap();
    assert!(report["status"] == "crashed" && notice.contains("damaged") && notice.contains("rewind 1"), "{report}");
    assert_eq!(sandbox.said(&["rewind", "1"]).0, 0);
    assert_eq!(sandbox.ok("[first, typeof noise]"), "[ 1, 'undefined' ]");
    let written = damaged.iter().rposition(|&byte| byte != 0).unwrap();
    assert!(fs::read(&file).unwrap().starts_with(&damaged[..written]));
}

#[test]
fn scans_read_ahead_in_either_direction_and_damage_that_they_do_not_reach_costs_nothing() {
    let sandbox = sandbox!();
    sandbox.ok("const words = new Uint32Array(4 << 20); for (let i = 0; i < words.length; i += 64) words[i] = i + 1");
    // The mark is noise, so it is stored as it is.
    sandbox.ok("words.set([0x9e3779b9, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f, 0x165667b1], words.length - 63)");
    let count = |steps: &str| {
        sandbox.crash(&[]);
        sandbox.cell(&format!("let right = 0; for ({steps}) right += words[i] === i + 1; right"), &[])
    };
    assert_eq!(count("let i = 0; i < words.length; i += 64")["result"], "65536");
    assert_eq!(count("let i = words.length - 64; i >= 0; i -= 64")["result"], "65536");

    let mark = [0x85eb_ca6b_u32, 0xc2b2_ae35, 0x27d4_eb2f].map(u32::to_le_bytes).concat();
    let find = |bytes: &[u8]| bytes.windows(mark.len()).position(|window| window == mark);
    sandbox.crash(&[]);
    let files = Sandbox::files(&sandbox.home.join("pads"));
    flip(files.iter().find(|file| find(&fs::read(file).unwrap()).is_some()).unwrap(), |bytes| find(bytes).unwrap());
    // This ends 2 MiB short of the damage.
    assert_eq!(count("let i = 0; i < 7 << 19; i += 64")["result"], "57344");
    assert_eq!(count("let i = 0; i < words.length; i += 64")["status"], "crashed");
}

#[test]
fn a_damaged_commit_record_is_reported_and_never_skipped() {
    let (sandbox, file) = pad_with_two_cells("const second = 2");
    // The last record is a seal of 36 bytes, and the commit comes just before it.
    let damaged = flip(&file, |bytes| bytes.iter().rposition(|&byte| byte != 0).unwrap() - 45);
    for command in [&["exec", "first"][..], &["wait", "2"], &["output", "2"], &["history"], &["exec", "first"]] {
        let (exit, said) = sandbox.said(command);
        assert!(exit == 2 && said.contains("damaged") && said.contains("rewind 1"), "{said}");
        sandbox.run(&["stop"]);
    }
    assert_eq!(fs::read(&file).unwrap(), damaged);
    assert_eq!(sandbox.said(&["rewind", "1"]).0, 0);
    assert_eq!(sandbox.ok("[first, typeof second]"), "[ 1, 'undefined' ]");
    assert_eq!(sandbox.json(&["wait", "2"])["error"]["message"], "the record of how the cell ended is damaged");
}

#[test]
fn damage_to_what_a_crashed_cell_printed_costs_only_that_output() {
    let sandbox = sandbox!();
    sandbox.ok("const first = 1; console.log('kept')");
    sandbox.run(&["exec", "--detach", "console.log('harmed'); for (;;);"]);
    assert_eq!(sandbox.said(&["output", "2", "--follow", "--limit", "1"]).1, "harmed\n");
    sandbox.crash(&[]);
    let file = Sandbox::files(&sandbox.home).into_iter().find(|file| file.ends_with("output/00000001.log")).unwrap();
    flip(&file, |bytes| bytes.windows(6).position(|window| window == b"harmed").unwrap());
    let is_reported = |command: &[&str]| matches!(sandbox.said(command), (2, said) if said.contains("damaged at byte"));

    assert!(is_reported(&["check"]));
    let report = sandbox.cell("console.log(first)", &[]);
    assert!(report["stdout"] == "1\n" && report["notice"].as_str().unwrap().contains("damaged"), "{report}");
    sandbox.crash(&[]);
    assert!(is_reported(&["output", "2"]) && is_reported(&["check"]));
    assert_eq!(sandbox.said(&["output", "1"]), (0, "kept\n".to_owned()));
}

#[test]
fn a_damaged_copy_of_the_current_guest_is_replaced() {
    let (sandbox, _) = pad_with_two_cells("const second = 2");
    let copy = Sandbox::files(&sandbox.home).into_iter().find(|file| file.ends_with("cellkeep-guest")).unwrap();
    let damaged = flip(&copy, |bytes| bytes.len() / 2);
    assert_eq!(sandbox.ok("first + second"), "3");
    assert!(fs::read(&copy).unwrap() != damaged);
}

#[test]
fn a_failed_read_takes_no_output_from_a_report() {
    let (sandbox, whole, folder) = (sandbox!(), SimulatedDisk::new(), Path::new("/pad"));
    let guests = GuestLibrary::new(&sandbox.home.join("guests"), &sandbox.executable.with_file_name("cellkeep-guest"));
    let guests = Arc::new(guests.unwrap());
    Engine::create(Arc::new(whole.clone()), folder, &*guests).unwrap();
    for read in 0.. {
        let disk = whole.duplicate();
        let engine = Engine::open(Arc::new(disk.clone()), folder, guests.clone()).unwrap();
        let submit = |code| engine.submit(CellRequest::new(code).unwrap(), |_| ()).unwrap();
        let cell = submit("console.log('early'); await new Promise((resolve) => setTimeout(resolve, 1e9))");
        engine.watch(cell, Some(OutputCursor(0)), None).unwrap();
        // Its arrival has the record of that output written, so the commit must read it.
        let next = submit("0");
        let failing = disk.reads() + read;
        disk.fail_read(failing);
        engine.cancel(Some(cell)).unwrap();
        let report = || engine.report(engine.watch(cell, None, None)?);
        assert_eq!(report().or_else(|_| report()).unwrap().stdout, "early\n", "after a failure of read {read}");
        let _ = engine.watch(next, None, None);
        if disk.reads() <= failing {
            return;
        }
    }
}
