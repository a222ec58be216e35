//! Reading one page of a 256 MiB spool, at its start, middle and end.

use std::sync::Arc;

use cellkeep_spool::disk::RealDisk;
use cellkeep_spool::{Channel, Extent, LogSpool, OutputCursor, Spool, Stream};
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let ((mut spool, _), channel) = (LogSpool::open(Arc::new(RealDisk), folder.path()).unwrap(), Channel(1));
    spool.open_channel(channel, Extent::default(), u64::MAX);
    let mebibyte = format!("{:063}\n", 0).repeat(16 << 10);
    for _ in 0..256 {
        spool.receive(channel, Stream::Stdout, mebibyte.as_bytes()).and_then(|()| spool.commit()).unwrap();
    }
    let extent = spool.published(channel);
    for percent in [1, 50, 99] {
        let after = OutputCursor(extent.cursor.0 * percent / 100);
        criterion.bench_function(&format!("spool/page_of_100/at_{percent}_percent"), |bencher| {
            bencher.iter(|| spool.reader().replay(channel, extent, after).unwrap().page(100).unwrap());
        });
    }
}
