//! What saving and waking cost in a small pad and in a large one, through an `Engine`, sync included.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cellkeep_disk::{Disk, RealDisk};
use cellkeep_engine::{CellRequest, Engine, GuestLibrary};
use cellkeep_testkit::Sandbox;
use criterion::{BenchmarkId, Criterion};

struct Pad {
    folder: PathBuf,
    guests: Arc<GuestLibrary>,
}

impl Pad {
    fn open(&self) -> Engine {
        Engine::open(Arc::new(RealDisk), &self.folder, self.guests.clone()).unwrap()
    }

    /// The average growth of the pad's files when `code` runs that many times.
    fn bytes_stored(&self, engine: &Engine, code: &str, times: u64) -> u64 {
        let size = || Sandbox::files(&self.folder).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
        let before = size();
        (0..times).for_each(|_| run(engine, code));
        (size() - before) / times
    }
}

fn run(engine: &Engine, code: &str) {
    let report = engine.run(CellRequest::new(code).unwrap()).unwrap();
    assert!(report.succeeded(), "{report:?}");
}

fn one_sync(criterion: &mut Criterion, folder: &Path) {
    let file = RealDisk.create(&folder.join("sync")).unwrap();
    criterion.bench_function("one_sync", |bencher| {
        bencher.iter(|| file.write_at(&[1; 4096], 0).and_then(|()| file.sync()).unwrap())
    });
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let guests = Arc::new(
        GuestLibrary::new(&root.path().join("guests"), env!("CARGO_BIN_EXE_cellkeep-guest").as_ref()).unwrap(),
    );
    one_sync(&mut criterion, root.path());
    for rows in [10_000, 1_000_000] {
        let pad = Pad { folder: root.path().join(rows.to_string()), guests: guests.clone() };
        guests.create_pad(&pad.folder).unwrap();
        let engine = pad.open();
        let load = cellkeep_testkit::rows(rows);
        let change = "rows[5000].score += 1";
        println!("{rows} rows: loading stores {} bytes", pad.bytes_stored(&engine, &load, 1));
        println!("{rows} rows: changing one stores {} bytes", pad.bytes_stored(&engine, change, 500));
        criterion.bench_function(&format!("change_one_row/{rows}"), |bencher| bencher.iter(|| run(&engine, change)));
        println!(
            "{rows} rows: a copy by slice() stores {} bytes",
            pad.bytes_stored(&engine, "const copy = rows.slice()", 1)
        );
        drop(engine);

        let wake = || {
            let start = Instant::now();
            let engine = pad.open();
            run(&engine, "rows[5000].score");
            start.elapsed()
        };
        let mut group = criterion.benchmark_group("wake_and_read_one_row");
        group.bench_function(BenchmarkId::from_parameter(rows), |bencher| {
            bencher.iter_custom(|times| (0..times).map(|_| wake()).sum())
        });
    }
    criterion.final_summary();
}
