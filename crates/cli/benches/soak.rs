//! 20,000 good and bad cells in one pad. It prints memory, descriptors and latency as it goes, and
//! fails if the first two grow or a cell ends in the wrong way.

use std::time::{Duration, Instant};

use bytesize::ByteSize;
use cellkeep_engine::{CellRequest, CellStatus, Limits};
use cellkeep_testkit::{Sandbox, sandbox};

const ROUNDS: usize = 10;
const CELLS_IN_A_ROUND: usize = 2000;

/// A cell, and how it must end. The first is the one that is timed.
const CELLS: [(&str, CellStatus); 14] = [
    ("n = n + 1", CellStatus::Ok),
    ("const f = (x: number) => [x, { n }]; class C { f = f }; console.log(new C().f(1))", CellStatus::Ok),
    ("const list = Array.from({ length: 500 }, (_, i) => ({ i, list: null })); list[0].list = list; 0", CellStatus::Ok),
    ("await new Promise(resolve => setImmediate(resolve)); Promise.reject(new Error('stray')); 0", CellStatus::Ok),
    ("(await sh`echo hi`).stdout + fs.readFileSync('/dev/null', 'utf8')", CellStatus::Ok),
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

fn descriptors(pid: u32) -> usize {
    std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

fn main() {
    let sandbox = sandbox!();
    let (mut pad, mut rng, mut samples) = (sandbox.pad("soak"), fastrand::Rng::with_seed(1), Vec::new());
    pad.ok("let n = 0");
    println!("cells   keeper memory  guest memory  descriptors  processes  small cell: median, 99th");
    for round in 1..=ROUNDS {
        let mut latencies = Vec::new();
        for _ in 0..CELLS_IN_A_ROUND {
            let index = if rng.bool() { 0 } else { rng.usize(..CELLS.len()) };
            let (code, status) = CELLS[index];
            let timeout = Duration::from_millis(if status == CellStatus::Timeout { 5 } else { 60_000 });
            let limits = Limits { timeout, memory_bytes: 64 << 20, quota_bytes: 10_000 };
            let (request, start) = (CellRequest { limits, ..CellRequest::new(code).unwrap() }, Instant::now());
            let report = pad.client.run(request).unwrap();
            latencies.extend((index == 0).then(|| start.elapsed()));
            assert!(report.status == status && report.saved, "{code}: {report:?}");
        }
        let status = pad.client.status().unwrap();
        let pids = [status.keeper_pid.unwrap(), status.guest_pid.unwrap()];
        let (memory, open) = (pids.map(Sandbox::resident_bytes), pids.map(descriptors));
        latencies.sort();
        let [median, slow] = [50, 99].map(|percent| latencies[latencies.len() * percent / 100]);
        let ([keeper, guest], processes) = (memory.map(|bytes| ByteSize(bytes).to_string()), sandbox.processes().len());
        println!(
            "{:<6}  {keeper:13}  {guest:12}  {open:?}     {processes:<9}  {median:.2?}, {slow:.2?}",
            round * CELLS_IN_A_ROUND
        );
        samples.push((memory.iter().sum::<u64>(), open.iter().sum::<usize>()));
    }
    let peak = |rounds: &[(u64, usize)]| {
        rounds.iter().fold((0, 0), |peak, &(memory, open)| (memory.max(peak.0), open.max(peak.1)))
    };
    let (early, late) = (peak(&samples[..ROUNDS / 2]), peak(&samples[ROUNDS / 2..]));
    assert!(
        late.0 < early.0 + early.0 / 10 && late.1 <= early.1 + 8,
        "the first half peaks at {early:?} and the second at {late:?}"
    );
}
