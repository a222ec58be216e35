//! A durable append, and opening a log, on the real disk.

use std::sync::Arc;

use cellkeep_disk::{Format, Log, RealDisk};
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let open = || Log::open(Arc::new(RealDisk), folder.path(), Format { name: *b"time", version: 1 }).unwrap().0;
    let mut log = open();
    criterion.bench_function("log/append_4KiB_and_sync", |bencher| {
        bencher.iter(|| log.append(1, &[7; 4096]).and_then(|_| log.sync()).unwrap())
    });
    drop(log);
    criterion.bench_function("log/open", |bencher| bencher.iter(open));
}
