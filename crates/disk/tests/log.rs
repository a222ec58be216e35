//! The log against failed calls and damage. Power cuts at every operation are in `cargo xtask prove`.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, Format, Log, LogError, LogReader, Position, RealDisk, SimulatedDisk};

const FORMAT: Format = Format { name: *b"test", version: 1 };
const FOLDER: &str = "/deep/log";
const FIRST_SEGMENT: &str = "/deep/log/00000001.log";

fn open(disk: &SimulatedDisk) -> Result<Log, LogError> {
    let (mut log, _) = Log::open(Arc::new(disk.clone()), Path::new(FOLDER), FORMAT)?;
    log.set_segment_bytes(2000);
    Ok(log)
}

fn payload(tag: u64) -> Vec<u8> {
    vec![tag as u8 + 1; if tag == 7 { 70_000 } else { 1 + tag as usize * 90 }]
}

/// The tags of all committed records, as another process would read them.
fn read(mut reader: LogReader) -> Result<Vec<u64>, LogError> {
    let (mut tags, mut at, end) = (Vec::new(), Position::START, reader.committed()?);
    while let Some(record) = reader.next(at, end)? {
        assert_eq!(reader.payload(&record)?, payload(record.tag));
        tags.push(record.tag);
        at = record.end();
    }
    Ok(tags)
}

/// Appends pairs of records, going on after failures, and returns the tags that were acknowledged.
fn workload(disk: &SimulatedDisk) -> Vec<u64> {
    let Ok(mut log) = open(disk) else { return Vec::new() };
    let mut commit = |pair: &[u64; 2]| {
        pair.iter().try_for_each(|&tag| log.append(tag, &payload(tag)).map(drop)).and_then(|()| log.sync()).is_ok()
    };
    (0..6).map(|pair| [2 * pair, 2 * pair + 1]).filter(&mut commit).flatten().collect()
}

fn operations_in_workload() -> u64 {
    let disk = SimulatedDisk::new();
    assert_eq!(workload(&disk).len(), 12);
    disk.operations()
}

#[test]
fn a_folder_or_a_header_that_a_dead_writer_left_unsynced_is_not_built_on() {
    for (death, seed) in (0..12).flat_map(|death| (0..8).map(move |seed| (death, seed))) {
        let disk = SimulatedDisk::new();
        disk.cut_power_at(death);
        workload(&disk);
        disk.cut_power_at(u64::MAX);
        let mut log = open(&disk).unwrap();
        log.append(20, &payload(20)).unwrap();
        open(&disk.restart(seed)).unwrap();
        log.sync().unwrap();
        assert!(read(open(&disk.restart(seed)).unwrap().reader()).unwrap().ends_with(&[20]), "{death}, seed {seed}");
    }
}

#[test]
fn a_seal_that_a_failed_sync_forgot_leaves_no_hole() {
    let disk = SimulatedDisk::new();
    let commit = |log: &mut Log, tag| log.append(tag, &payload(tag)).and_then(|_| log.sync());
    let mut log = open(&disk).unwrap();
    commit(&mut log, 0).unwrap();
    disk.fail(disk.operations() + 1..disk.operations() + 2, ErrorKind::StorageFull);
    commit(&mut log, 1).unwrap_err();
    commit(&mut open(&disk).unwrap(), 2).unwrap();
    assert_eq!(read(open(&disk.restart(0)).unwrap().reader()).unwrap(), [0, 2]);
}

#[test]
fn a_fork_does_not_lean_on_a_segment_whose_making_failed() {
    for failing in 0..4 {
        let disk = SimulatedDisk::new();
        let mut log = open(&disk).unwrap();
        log.append(7, &payload(7)).and_then(|_| log.sync()).unwrap();
        disk.fail(disk.operations() + failing..disk.operations() + failing + 1, ErrorKind::StorageFull);
        log.append(1, &payload(1)).unwrap_err();
        log.reader().fork(log.reader().committed().unwrap(), Path::new("/fork")).unwrap();
        let fork = LogReader::new(Arc::new(disk.restart(failing)), Path::new("/fork"), FORMAT);
        let last = fork.clone().previous(fork.committed().unwrap()).unwrap();
        assert_eq!((last.0.map(|record| record.tag), last.1), (Some(7), None), "operation {failing}");
    }
}

#[test]
fn a_failed_operation_costs_only_the_records_that_waited_for_it() {
    let mut harmless = 0;
    for failing in 0..operations_in_workload() {
        let disk = SimulatedDisk::new();
        disk.fail(failing..failing + 1, ErrorKind::StorageFull);
        let acknowledged = workload(&disk);
        harmless += usize::from(acknowledged.len() == 12);
        assert!(acknowledged.len() >= 10, "operation {failing}");
        let found = read(open(&disk.restart(failing)).unwrap().reader()).unwrap();
        // Only the last pair has no later segment to disown it.
        assert!(found.starts_with(&acknowledged), "operation {failing}: {found:?}");
        assert!(found[10..].iter().all(|&tag| tag >= 10), "operation {failing}: {found:?}");
    }
    assert_eq!(harmless, 1 + 6, "no record waits for the making of the mark, or for its write after each sync");
}

#[test]
fn readers_stop_at_the_seal() {
    let mut log = open(&SimulatedDisk::new()).unwrap();
    log.append(1, &payload(1)).unwrap();
    assert_eq!(read(log.reader()).unwrap(), [0u64; 0]);
    log.sync().unwrap();
    log.append(2, &payload(2)).unwrap();
    assert_eq!(read(log.reader()).unwrap(), [1]);
}

