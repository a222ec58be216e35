//! What readers in other processes see: while a spool is written, and after its writer or its disk has failed.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use cellkeep_disk::{Disk, LogError, RealDisk, SimulatedDisk};
use cellkeep_spool::{Channel, Follower, LogSpool, OutputCursor, Spool, SpoolError, SpoolReader, Stream};

const MAIN: Channel = Channel(1);
const FOLDER: &str = "/output";
const FIRST_SEGMENT: &str = "/output/00000001.log";

/// A writer that goes on from whatever is there.
fn writer(disk: Arc<dyn Disk>, folder: &Path) -> Result<LogSpool, SpoolError> {
    let (mut spool, _) = LogSpool::open(disk, folder)?;
    spool.open_channel(MAIN, spool.reader().published(MAIN)?, u64::MAX);
    Ok(spool)
}

fn simulated(disk: &SimulatedDisk) -> Result<LogSpool, SpoolError> {
    writer(Arc::new(disk.clone()), Path::new(FOLDER))
}

fn lines(cursors: impl IntoIterator<Item = u64>) -> Vec<u8> {
    cursors.into_iter().flat_map(|cursor| format!("{cursor:079}\n").into_bytes()).collect()
}

/// Commits that many more lines, each of which holds its cursor.
fn append(spool: &mut LogSpool, count: u64) -> Result<(), SpoolError> {
    let last = spool.published(MAIN).cursor.0;
    spool.receive(MAIN, Stream::Stdout, &lines(last + 1..=last + count))?;
    spool.commit()
}

/// Reads as another process would, with no word from the writer.
fn read(disk: &SimulatedDisk, after: u64, limit: u64) -> Result<Vec<u8>, SpoolError> {
    let mut reader = SpoolReader::new(Arc::new(disk.clone()), Path::new(FOLDER));
    let extent = reader.published(MAIN)?;
    let page = reader.replay(MAIN, extent, OutputCursor(after))?.page(limit)?;
    Ok(page.entries.into_iter().flat_map(|entry| entry.text.into_bytes()).collect())
}

/// Writes until something fails, and gives the last cursor that was published.
fn workload(disk: &SimulatedDisk) -> (u64, Result<(), SpoolError>) {
    match simulated(disk) {
        Ok(mut spool) => {
            let written = [1, 7000, 3, 1].into_iter().try_for_each(|count| append(&mut spool, count));
            assert!(written.is_ok() || matches!(append(&mut spool, 1), Err(SpoolError::Ended)));
            (spool.published(MAIN).cursor.0, written)
        }
        Err(error) => (0, Err(error)),
    }
}

/// How many times `work` goes to the disk, to read or to write.
fn cost_of(disk: &SimulatedDisk, work: impl FnOnce()) -> u64 {
    let so_far = || disk.reads() + disk.operations();
    let before = so_far();
    work();
    so_far() - before
}

fn operations_in_workload() -> u64 {
    let disk = SimulatedDisk::new();
    let before = disk.operations();
    workload(&disk).1.unwrap();
    disk.operations() - before
}

#[test]
fn a_failed_operation_ends_the_channel_and_readers_see_exactly_what_was_published() {
    let mut harmless = 0;
    for failure in 0..operations_in_workload() {
        let disk = SimulatedDisk::new();
        disk.fail(failure..failure + 1, ErrorKind::StorageFull);
        let (published, written) = workload(&disk);
        harmless += usize::from(written.is_ok());
        assert!(matches!(written, Ok(()) | Err(SpoolError::Log(LogError::Io { .. }))), "{failure}: {written:?}");
        assert!(read(&disk, 0, u64::MAX).unwrap() == lines(1..=published), "{failure}");
    }
    assert_eq!(harmless, 1 + 4, "only the log's mark, which is made once and written at each commit, may fail unseen");
}

#[test]
fn bytes_that_are_refused_for_another_channels_failure_leave_no_gap() {
    let (disk, other) = (SimulatedDisk::new(), Channel(2));
    let mut spool = simulated(&disk).unwrap();
    spool.open_channel(other, Default::default(), u64::MAX);
    spool.receive(other, Stream::Stdout, b"waiting\n").unwrap();
    disk.fail(disk.operations()..disk.operations() + 1, ErrorKind::StorageFull);
    assert!(matches!(spool.receive(MAIN, Stream::Stdout, b"first\n"), Err(SpoolError::Log(_))));
    assert!(matches!(spool.receive(MAIN, Stream::Stdout, b"second\n"), Err(SpoolError::Ended)));
}

