//! The parsers of stored bytes. Those above the log get their input in whole records, or its checksums would stop it all.

use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, Format, Log, LogError, LogReader, Position, SimulatedDisk, ensure_folder};
use cellkeep_snapshot::{CheckpointStore, LogStore, PAGE_BYTES, StoreReader, Table};
use cellkeep_spool::{Channel, ENTRY_BYTES, Extent, LogSpool, OutputCursor, Spool, SpoolError, SpoolReader, Stream};

use super::text::to_bincode;
use crate::prove::{read_file, written_length};

const FOLDER: &str = "/log";
const FIRST_SEGMENT: &str = "/log/00000001.log";
const NOTES: Format = Format { name: *b"note", version: 1 };
const SPOOL: Format = Format { name: *b"spol", version: 1 };
const HEAP: Format = Format { name: *b"heap", version: 1 };
const CHANNEL: Channel = Channel(1);

/// The tags of the checkpoint store's records.
const BLOBS: u64 = 1;
const ROOT: u64 = 2;

fn folder() -> &'static Path {
    Path::new(FOLDER)
}

fn new_log(format: Format) -> (Arc<SimulatedDisk>, Log) {
    let disk = Arc::new(SimulatedDisk::new());
    (disk.clone(), Log::open(disk, folder(), format).unwrap().0)
}

fn records(disk: Arc<SimulatedDisk>, format: Format) -> Result<Vec<(u64, Vec<u8>)>, LogError> {
    let (mut reader, mut at, mut records) = (LogReader::new(disk, folder(), format), Position::START, Vec::new());
    while let Some(record) = reader.next(at, reader.committed()?)? {
        records.push((record.tag, reader.payload(&record)?));
        at = record.end();
    }
    Ok(records)
}

fn note(tag: u64) -> Vec<u8> {
    vec![tag as u8 + 1; 1 + 20 * tag as usize]
}

/// A segment with an unsynced tail, and the same one packed.
pub(super) fn segments() -> Vec<Vec<u8>> {
    let (disk, mut log) = new_log(NOTES);
    for tag in 0..5 {
        log.append(tag, &note(tag)).unwrap();
        if tag % 2 == 1 {
            log.sync().unwrap();
        }
    }
    let mut plain = read_file(&disk, Path::new(FIRST_SEGMENT)).unwrap();
    plain.truncate(written_length(&plain));
    log.reader().pack_segment(1, vec![72..73, 109..130]).unwrap();
    vec![plain, read_file(&disk, Path::new(FIRST_SEGMENT)).unwrap()]
}

pub(super) fn log(input: &[u8]) -> bool {
    let disk = Arc::new(SimulatedDisk::new());
    ensure_folder(&*disk, folder()).and_then(|()| disk.create(Path::new(FIRST_SEGMENT))?.write_at(input, 0)).unwrap();
    let mut reader = LogReader::new(disk.clone(), folder(), NOTES);
    let first_payload = Position::from_bits(1 << 36).after(72);
    let part = reader.part(first_payload, 1, crc32fast::hash(&note(0)));
    let _ = reader.committed().and_then(|end| reader.search(first_payload, end).and(reader.previous(end)));
    if let Ok(found) = Log::open(disk.clone(), folder(), NOTES).and_then(|_| records(disk, NOTES)) {
        assert!(found.into_iter().zip(0..).all(|(record, tag)| record == (tag, note(tag))), "a wrong record passed");
    }
    part.is_ok()
}

pub(super) fn outputs() -> Vec<Vec<u8>> {
    vec![b"one\r\ntwo\n\n\xFF\xC3\nunfinished".into(), format!("{}\nend\n", "é𝒳".repeat(ENTRY_BYTES / 3)).into()]
}

fn spool_of(output: &[u8], step: usize) -> (Arc<SimulatedDisk>, LogSpool) {
    let disk = Arc::new(SimulatedDisk::new());
    let (mut spool, _) = LogSpool::open(disk.clone(), folder()).unwrap();
    spool.open_channel(CHANNEL, Extent::default(), u64::MAX);
    for part in output.chunks(step) {
        spool.receive(CHANNEL, Stream::Stdout, part).and_then(|()| spool.commit()).unwrap();
    }
    spool.end_line(CHANNEL, Stream::Stdout).and_then(|()| spool.commit()).unwrap();
    (disk, spool)
}