fn flip(disk: &SimulatedDisk, offset: u64) {
    let (file, mut byte) = (disk.open(Path::new(FIRST_SEGMENT)).unwrap(), [0]);
    file.read_at(&mut byte, offset).unwrap();
    file.write_at(&[byte[0] ^ 4], offset).unwrap();
}

#[test]
fn any_flipped_bit_below_the_seal_is_damage_and_is_left_in_place() {
    let write = |disk: &SimulatedDisk| {
        let mut log = open(disk).unwrap();
        for tag in 0..3 {
            log.append(tag, &payload(tag)).unwrap();
            log.sync().unwrap();
        }
        log.committed().offset()
    };
    for offset in 0..write(&SimulatedDisk::new()) {
        let disk = SimulatedDisk::new();
        write(&disk);
        flip(&disk, offset);
        let operations = disk.operations();
        let outcome = open(&disk).and_then(|log| read(log.reader()));
        assert!(matches!(&outcome, Err(LogError::Damaged(damage)) if damage.offset <= offset), "{offset}: {outcome:?}");
        assert_eq!(disk.operations(), operations, "nothing is written to a damaged log");
    }
}

#[test]
fn a_bad_record_above_the_seal_is_a_torn_tail() {
    let disk = SimulatedDisk::new();
    let mut log = open(&disk).unwrap();
    log.append(1, &payload(1)).unwrap();
    log.sync().unwrap();
    let torn = log.append(2, &payload(2)).unwrap();
    log.append(3, &payload(3)).unwrap();
    flip(&disk, torn.end().offset() - 1);

    let (log, tail) = Log::open(Arc::new(disk), Path::new(FOLDER), FORMAT).unwrap();
    assert_eq!(tail.unwrap().offset, torn.position.offset());
    assert_eq!(read(log.reader()).unwrap(), [1]);
}

#[test]
fn records_are_found_backwards_and_from_any_offset() {
    let disk = SimulatedDisk::new();
    workload(&disk);
    let log = open(&disk).unwrap();
    let (mut reader, mut before) = (log.reader(), log.committed());
    for tag in (0..12).rev() {
        let (record, damage) = reader.previous(before).unwrap();
        before = record.unwrap().position;
        assert_eq!((record.unwrap().tag, damage), (tag, None));
        let following = reader.search(before.after(1), log.committed()).unwrap();
        assert_eq!(following.map(|record| record.tag), (tag < 11).then_some(tag + 1));
    }
    assert_eq!(reader.previous(before).unwrap(), (None, None));
}

#[test]
fn a_fork_shares_the_past_and_not_the_future() {
    let root = tempfile::tempdir().unwrap();
    let open = |name, format| Log::open(Arc::new(RealDisk), &root.path().join(name), format).map(|(log, _)| log);
    let commit = |log: &mut Log, tag| log.append(tag, &payload(tag)).and_then(|_| log.sync()).unwrap();
    let mut trunk = open("trunk", FORMAT).unwrap();
    let end = commit(&mut trunk, 1);
    trunk.reader().fork(end, &root.path().join("branch")).unwrap();
    let mut branch = open("branch", FORMAT).unwrap();
    commit(&mut trunk, 2);
    commit(&mut branch, 3);
    assert_eq!(read(trunk.reader()).unwrap(), [1, 2]);
    RealDisk.remove(&root.path().join("trunk")).unwrap();
    assert_eq!(read(branch.reader()).unwrap(), [1, 3]);

    let refused = open("branch", Format { version: 2, ..FORMAT }).unwrap_err();
    assert!(refused.to_string().ends_with("has format test 1.1, and this release reads test 2.1"), "{refused}");
}

#[test]
fn a_log_that_has_lost_its_end_is_damaged_until_its_mark_is_removed() {
    let disk = SimulatedDisk::new();
    let mut log = open(&disk).unwrap();
    let ends = [1, 2].map(|tag| log.append(tag, &payload(tag)).and_then(|_| log.sync()).unwrap());
    disk.open(Path::new(FIRST_SEGMENT)).unwrap().truncate(ends[0].offset()).unwrap();
    assert!(matches!(read(log.reader()), Err(LogError::CutShort { .. })));
    let Err(LogError::CutShort { mark, .. }) = open(&disk) else { panic!("the loss went unnoticed") };
    disk.remove(&mark).unwrap();
    assert_eq!(read(open(&disk).unwrap().reader()).unwrap(), [1]);
}

#[test]
fn a_zeroed_end_is_damage_below_the_mark_and_only_a_lost_seal_above_it() {
    let whole = SimulatedDisk::new();
    let mut log = open(&whole).unwrap();
    let [_, mark] = [1, 2].map(|tag| log.append(tag, &payload(tag)).and_then(|_| log.sync()).unwrap().offset());
    for offset in 0..mark + 40 {
        let disk = whole.duplicate();
        disk.open(Path::new(FIRST_SEGMENT)).unwrap().write_at(&[0; 1000], offset).unwrap();
        let by_reader = read(LogReader::new(Arc::new(disk.clone()), Path::new(FOLDER), FORMAT));
        for outcome in [by_reader, open(&disk).and_then(|log| read(log.reader()))] {
            match outcome {
                Ok(tags) => assert!(offset >= mark && tags == [1, 2], "{offset}: {tags:?}"),
                Err(error) => assert!(offset < mark && matches!(error, LogError::Damaged(_)), "{offset}: {error}"),
            }
        }
    }
}
