//! 20,000 good and bad cells in one pad. It fails if a cell ends in the wrong way, or if memory,
//! descriptors or latency are higher late in the run than earlier.
//!
//! Garbage and compactions come and go, so each round counts the least memory and the median number of descriptors
//! that it saw. The machine's speed comes and goes too, so each round times a small cell against a new pad, in turns.

use std::time::{Duration, Instant};

use cellkeep_engine::{CellRequest, CellStatus, Limits};
use cellkeep_testkit::{Pad, Sandbox, sandbox};

const ROUNDS: usize = 10;
const SAMPLES_IN_A_ROUND: usize = 100;
const CELLS_IN_A_SAMPLE: usize = 20;
const TIMED_IN_A_SAMPLE: usize = 3;

/// The rounds before this one fill caches and the allocator's arenas.
const FIRST_WARM_ROUND: usize = 2;

/// A cell, and how it must end. The first is the one that is timed.
const CELLS: [(&str, CellStatus); 15] = [
    ("n = n + 1", CellStatus::Ok),
    ("const f = (x: number) => [x, { n }]; class C { f = f }; console.log(new C().f(1))", CellStatus::Ok),
    ("const list = Array.from({ length: 500 }, (_, i) => ({ i, list: null })); list[0].list = list; 0", CellStatus::Ok),
    ("await new Promise(resolve => setImmediate(resolve)); Promise.reject(new Error('stray')); 0", CellStatus::Ok),
    ("(await sh`echo hi`).stdout + fs.readFileSync('/dev/null', 'utf8')", CellStatus::Ok),
    ("(async () => { for await (const _ of [1, 2]) process.nextTick(() => {}) })()", CellStatus::Ok),
    ("missing()", CellStatus::Error),
    ("const = ;", CellStatus::Error),
    ("await new Promise(() => {})", CellStatus::Error),
    ("for (;;) console.log('flood'.repeat(99))", CellStatus::Error),
    ("new Uint8Array(1e9)", CellStatus::Error),
    ("(function down() { down() })()", CellStatus::Error),
    ("fs.openSync('/dev/null'); setInterval(() => {}, 1e6); process.exit(1)", CellStatus::Error),
    ("for (;;);", CellStatus::Timeout),
    ("await sh`sleep 99`", CellStatus::Timeout),
];

/// What is measured, and by how much of itself and how many units it may rise.
const MEASURES: [(&str, f64, f64); 6] = [
    ("keeper MiB", 0.0, 1.0),
    ("guest MiB", 0.0, 1.0),
    ("live KiB", 0.0, 256.0),
    ("descriptors", 0.0, 2.0),
    ("processes", 0.0, 0.0),
    ("vs new pad", 0.25, 0.0),
];

fn descriptors(pid: u32) -> f64 {
    std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count() as f64
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn run_any_cell(pad: &mut Pad, rng: &mut fastrand::Rng) {
    let (code, status) = CELLS[if rng.bool() { 0 } else { rng.usize(..CELLS.len()) }];
    let timeout = Duration::from_millis(if status == CellStatus::Timeout { 5 } else { 60_000 });
    let limits = Limits { timeout, memory_bytes: 64 << 20, quota_bytes: 10_000 };
    let report = pad.client.run(CellRequest { limits, ..CellRequest::new(code).unwrap() }).unwrap();
    assert!(report.status == status && report.saved, "{code}: {report:?}");
}

fn small_cell_ms(pad: &mut Pad) -> f64 {
    let start = Instant::now();
    pad.ok(CELLS[0].0);
    start.elapsed().as_secs_f64() * 1000.0
}

/// A value for each of [`MEASURES`], and the time of a small cell.
fn run_round(sandbox: &Sandbox, pad: &mut Pad, rng: &mut fastrand::Rng) -> ([f64; 6], f64) {
    let mut new_pad = sandbox.pad("new");
    new_pad.ok("let n = 0");
    let (mut least_bytes, mut open, mut times) = ([u64::MAX; 2], Vec::new(), Vec::new());
    for _ in 0..SAMPLES_IN_A_ROUND {
        (0..CELLS_IN_A_SAMPLE).for_each(|_| run_any_cell(pad, rng));
        times.extend((0..TIMED_IN_A_SAMPLE).map(|_| (small_cell_ms(pad), small_cell_ms(&mut new_pad))));
        let status = pad.client.status().unwrap();
        let [keeper, guest] = [status.keeper_pid.unwrap(), status.guest_pid.unwrap()];
        let bytes = [keeper, guest].map(Sandbox::resident_bytes);
        least_bytes = std::array::from_fn(|index| least_bytes[index].min(bytes[index]));
        open.push(descriptors(keeper) + descriptors(guest));
    }
    assert!(sandbox.run(&["rm", "-p", "new"]).status.success());
    // This forces a collection, so that what is left is live.
    pad.ok("for (let i = 0; i < 4; i++) ({ big: new Uint8Array(8 << 20), after: {} }); 0");
    let live_bytes: f64 = pad.ok("process.memoryUsage().heapUsed").parse().unwrap();
    let [keeper, guest] = least_bytes.map(|bytes| bytes as f64 / f64::from(1 << 20));
    let (ratio, small_ms) = (median(times.iter().map(|(old, new)| old / new)), median(times.iter().map(|pair| pair.0)));
    ([keeper, guest, live_bytes / 1024.0, median(open), sandbox.processes().len() as f64, ratio], small_ms)
}

fn main() {
    let sandbox = sandbox!();
    let (mut pad, mut rng, mut rounds) = (sandbox.pad("soak"), fastrand::Rng::with_seed(1), Vec::new());
    pad.ok("let n = 0");
    println!(" cells{}  small cell ms", MEASURES.map(|(name, ..)| format!("{name:>13}")).concat());
    for round in 1..=ROUNDS {
        let (values, small_ms) = run_round(&sandbox, &mut pad, &mut rng);
        let cells = round * SAMPLES_IN_A_ROUND * CELLS_IN_A_SAMPLE;
        println!("{cells:6}{}{small_ms:15.2}", values.map(|value| format!("{value:13.2}")).concat());
        rounds.push(values);
    }
    for (index, (name, share, units)) in MEASURES.into_iter().enumerate() {
        let [early, late] =
            [FIRST_WARM_ROUND, ROUNDS - 3].map(|first| median(rounds[first..][..3].iter().map(|round| round[index])));
        assert!(late <= early * (1.0 + share) + units, "{name} rose from {early:.2} to {late:.2}");
    }
}