#[test]
fn what_is_written_and_not_synced_is_invisible() {
    let disk = SimulatedDisk::new();
    let mut spool = simulated(&disk).unwrap();
    append(&mut spool, 1).unwrap();
    spool.receive(MAIN, Stream::Stdout, &lines(2..=10_000)).unwrap();
    assert!(disk.open(Path::new(FIRST_SEGMENT)).unwrap().size().unwrap() > 300_000);
    assert_eq!(read(&disk, 0, u64::MAX).unwrap(), lines([1]));
}

#[test]
fn damage_is_reported_with_its_position_and_spares_the_rest() {
    let disk = SimulatedDisk::new();
    append(&mut simulated(&disk).unwrap(), 30_000).unwrap();
    disk.open_writable(Path::new(FIRST_SEGMENT)).unwrap().write_at(b"X", 1_200_000).unwrap();
    let Err(SpoolError::Log(LogError::Damaged(damage))) = read(&disk, 0, u64::MAX) else { panic!("no damage") };
    assert!(damage.path == Path::new(FIRST_SEGMENT) && (600_000..=1_200_000).contains(&damage.offset));
    assert!(read(&disk, 0, 1000).unwrap() == lines(1..=1000));
    assert!(read(&disk, 29_000, 1000).unwrap() == lines(29_001..=30_000));
}

#[test]
fn an_extent_costs_the_same_at_any_size_and_a_page_much_the_same_at_any_cursor() {
    let disk = SimulatedDisk::new();
    let mut spool = simulated(&disk).unwrap();
    let mut extent_cost = |count| {
        (0..count).try_for_each(|_| append(&mut spool, 800)).unwrap();
        cost_of(&disk, || assert_eq!(spool.reader().published(MAIN).unwrap().bytes, spool.published(MAIN).bytes))
    };
    let (small, large) = (extent_cost(1), extent_cost(499));
    assert!(0 < small && large <= small + 8, "{small} and {large}");
    for after in [0, 1, 123_456, 399_999] {
        let cost = cost_of(&disk, || assert_eq!(read(&disk, after, 1).unwrap(), lines([after + 1])));
        assert!((1..200).contains(&cost), "{cost} at {after}");
    }
}

#[test]
fn a_flood_of_empty_lines_takes_little_more_than_its_bytes() {
    let disk = SimulatedDisk::new();
    let mut spool = simulated(&disk).unwrap();
    (0..1 << 12).for_each(|_| spool.receive(MAIN, Stream::Stdout, &[b'\n'; 1 << 8]).unwrap());
    spool.commit().unwrap();
    assert_eq!(spool.published(MAIN).cursor, OutputCursor(1 << 20));
    assert!(disk.open(Path::new(FIRST_SEGMENT)).unwrap().size().unwrap() < (1 << 20) + (80 << 10));
}

#[test]
fn a_follower_sees_each_line_once_from_before_the_spool_exists_and_across_writers() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("not/yet/made");
    let mut follower = Follower::new(&folder, MAIN, OutputCursor(0)).unwrap();
    assert_eq!(follower.next_piece(1, Duration::ZERO).unwrap(), None);
    let (caught_up, go_on) = mpsc::channel();
    let writing = std::thread::spawn(move || {
        for count in [1, 1, 60_000, 1] {
            let mut spool = writer(Arc::new(RealDisk), &folder).unwrap();
            spool.open_channel(Channel(2), spool.reader().published(Channel(2)).unwrap(), u64::MAX);
            append(&mut spool, count).unwrap();
            spool.receive(Channel(2), Stream::Stdout, b"noise\n").and_then(|()| spool.commit()).unwrap();
            go_on.recv().unwrap();
        }
    });
    let mut seen = Vec::new();
    while seen.len() < 60_003 * 80 {
        let piece = follower.next_piece(5000, Duration::MAX).unwrap().unwrap();
        seen.extend(piece.bytes);
        if [1, 2, 60_002, 60_003].contains(&piece.cursor.0) {
            caught_up.send(()).unwrap();
        }
    }
    writing.join().unwrap();
    assert!(seen == lines(1..=60_003));
    assert_eq!(follower.next_piece(1, Duration::ZERO).unwrap(), None);
}