/// Any bytes come back exactly, and as the same entries however they arrived.
pub(super) fn framing(input: &[u8]) -> bool {
    let [whole, split] = [input.len() + 1, input.len() / 5 + 1].map(|step| {
        let (_, spool) = spool_of(input, step);
        let mut replay = spool.reader().replay(CHANNEL, spool.published(CHANNEL), OutputCursor(0)).unwrap();
        let pieces = Vec::from_iter(std::iter::from_fn(|| replay.next_piece(3).unwrap()));
        assert!(
            Vec::from_iter(pieces.iter().map(|piece| &piece.bytes[..])).concat() == input,
            "the bytes have changed"
        );
        Vec::from_iter(pieces.iter().flat_map(|piece| piece.entries()))
    });
    assert!(whole == split, "the entries depend on how the bytes arrived");
    true
}

pub(super) fn batches() -> Vec<Vec<u8>> {
    outputs().iter().map(|output| records(spool_of(output, output.len()).0, SPOOL).unwrap().remove(0).1).collect()
}

pub(super) fn batch(input: &[u8]) -> bool {
    let (disk, mut log) = new_log(SPOOL);
    let read = || {
        let mut reader = SpoolReader::new(disk, folder());
        let extent = reader.published(CHANNEL)?;
        reader.published_since(Position::START)?;
        reader.clone().replay(CHANNEL, extent, OutputCursor(extent.cursor.0 / 2))?.page(100)?;
        reader.replay(CHANNEL, extent, OutputCursor(0))?.page(u64::MAX)
    };
    !input.is_empty()
        && log.append(CHANNEL.0, input).and_then(|_| log.sync()).map_err(SpoolError::from).and_then(|_| read()).is_ok()
}

/// The blobs and the root of a store with one commit.
fn one_commit(chunks: &[u32], label: Option<u64>) -> [Vec<u8>; 2] {
    let disk = Arc::new(SimulatedDisk::new());
    let mut store = LogStore::open(disk.clone(), folder()).unwrap();
    chunks.iter().for_each(|&chunk| store.stage_pages(chunk, 1, &b"page".repeat(PAGE_BYTES / 4)));
    label.inspect(|&key| store.put(Table(0), key, Some(b"value".into())));
    store.commit(label).unwrap();
    Vec::from_iter(records(disk, HEAP).unwrap().into_iter().map(|(_, payload)| payload)).try_into().unwrap()
}

fn full_commit() -> [Vec<u8>; 2] {
    one_commit(&[0, 1, 300], Some(20))
}

/// Reads all of a store that holds those blobs, and the root that is made from their position.
fn read_store(blobs: &[u8], root: impl FnOnce(Position) -> Vec<u8>) -> Result<(), LogError> {
    let (disk, mut log) = new_log(HEAP);
    let root = root(log.next_payload()?);
    log.append(BLOBS, blobs).and_then(|_| log.append(ROOT, &root)).and_then(|_| log.sync())?;
    let verified = StoreReader::open(disk.clone(), folder())?.verify();
    let mut store = LogStore::open(disk, folder())?;
    store.keys(Table(0), 0..u64::MAX).and(store.labelled(20))?;
    store.chunk_reader().read(store.current(), 0..u32::MAX, &mut |_, _| ())?;
    store.stage_pages(1, 1, &[1; PAGE_BYTES]);
    store.commit(Some(21)).and(verified.map(drop))
}

pub(super) fn roots() -> Vec<Vec<u8>> {
    full_commit()[1..].to_vec()
}

pub(super) fn root(input: &[u8]) -> bool {
    !input.is_empty() && read_store(&full_commit()[0], |_| input.to_vec()).is_ok()
}

/// A chunk, and a node without children.
pub(super) fn blobs() -> Vec<Vec<u8>> {
    let [chunk, _] = one_commit(&[0], None);
    vec![chunk, [0; 18].into()]
}

/// The input is the top of a checkpoint's tree: as a chunk at height 0, and as a node at height 1.
pub(super) fn blob(input: &[u8]) -> bool {
    let read_at = |height: u32| {
        let top = |position| Some((position, input.len() as u32, crc32fast::hash(input)));
        let (no_labels, no_tables) = ((None::<()>, 0u32), Vec::<()>::new());
        read_store(input, |position| to_bincode(&((top(position), height), no_labels, no_tables))).is_ok()
    };
    !input.is_empty() && (read_at(0) | read_at(1))
}
