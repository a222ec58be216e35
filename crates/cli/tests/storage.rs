//! A real guest on a disk that loses power, and a real store that is damaged.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use cellkeep_disk::SimulatedDisk;
use cellkeep_engine::{
    CellNumber, CellReport, CellRequest, CellStatus, Engine, EngineError, GuestBuild, GuestConnection, GuestLauncher,
    launch_executable,
};
use cellkeep_testkit::{Sandbox, sandbox};

#[derive(Debug)]
struct BuiltGuest;

impl GuestLauncher for BuiltGuest {
    fn current(&self) -> GuestBuild {
        GuestBuild("built".into())
    }

    fn launch(&self, _: &GuestBuild, tree_mark: &str) -> Result<GuestConnection, EngineError> {
        Ok(launch_executable(Command::new(env!("CARGO_BIN_EXE_cellkeep-guest")), tree_mark)?)
    }
}

fn open(disk: &SimulatedDisk) -> Result<Engine, EngineError> {
    Engine::open(Arc::new(disk.clone()), Path::new("/pad"), Arc::new(BuiltGuest))
}

fn run(engine: &Engine, code: &str) -> CellReport {
    engine.run(CellRequest::new(code).unwrap()).unwrap()
}

/// The reports of the cells that were acknowledged as saved.
fn short_run(disk: &SimulatedDisk) -> Vec<CellReport> {
    let Ok(engine) = open(disk) else { return Vec::new() };
    let cell = |number| {
        let print = if number % 2 == 0 { "console.log('line', done.length);" } else { "" };
        run(&engine, &format!("var done = [...done ?? [], {number}]; {print} done"))
    };
    (1..=4).map(cell).filter(|report| report.saved).collect()
}

fn check_recovery(disk: &SimulatedDisk, acknowledged: &[CellReport], case: &str) {
    let engine = open(disk).unwrap();
    let stored = |cell| engine.watch(cell, None, None).and_then(|progress| engine.report(progress));
    for report in acknowledged {
        assert_eq!(&stored(report.cell).unwrap(), report, "{case}");
    }
    // The state is that of the last cell that reads as saved, whether or not its caller heard so,
    // or of a later one whose save failed and was made up for when the engine stopped.
    let ended: Vec<_> = (1..=4)
        .filter_map(|cell| stored(CellNumber(cell)).ok())
        .filter(|report| report.status != CellStatus::Crashed)
        .collect();
    let last = |among: &dyn Fn(&&CellReport) -> bool| ended.iter().rfind(among).map_or(0, |report| report.cell.0);
    let report = run(&engine, "var done; done ??= []; done.every((n, at) => n === at + 1) && done.length");
    let held: u64 = report.result.unwrap().parse().unwrap();
    assert!(report.saved && [last(&|report| report.saved), last(&|_| true)].contains(&held), "{case}: it holds {held}");
}

fn for_each_operation(mut check: impl FnMut(SimulatedDisk, u64)) {
    let created = SimulatedDisk::new();
    Engine::create(Arc::new(created.clone()), Path::new("/pad"), &BuiltGuest).unwrap();
    let clean = created.restart(0);
    assert_eq!(short_run(&clean).len(), 4);
    (0..clean.operations()).for_each(|operation| check(created.restart(0), operation));
}

#[test]
fn a_power_cut_at_any_operation_loses_no_acknowledged_cell() {
    for_each_operation(|disk, operation| {
        disk.cut_power_at(operation);
        let acknowledged = short_run(&disk);
        (0..3).for_each(|seed| {
            check_recovery(&disk.restart(seed), &acknowledged, &format!("cut {operation}, seed {seed}"))
        });
    });
}

#[test]
fn a_failure_of_any_operation_costs_at_most_one_save() {
    for_each_operation(|disk, operation| {
        disk.fail(operation..operation + 1, std::io::ErrorKind::StorageFull);
        let acknowledged = short_run(&disk);
        assert!(acknowledged.len() >= 3 || open(&disk).is_ok_and(|engine| engine.activity().last_cell.0 == 0));
        check_recovery(&disk.restart(operation), &acknowledged, &format!("failure at {operation}"));
    });
}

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
fn a_damaged_commit_record_is_reported_and_never_skipped() {
    let (sandbox, file) = pad_with_two_cells("const second = 2");
    // The last record is a seal of 36 bytes, and the commit comes just before it.
    let damaged = flip(&file, |bytes| bytes.iter().rposition(|&byte| byte != 0).unwrap() - 45);
    for _ in 0..2 {
        let (exit, said) = sandbox.said(&["exec", "first"]);
        assert!(exit == 2 && said.contains("damaged") && said.contains("rewind 1"), "{said}");
        sandbox.run(&["stop"]);
    }
    assert_eq!(fs::read(&file).unwrap(), damaged);
    assert_eq!(sandbox.said(&["rewind", "1"]).0, 0);
    assert_eq!(sandbox.ok("[first, typeof second]"), "[ 1, 'undefined' ]");
}

#[test]
fn a_damaged_copy_of_the_current_guest_is_replaced() {
    let (sandbox, _) = pad_with_two_cells("const second = 2");
    let copy = Sandbox::files(&sandbox.home).into_iter().find(|file| file.ends_with("cellkeep-guest")).unwrap();
    let damaged = flip(&copy, |bytes| bytes.len() / 2);
    assert_eq!(sandbox.ok("first + second"), "3");
    assert!(fs::read(&copy).unwrap() != damaged);
}
