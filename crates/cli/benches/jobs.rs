//! 256 MiB of 80-byte lines through `job start`, beside the plain ways to make them durable, and their replay.
//!
//! Each run takes a whole file, so this times its own rounds. They are interleaved, because a disk's speed drifts.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use cellkeep_testkit::{Sandbox, sandbox, until};

const LINE_BYTES: usize = 80;
const LINES: usize = (256 << 20) / LINE_BYTES;
const ROUNDS: usize = 5;

/// A sync for each of the lines would take most of an hour.
const LINES_SYNCED_ALONE: usize = 2000;

fn line(number: usize) -> String {
    format!("{number:0width$}\n", width = LINE_BYTES - 1)
}

fn megabytes_a_second(lines: usize, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    (lines * LINE_BYTES) as f64 / 1e6 / start.elapsed().as_secs_f64()
}

fn run(command: &mut Command, stdout: impl Into<Stdio>) {
    assert!(command.stdout(stdout).status().unwrap().success(), "{command:?}");
}

fn cat_and_one_sync(sandbox: &Sandbox) -> f64 {
    let copy = File::create(sandbox.path("copy")).unwrap();
    megabytes_a_second(LINES, || {
        run(sandbox.program("cat").arg("lines"), copy.try_clone().unwrap());
        copy.sync_data().unwrap();
    })
}

fn one_sync_a_line(sandbox: &Sandbox) -> f64 {
    let mut file = File::create(sandbox.path("synced")).unwrap();
    megabytes_a_second(LINES_SYNCED_ALONE, || {
        for number in 0..LINES_SYNCED_ALONE {
            file.write_all(line(number).as_bytes()).and_then(|()| file.sync_data()).unwrap();
        }
    })
}

fn through_a_job(sandbox: &Sandbox) -> f64 {
    sandbox.run(&["job", "rm", "flood"]);
    let rate = megabytes_a_second(LINES, || {
        sandbox.run(&["job", "start", "--id", "flood", "--quota", "1GiB", "--", "cat", "lines"]);
        run(&mut sandbox.command(&["job", "wait", "flood"]), Stdio::null());
    });
    assert_eq!(sandbox.json(&["job", "status", "flood"])["cursor"], LINES);
    rate
}

fn replay(sandbox: &Sandbox) -> f64 {
    megabytes_a_second(LINES, || run(&mut sandbox.command(&["job", "output", "flood"]), Stdio::null()))
}

/// The most that the keeper has held by the end of a flood. The second `cat` keeps it there to be asked.
fn keeper_mebibytes(sandbox: &Sandbox) -> f64 {
    sandbox.run(&["job", "start", "--id", "held", "--quota", "1GiB", "--", "cat", "lines", "-"]);
    let status = || sandbox.json(&["job", "status", "held"]);
    until("the flood is stored", || status()["cursor"] == LINES);
    let memory = fs::read_to_string(format!("/proc/{}/status", status()["keeper_pid"])).unwrap();
    let peak = memory.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    peak.unwrap().trim().parse::<f64>().unwrap() / 1024.0
}

fn main() -> ExitCode {
    let sandbox = sandbox!();
    fs::write(sandbox.path("lines"), (0..LINES).map(line).collect::<String>()).unwrap();
    File::open(sandbox.path("lines")).unwrap().sync_all().unwrap();

    let ways = [cat_and_one_sync, one_sync_a_line, through_a_job, replay];
    let rounds: [_; ROUNDS] = std::array::from_fn(|_| ways.map(|way| way(&sandbox)));
    let names = ["cat and one sync", "one sync a line", "job start and wait", "job output"];
    let [cat, alone, job, replayed] = std::array::from_fn(|way| {
        let mut rates = rounds.map(|round| round[way]);
        rates.sort_by(f64::total_cmp);
        println!("{:20} {:9.2} MB/s ({:.2} to {:.2})", names[way], rates[ROUNDS / 2], rates[0], rates[ROUNDS - 1]);
        rates[ROUNDS / 2]
    });

    let targets = [
        ("job / cat and one sync", job / cat, 0.5..f64::INFINITY),
        ("job / one sync a line", job / alone, 100.0..f64::INFINITY),
        ("replay, MB/s", replayed, 1000.0..f64::INFINITY),
        ("keeper's peak, MiB", keeper_mebibytes(&sandbox), 0.0..32.0),
    ];
    let mut status = ExitCode::SUCCESS;
    for (name, value, target) in targets {
        println!("{name:24} {value:9.2}  target {target:?}");
        if !target.contains(&value) {
            status = ExitCode::FAILURE;
        }
    }
    status
}
